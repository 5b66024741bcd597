#!/bin/sh
# Prints what the URL in $1 answers.
# It runs where a gate does, in an image that is sure to hold only a driver's runtime.
has() { command -v "$1" >/dev/null; }
script='fetch(process.argv.at(-1)).then((answer) => answer.text()).then(console.log, (error) => console.error(`${error.cause ?? error}`))'
if has node; then NODE_OPTIONS='' exec node -e "$script" "$1"; fi
if has deno; then exec deno eval "import process from 'node:process'; $script" "$1"; fi
if has python3; then
  exec python3 -I -c 'import sys, urllib.request as r; print(r.build_opener(r.ProxyHandler({})).open(sys.argv[1]).read().decode())' "$1"
fi
exec wget -qO- "$1"
