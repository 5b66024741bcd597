"""The narrowest step that would make bubblewrap work on this machine."""

import os
import sys
from pathlib import Path

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_MARKS_OF_A_CONTAINER = ("/.dockerenv", "/run/.containerenv")
_INSTALL = "Install it: `apt-get install bubblewrap`."
_PROFILE_FILE = "/etc/apparmor.d/truegreen-bwrap"


def how_to_install() -> str:
    """For a machine without the program."""
    if sys.platform != "linux":
        return "It exists on Linux only. To run gates in a container, set `image` under [sandbox]."
    if _is_restricted_by_apparmor() or _is_container():
        return f"{_INSTALL} {how_to_allow('/usr/bin/bwrap')}"
    return _INSTALL


def how_to_allow(program: str) -> str:
    """For a machine that refuses the program its namespaces."""
    if _is_container():
        return "This container must allow user namespaces, which its seccomp profile may refuse."
    if not _is_restricted_by_apparmor():
        return "Allow user namespaces: the sysctl user.max_user_namespaces must be above 0."
    path = os.path.realpath(program)
    profile = f'abi <abi/4.0>, profile truegreen-bwrap "{path}" flags=(unconfined) {{ userns, }}'
    return (
        "Give bwrap alone the use of user namespaces, with an AppArmor profile: "
        f"`echo '{profile}' | sudo tee {_PROFILE_FILE} && sudo apparmor_parser -r {_PROFILE_FILE}`."
    )


def _is_restricted_by_apparmor() -> bool:
    """Ubuntu's default since 24.04."""
    try:
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    except OSError:
        return False


def _is_container() -> bool:
    return any(map(os.path.exists, _MARKS_OF_A_CONTAINER))
