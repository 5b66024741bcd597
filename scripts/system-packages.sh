#!/usr/bin/env bash
# Installs the Debian packages that the tests drive. It needs root or sudo only if one is missing.
set -euo pipefail

browser=(chromium fonts-dejavu-core iproute2)
podman=(podman runc uidmap slirp4netns netavark aardvark-dns fuse-overlayfs catatonit iptables)
docker=(docker.io containerd tini)
images=(busybox-static)
others=(file git-crypt)

missing=()
for package in "${browser[@]}" "${podman[@]}" "${docker[@]}" "${images[@]}" "${others[@]}"; do
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update --quiet=2
"${as_root[@]}" apt-get install --quiet=2 --yes --no-install-recommends "${missing[@]}" >/dev/null
