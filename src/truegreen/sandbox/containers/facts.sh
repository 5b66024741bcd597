# The first thing that a container's shell reads. It prints facts, a line each, and decides nothing.
for program in env grep setsid; do
  command -v "$program" >/dev/null || echo "lacks $program"
done
for file in memory.max memory.swap.max pids.max cpu.max memory/memory.limit_in_bytes \
  memory/memory.memsw.limit_in_bytes pids/pids.max cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us; do
  [ -r "/sys/fs/cgroup/$file" ] && read -r value <"/sys/fs/cgroup/$file" && echo "$file $value"
done
while read -r name value _; do
  [ "$name" = SwapTotal: ] && echo "swap $value" && break
done </proc/meminfo
