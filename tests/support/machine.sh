#!/usr/bin/env bash
# Furnishes the namespaces of machine.py, and holds them until standard input closes.
# Usage: machine.sh FOLDER USER ADDRESS NEEDED_PATH...
set -euo pipefail
folder=$1 user=$2 address=$3
shift 3
((PPID == 1)) # Never outside a namespace of its own.

ip link set lo up
ip address add "$address/32" dev lo
for place in /run /var/lib/containers /etc/docker; do
  [[ ! -d $place ]] || mount -t tmpfs -o mode=755 tmpfs "$place"
done
install -d -m 700 -o "$user" -g "$user" "/run/user/$user"
install -d -m 700 /run/user/0

# An account that exists here alone, with what a desktop would give it: subordinate ids and a tun device.
cover() {
  cat >"$folder/${1##*/}"
  mount --bind "$folder/${1##*/}" "$1"
}
{ cat /etc/passwd; echo "tester:x:$user:$user::$folder/user-$user:/bin/sh"; } | cover /etc/passwd
{ cat /etc/group; echo "tester:x:$user:"; } | cover /etc/group
echo tester:200000:65536 | cover /etc/subuid
echo tester:200000:65536 | cover /etc/subgid
mount -t tmpfs -o mode=755 tmpfs /dev/net
mknod -m 666 /dev/net/tun c 10 200

# Python and the toolchain may lie in root's home, which is closed. Show just those, in an empty one.
mkdir /run/root
mount --rbind /root /run/root
mount -t tmpfs -o mode=755 tmpfs /root
for needed in "$@"; do
  [[ $needed != /root/* ]] || mount --bind --mkdir "/run$needed" "$needed"
done
umount --lazy /run/root

echo ready
cat
