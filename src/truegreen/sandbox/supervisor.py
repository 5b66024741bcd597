"""The parent of each child: reports how it really ended, and leaves no descendant of it alive.

Run as `python -I -S supervisor.py STATUS_FD MARKER CAPS COMMAND...`.

- The report is written to STATUS_FD: `status CODE`, `memory CODE` or `error CAUSE`.
- MARKER is a variable, `NAME=value`, by which stray processes can be told. It is empty where a
  PID namespace ends them.
- CAPS is empty, or in such a namespace `BYTES,PIDS,CORES`, with 0 for no cap.

The command is ended when standard input closes, which also happens if truegreen is killed.
This script starts for every child, so it imports next to nothing until it must.
"""

import _thread
import os
import sys
import time

SIGKILL = 9
SIGTERM = 15
# HUP, INT, QUIT, PIPE and XFSZ. Python, `nohup` or a background shell ignores these, and a child
# would inherit that.
RESTORED_SIGNALS = (1, 2, 3, 13, 25)
PR_SET_CHILD_SUBREAPER = 36
# How long a command has between SIGTERM and SIGKILL.
GRACE_SECONDS = 1.0
POLL_SECONDS = 0.02


class Command:
    """What the threads share about the supervised command."""

    # It leads a process group of the same number. 0 until it has started.
    pid = 0
    out_of_memory = False


def main(status_fd: int, marker: str, caps: str, argv: list[str]) -> None:
    """Run the command to its end, kill what it left, and report."""
    os.set_inheritable(status_fd, False)
    adopts_orphans = bool(marker) and become_subreaper()
    env = dict(os.environ)
    if adopts_orphans:
        fork_below_guard(marker)
    elif marker:
        name, _, value = marker.partition("=")
        env[name] = value

    memory, pids, cores = map(int, (caps or "0,0,0").split(","))
    command = Command()
    # The threads come first, since the child could use up the pids.
    _thread.start_new_thread(end_when_input_closes, (command,))
    if memory:
        _thread.start_new_thread(watch_memory, (command, memory))
    if pids:
        limit_pids(pids)
    if cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    try:
        command.pid = spawn(argv, env)
    except OSError as error:
        os.write(status_fd, os.fsencode(f"error {argv[0]}: {error.strerror}"))
        return
    code = wait_for(command, memory)
    kill(-command.pid, SIGKILL)
    if marker and (not adopts_orphans or has_children()):
        kill_strays(marker)
    kind = "memory" if command.out_of_memory else "status"
    os.write(status_fd, f"{kind} {code}".encode())


def spawn(argv: list[str], env: dict[str, str]) -> int:
    """Start the command in a process group of its own, with no input."""
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    return os.posix_spawnp(
        argv[0], argv, env, file_actions=no_input, setpgroup=0, setsigdef=RESTORED_SIGNALS
    )


def wait_for(command: Command, memory_cap: int) -> int:
    """Reap children until the command is among them. Returns its exit code, or minus a signal."""
    while True:
        pid, status, usage = os.wait3(0)
        if 0 < memory_cap < usage.ru_maxrss * 1024:  # A peak between two looks of `watch_memory`.
            command.out_of_memory = True
        if pid == command.pid:
            return os.waitstatus_to_exitcode(status)


def limit_pids(pids: int) -> None:
    """Cap the number of processes, within the hard limit that there already is."""
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_NPROC)
    if hard >= 0:
        pids = min(pids, hard)
    resource.setrlimit(resource.RLIMIT_NPROC, (pids, pids))


def watch_memory(command: Command, cap: int) -> None:
    """Kill the namespace's other processes once they pass the cap. No rlimit covers several."""
    while True:
        time.sleep(POLL_SECONDS)
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        others = sorted(pids - {1, os.getpid()})
        if uses_more_than(cap, others):
            command.out_of_memory = True
            for pid in others:
                kill(pid, SIGKILL)


def uses_more_than(cap: int, pids: list[int]) -> bool:
    """Shares of pages are slow to read, so they are read only once whole pages pass the cap."""
    whole = {pid: read_size(f"/proc/{pid}/status", (b"VmRSS:", b"VmSwap:"), 0) for pid in pids}
    if sum(whole.values()) <= cap:
        return False
    used = 0
    for pid in pids:
        used += read_size(f"/proc/{pid}/smaps_rollup", (b"Pss:", b"SwapPss:"), whole[pid])
    return used > cap


def read_size(path: str, fields: tuple[bytes, ...], if_forbidden: int) -> int:
    """The sum, in bytes, of some fields of a file in /proc. A process that is gone has none."""
    try:
        with open(path, "rb") as file:
            return sum(int(line.split()[1]) * 1024 for line in file if line.startswith(fields))
    except PermissionError:
        return if_forbidden
    except OSError:
        return 0


def become_subreaper() -> bool:
    """On Linux, become the parent of whatever forks away. Returns whether that worked."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def fork_below_guard(marker: str) -> None:
    """Go on in a child. If the command kills that, its parent, this process ends what is left."""
    child = os.fork()
    if not child:
        become_subreaper()
        return
    _, status = os.waitpid(child, 0)
    if status:
        kill_strays(marker)
    os._exit(0)


def end_when_input_closes(command: Command) -> None:
    """Ask the command's process group to end, and kill it after the grace period."""
    os.read(0, 1)
    while not command.pid:
        time.sleep(POLL_SECONDS)
    kill(-command.pid, SIGTERM)
    time.sleep(GRACE_SECONDS)
    kill(-command.pid, SIGKILL)


def kill(pid_or_group: int, signal: int) -> None:
    """Send a signal, unless its target is gone."""
    try:
        os.kill(pid_or_group, signal)
    except OSError:
        return


def has_children() -> bool:
    """Reap the children that have ended, and say whether any is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def kill_strays(marker: str) -> None:
    """Kill our descendants, and whatever carries the marker, until a sweep finds none."""
    import site

    site.main()  # `-S` left psutil off the path.
    import psutil

    name, _, value = marker.partition("=")
    itself = psutil.Process()

    def is_marked(process: psutil.Process) -> bool:
        try:
            if process.create_time() < itself.create_time():
                return False
            return process.environ().get(name) == value
        except (psutil.Error, OSError, SystemError):  # On a Mac, each can mean "not permitted".
            return False

    for _ in range(100):
        has_children()  # Reaps those of the last sweep.
        strays = [*itself.children(recursive=True), *filter(is_marked, psutil.process_iter())]
        if not strays:
            return
        for process in strays:
            try:
                process.kill()
            except psutil.Error:
                continue
        time.sleep(0.005)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
    except BrokenPipeError:
        os._exit(1)  # truegreen is gone.
    os._exit(0)
