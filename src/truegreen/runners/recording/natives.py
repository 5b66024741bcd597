"""What is known of code that no probe can see into: packages that read natively, and programs that do not read."""

import re

_NPM = (
    *("better-sqlite3", "sqlite3", "libsql", "@libsql/.+?", "duckdb", "@duckdb/.+?", "lmdb", "classic-level"),
    *("leveldown", "sharp", "canvas", "@napi-rs/canvas", "nodegit", "@ast-grep/napi", "@rspack/binding.*?"),
    *("onnxruntime-node", "nodejs-polars", "@tailwindcss/oxide.*?", "sass-embedded"),
)
# Runners load these for their own ends, so they count only where a test does.
_NPM_COMPILERS = ("rolldown", "lightningcss", "oxc-resolver", "unrs", "swc")
_PYPI = (
    *("apsw", "duckdb", "pyarrow", "polars", "h5py", "netCDF4", "tables", "lxml", "cv2", "pygit2", "soundfile"),
    *("rasterio", "fiona", "pyogrio", "osgeo", "torch", "tensorflow", "onnxruntime", "tokenizers", "safetensors"),
    *("sentencepiece", "numba"),
)
_READERS = re.compile(rf"/node_modules/({'|'.join(_NPM)})/|-packages/({'|'.join(_PYPI)})/")
_COMPILERS = re.compile(rf"/node_modules/@?({'|'.join(_NPM_COMPILERS)})\b.*\.node$")
# Libraries ask these about the machine.
_HARMLESS = re.compile(r"((/usr)?/s?bin/)?(uname|ldconfig|sysctl|getconf|nproc|lscpu|hostname|sw_vers|ps|sleep)")


def reads_nothing(program: str) -> bool:
    return bool(_HARMLESS.fullmatch(program))


def native_reader(path: str, *, in_runner: bool) -> str | None:
    """The name of such a package, if this absolute path is a module of one."""
    found = _READERS.search(path) or (None if in_runner else _COMPILERS.search(path))
    return found[found.lastindex or 0] if found else None
