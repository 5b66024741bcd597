"""Small images, made of this machine's own files, since tests pull nothing."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from scripts.toolchain import toolchain

BUSYBOX = Path(shutil.which("busybox") or "/bin/busybox")


def load(guest, name):
    """Give the guest's engine `localhost/NAME`. All have busybox, and the others have packages in /opt/packages."""
    argv = guest.command(
        [guest.env["TRUEGREEN_ENGINE"], "import", "--change=ENV PATH=/opt/tools/bin:/usr/bin:/bin", "-"]
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([*argv, f"localhost/{name}"], env=guest.env, stdin=pipe, stdout=pipe, stderr=pipe) as engine:
        with tarfile.open(fileobj=engine.stdin, mode="w|", bufsize=1 << 20, copybufsize=1 << 20) as archive:
            contents = _CONTENTS[name]()
            _add_busybox(archive, contents)
            for target, source in contents.items():
                archive.add(source.resolve(), target, filter=_plain)
        said = engine.communicate()[1]
    assert engine.returncode == 0, said


def _add_busybox(archive, others):
    archive.add(BUSYBOX.resolve(), "bin/busybox")
    applets = subprocess.check_output([BUSYBOX, "--list"], text=True).split()
    for path in {*(f"bin/{name}" for name in applets), "usr/bin/env"} - {"bin/busybox", *others}:
        link = tarfile.TarInfo(path)
        link.type, link.linkname = tarfile.SYMTYPE, "/bin/busybox"
        archive.addfile(link)


def _plain(entry):
    """Bytecode stays, since Python cannot write any in a container and would compile pytest at each start."""
    if re.search(r"/(python3.*/test|(site-)?packages/pip|idlelib|locales/(?!en-US).*|config-3.*)$", entry.name):
        return None
    return entry


def _libraries(*programs, prefix=None):
    """Those of a prefix go beside its programs, which look for them there."""
    listed = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    found = {Path(path) for path in re.findall(r"(/\S+) \(0x", listed)}
    is_own = {path: bool(prefix) and path.resolve().is_relative_to(prefix) for path in found}
    return {f"opt/tools/lib/{path.name}" if is_own[path] else str(path)[1:]: path for path in found}


def _debian():
    """The programs that supervise children, as Debian has them."""
    programs = {f"bin/{name}": Path(shutil.which(name)) for name in ("env", "grep", "setsid")}
    programs["bin/sh"] = Path("/bin/dash")
    return programs | _libraries(*programs.values())


def _node():
    node = toolchain().path[0] / "node"
    # Native packages, such as vitest's bundler, link to these.
    usual = {str(path)[1:]: path for name in ("dl", "pthread", "rt") for path in Path("/lib").glob(f"*/lib{name}.so.?")}
    return {"opt/tools/bin/node": node, **_libraries(node, prefix=node.parents[1]), **usual, **_debian()}


def _vitest():
    return _node() | {"opt/packages": toolchain().node_modules("vitest4")}


def _python():
    python = (toolchain().new_python_venv / "bin/python").resolve()
    prefix = python.parents[1]
    library = prefix / "lib" / python.name
    modules = [path for path in (library / "lib-dynload").iterdir() if "tkinter" not in path.name]
    [packages] = toolchain().new_python_venv.glob("lib/*/site-packages")
    own = {"opt/tools/bin/python3": python, f"opt/tools/lib/{python.name}": library, "opt/packages": packages}
    return own | _libraries(python, *modules, prefix=prefix)


def _browser():
    folder = Path("/usr/lib/chromium")
    files = [path for path in folder.iterdir() if not path.name.startswith("libVk")]
    loaded = [path for name in ("softokn3", "freeblpriv3", "nssckbi") for path in Path("/lib").glob(f"*/lib{name}.so")]
    fonts = [Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"), Path("/etc/fonts/fonts.conf")]
    return {
        **_node(),
        "opt/packages": toolchain().node_modules("playwright"),
        **{f"usr/bin/{path.name}": path for path in files},
        **{str(path)[1:]: path for path in (*loaded, *fonts)},
        **_libraries(folder / "chromium", folder / "chrome_crashpad_handler", *loaded),
    }


_CONTENTS = {"busybox": dict, "debian": _debian, "node": _vitest, "python": _python, "browser": _browser}
