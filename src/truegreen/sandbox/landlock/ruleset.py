"""Linux's Landlock, by which a thread with no privilege gives up files, for its children too."""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from truegreen.state.parallel import Task

Result = TypeVar("Result")

_EXECUTE = 1 << 0
WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
LIST = 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE = 1 << 14
_RIGHTS_OF_VERSION_2 = _TRUNCATE - 1

READ = _EXECUTE | _READ_FILE | LIST
OVERWRITE = WRITE_FILE | _TRUNCATE
CHANGE = (_RIGHTS_OF_VERSION_2 | _TRUNCATE) & ~_MAKE_DEVICES
_RIGHTS_OF_A_FILE = _EXECUTE | _READ_FILE | OVERWRITE

_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38
# A path that leads nowhere needs no rule, and neither does a pipe or a socket without a name.
_NEEDS_NO_RULE = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ELOOP, errno.EBADFD)

_LIBC = ctypes.CDLL(None, use_errno=True)


class Ruleset:
    """All that may be done with files. Raises `OSError` if the kernel cannot enforce that."""

    def __init__(self) -> None:
        version = _call(_CREATE_RULESET, 0, 0, _ASK_VERSION)
        if version < 2:
            raise OSError(errno.ENOTSUP, "before Linux 5.19, it lets no file change its folder")
        self._handled = _RIGHTS_OF_VERSION_2
        if version >= 3:
            self._handled |= _TRUNCATE
        settings = struct.pack("=Q", self._handled)
        self._descriptor = _call(_CREATE_RULESET, settings, len(settings), 0)

    def allow(self, path: Path, rights: int) -> None:
        """Give these rights to the file that `path` leads to, or to all below that folder."""
        try:
            self._add_rule(path, rights & self._handled)
        except OSError as error:
            if error.errno not in _NEEDS_NO_RULE:
                raise

    def enforced_on(self, work: Callable[[], Result]) -> Result:
        """Do the work on a new thread. The rules bind that, and all that it starts."""

        def confined() -> Result:
            arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
            _checked(_LIBC.prctl(_PR_SET_NO_NEW_PRIVS, *arguments))
            _call(_RESTRICT_SELF, self._descriptor, 0)
            return work()

        return Task(confined).result()

    def close(self) -> None:
        """Those that are bound by the rules stay so."""
        os.close(self._descriptor)

    def _add_rule(self, path: Path, rights: int) -> None:
        target = os.open(path, os.O_PATH)
        try:
            if not stat.S_ISDIR(os.fstat(target).st_mode):
                rights &= _RIGHTS_OF_A_FILE
            rule = struct.pack("=Qi", rights, target)
            _call(_ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
        finally:
            os.close(target)


def _call(number: int, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in (number, *arguments)]
    return _checked(_LIBC.syscall(*words))


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
