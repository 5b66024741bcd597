# The parent of each child in a container, where there may be no Python.
#
# A shell reads it from standard input, since arguments would show the variables' values to other
# users. Before it come `id`, `folder`, `stdout`, `stderr`, `program`, `search` (the PATH), and a
# function `start` that becomes the command.
#
# It prints `ID group PGID`, and at last `ID status CODE`, `ID memory CODE` or `ID error CAUSE`.
exec 3>&1
report='error its supervisor could not go on, as when the cap on pids is reached'
trap 'echo "$id $report"' EXIT

count_memory_kills() {
  kills=0
  for file in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
    [ -r "$file" ] || continue
    while read -r name value; do
      [ "$name" = oom_kill ] && kills=$value
    done <"$file"
  done
}

cd "$folder" || { report="error its folder is missing" && exit; }
case $program in
*/*) [ -f "$program" ] && [ -x "$program" ] ;;
*) (IFS=: && set -f && for place in $search; do [ -f "$place/$program" ] && [ -x "$place/$program" ] && exit; done) ;;
esac || { report="error no such program in the image" && exit; }

setsid=$(command -v setsid)
count_memory_kills
before=$kills
# Not `&`, whose children ignore SIGINT and SIGQUIT.
group=$(
  read -r pid _ </proc/self/stat
  echo "$pid"
  echo "$id group $pid" >&3
  start </dev/null >>"$stdout" 2>>"$stderr" 3>&-
)
code=$?
count_memory_kills
if [ "$kills" = "$before" ]; then report="status $code"; else report="memory $code"; fi

kill -KILL "-$group" 2>/dev/null
for _ in 1 2 3 4 5 6 7 8 9 10; do
  strays=$(grep -ls "TRUEGREEN_CHILD=$id" /proc/[0-9]*/environ)
  [ "$strays" ] || break
  for stray in $strays; do
    stray=${stray%/environ}
    kill -KILL "${stray#/proc/}" 2>/dev/null
  done
done
