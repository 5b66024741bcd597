"""Run by the project's own Python, which may be old, to describe itself."""

import json
import os
import platform
import site
import sys
import sysconfig

if __name__ == "__main__":
    if os.path.islink(sys.executable):
        base_executable = os.path.realpath(sys.executable)
    else:
        base_executable = getattr(sys, "_base_executable", sys.executable)
    layout = sysconfig.get_path("purelib", "posix_prefix", {"base": "/"})
    description = {
        "executable": sys.executable,
        "version": platform.python_version(),
        "prefix": sys.prefix,
        "base_prefix": sys.base_prefix,
        "base_executable": base_executable,
        "system_sites": site.getsitepackages(),
        "user_base": site.getuserbase(),
        "user_packages": site.getusersitepackages(),
        "site_layout": layout.lstrip("/"),
    }
    print(json.dumps(description))
