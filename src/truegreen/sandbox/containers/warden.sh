# The parent of each child in a container, where there may be no Python.
# Usage: sh -c THIS warden ID FOLDER STDOUT STDERR SEARCH_PATH VARIABLE_COUNT NAME=VALUE... COMMAND...
# It prints `ID group PGID`, and at last `ID status CODE`, `ID memory CODE` or `ID error CAUSE`.
id=$1 folder=$2 stdout=$3 stderr=$4 search=$5 count=$6
shift 6
exec 3>&1
report='error its warden could not go on, as when the cap on pids is reached'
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

eval "program=\${$((count + 1))}"
cd "$folder" || { report="error its folder is missing" && exit; }
case $program in
*/*) [ -f "$program" ] && [ -x "$program" ] ;;
*) (IFS=: && set -f && for place in $search; do [ -f "$place/$program" ] && [ -x "$place/$program" ] && exit; done) ;;
esac || { report="error no such program in the image" && exit; }

# `setsid` goes between the variables and the command, which `env` would take for a variable if it held a `=`.
setsid=$(command -v setsid)
words='' number=0
for _; do
  number=$((number + 1))
  words="$words \"\${$number}\""
  [ "$number" = "$count" ] && words="$words \"\$setsid\""
done

count_memory_kills
before=$kills
# Not `&`, whose children ignore SIGINT and SIGQUIT.
group=$(
  read -r pid _ </proc/self/stat
  echo "$pid"
  echo "$id group $pid" >&3
  eval "exec env -i TRUEGREEN_CHILD=$id $words" >>"$stdout" 2>>"$stderr" 3>&-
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
