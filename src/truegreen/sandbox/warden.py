"""The parent of each child: reports how it really ended, and leaves none of its descendants alive.

Run as `python -I -S warden.py STATUS_FD MARK COMMAND...`. The command is ended when standard input
closes, which also happens if truegreen is killed. MARK is an environment entry, `NAME=value`, by which
strays can be told; it is empty where a PID namespace ends them. This starts for every child, so it
imports next to nothing.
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


def main(status_fd: int, mark: str, command: list[str]) -> None:
    os.set_inheritable(status_fd, False)
    adopts = bool(mark) and adopt_orphans()
    env = dict(os.environ)
    if mark and not adopts:
        name, _, value = mark.partition("=")
        env[name] = value
    try:
        no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        child = os.posix_spawnp(command[0], command, env, file_actions=no_input, setpgroup=0, setsigdef=RESTORED)
    except OSError as error:
        os.write(status_fd, os.fsencode(f"error {command[0]}: {error.strerror}"))
        return
    _thread.start_new_thread(end_on_request, (child,))
    pid, status = os.wait()
    while pid != child:
        pid, status = os.wait()
    signal_group(child, SIGKILL)
    if mark and (not adopts or has_children()):
        end_strays(mark)
    os.write(status_fd, f"status {os.waitstatus_to_exitcode(status)}".encode())


def adopt_orphans() -> bool:
    """On Linux, become the parent of whatever forks away."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def end_on_request(child: int) -> None:
    os.read(0, 1)
    signal_group(child, SIGTERM)
    time.sleep(GRACE_SECONDS)
    signal_group(child, SIGKILL)


def signal_group(child: int, number: int) -> None:
    try:
        os.killpg(child, number)
    except OSError:
        return  # The group is gone.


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
        marked = [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(name) == value]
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
        main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
    except BrokenPipeError:
        os._exit(1)  # truegreen is gone.
    os._exit(0)
