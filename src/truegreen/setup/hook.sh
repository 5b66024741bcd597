#!/bin/sh
# Written by `truegreen hook install`. `truegreen hook uninstall` puts back what was here before.
name=@NAME@
python=@PYTHON@

input=
if [ "$name" = pre-push ]; then
    input=$(cat)
fi
feed() { [ -z "$input" ] || printf '%s\n' "$input"; }

# The earlier hook goes first, since it may stage files. A manager that has renamed this file runs it itself.
earlier=$(CDPATH= cd -P -- "${0%/*}" && pwd -P).before-truegreen/$name
if [ -x "$earlier" ] && [ "${0##*/}" = "$name" ]; then
    if [ "$name" = pre-push ]; then feed | "$earlier" "$@"; else "$earlier" "$@"; fi || exit
fi

# An editor may start git without the PATH or the environment of your shell.
PATH=$PATH:@PATH@
@ENVIRONMENT@
if [ -x "$python" ]; then
    set -- "$python" -E -P -m truegreen hook run "$name" "$@"
elif command -v truegreen >/dev/null; then
    set -- truegreen hook run "$name" "$@"
else
    echo "truegreen is no longer installed. Install it and run \`truegreen hook install\`, or delete this hook." >&2
    exit 2
fi
[ "$name" = pre-push ] || exec "$@"
feed | "$@"
