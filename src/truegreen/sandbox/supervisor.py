"""The parent of each child: reports how it really ended, and leaves none of its descendants alive.

Run as `python -I -S supervisor.py STATUS_FD MARK CAPS COMMAND...`. The command is ended when standard input
closes, which also happens if truegreen is killed. MARK is an environment entry, `NAME=value`, by which
strays can be told; it is empty where a PID namespace ends them. CAPS is empty, or in such a namespace
`BYTES,PIDS,CORES`, with 0 for no cap. This starts for every child, so it imports next to nothing.
"""

import _thread
import os
import sys
import time

SIGKILL, SIGTERM = 9, 15
# HUP, INT, QUIT, PIPE and XFSZ: a child would inherit that Python, `nohup` or a background shell ignores them.
RESTORED = (1, 2, 3, 13, 25)
PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 1.0
WATCH_SECONDS = 0.02


def main(status_fd: int, mark: str, caps: str, command: list[str]) -> None:
    os.set_inheritable(status_fd, False)
    adopts = bool(mark) and adopt_orphans()
    if adopts:
        stand_behind(mark)
    env = dict(os.environ)
    if mark and not adopts:
        name, _, value = mark.partition("=")
        env[name] = value
    memory, pids, cores = map(int, caps.split(",")) if caps else (0, 0, 0)
    # The threads come first, since the child could use up the pids.
    started, overdrawn = list[int](), list[int]()
    _thread.start_new_thread(end_on_request, (started,))
    if memory:
        _thread.start_new_thread(watch_memory, (memory, overdrawn))
    limit(pids, cores)
    try:
        no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        child = os.posix_spawnp(
            command[0], command, env, file_actions=no_input, setpgroup=0, setsigdef=RESTORED
        )
    except OSError as error:
        os.write(status_fd, os.fsencode(f"error {command[0]}: {error.strerror}"))
        return
    started.append(child)
    pid = 0
    while pid != child:
        pid, status, usage = os.wait3(0)
        if 0 < memory < usage.ru_maxrss * 1024:  # A peak between two looks.
            overdrawn.append(usage.ru_maxrss * 1024)
    kill(-child, SIGKILL)
    if mark and (not adopts or has_children()):
        end_strays(mark)
    os.write(
        status_fd,
        f"{'memory' if overdrawn else 'status'} {os.waitstatus_to_exitcode(status)}".encode(),
    )


def limit(pids: int, cores: int) -> None:
    if pids:
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
        resource.setrlimit(resource.RLIMIT_NPROC, (min(pids, hard) if hard >= 0 else pids,) * 2)
    if cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])


def watch_memory(cap: int, overdrawn: list[int]) -> None:
    """No rlimit covers several processes. Shares of pages are slow to read, so wait until whole pages pass the cap."""
    while True:
        time.sleep(WATCH_SECONDS)
        others = [
            int(name)
            for name in os.listdir("/proc")
            if name.isdigit() and int(name) not in (1, os.getpid())
        ]
        whole = {pid: size(f"/proc/{pid}/status", (b"VmRSS:", b"VmSwap:")) for pid in others}
        if sum(whole.values()) > cap:
            used = sum(
                size(f"/proc/{pid}/smaps_rollup", (b"Pss:", b"SwapPss:"), whole[pid])
                for pid in others
            )
            if used > cap:
                overdrawn.append(used)
                for pid in others:
                    kill(pid, SIGKILL)


def size(path: str, fields: tuple[bytes, ...], if_forbidden: int = 0) -> int:
    try:
        with open(path, "rb") as file:
            return sum(int(line.split()[1]) * 1024 for line in file if line.startswith(fields))
    except OSError as error:
        return if_forbidden if isinstance(error, PermissionError) else 0


def adopt_orphans() -> bool:
    """On Linux, become the parent of whatever forks away."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def stand_behind(mark: str) -> None:
    """Go on in a child. If the command kills that, as its parent, this process is left to end what it started."""
    if front := os.fork():
        if os.waitpid(front, 0)[1]:
            end_strays(mark)
        os._exit(0)
    adopt_orphans()


def end_on_request(started: list[int]) -> None:
    os.read(0, 1)
    while not started:
        time.sleep(WATCH_SECONDS)
    kill(-started[0], SIGTERM)
    time.sleep(GRACE_SECONDS)
    kill(-started[0], SIGKILL)


def kill(pid_or_group: int, number: int) -> None:
    try:
        os.kill(pid_or_group, number)
    except OSError:
        return  # It is gone.


def has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def end_strays(mark: str) -> None:
    """Kill our descendants, and whatever carries the mark, until a sweep finds none."""
    import site

    site.main()
    import psutil

    name, _, value = mark.partition("=")
    for _ in range(100):
        has_children()  # Reaps the last sweep's.
        marked = [
            p
            for p in psutil.process_iter(["environ"])
            if (p.info["environ"] or {}).get(name) == value
        ]
        strays = [*psutil.Process().children(recursive=True), *marked]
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
