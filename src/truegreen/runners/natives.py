"""The native code and the other programs that are known to read no file of the tree.

No probe can see what such code reads. A test that uses any other is opaque, so an entry that is
missing here costs time, and never a verdict.
"""

import re

from truegreen.model.trace import ONLY_OPEN

_NPM = (
    "bcrypt",
    "argon2",
    "@node-rs/(argon2|bcrypt|crc32|xxhash).*?",
    "bufferutil",
    "utf-8-validate",
    "fsevents",
    "msgpackr-extract",
    "@msgpackr-extract/.+?",
    "cbor-extract",
    "@cbor-extract/.+?",
    "re2",
    "sodium-native",
    "secp256k1",
    "keccak",
    "snappy",
    "@napi-rs/snappy.*?",
    "cpu-features",
    "ssh2",
    "@rollup/rollup-.+?",
)
# Runners hand these the text that they have read themselves. A test may hand them a path.
_NPM_COMPILERS = (
    "rolldown",
    "@rolldown/.+?",
    "lightningcss.*?",
    "@oxc-.+?/.+?",
    "@unrs/.+?",
    "@swc/core.*?",
    "@next/swc-.+?",
    "@parcel/watcher.*?",
)
_PYPI = (
    # Data in memory.
    "numpy",
    "pandas",
    "scipy",
    "pydantic",
    "pydantic_core",
    "jiter",
    "msgspec",
    "orjson",
    "ujson",
    "simplejson",
    "rapidjson",
    "msgpack",
    "yaml",
    "_ruamel_yaml",
    "tomli",
    "markupsafe",
    "regex",
    "rpds",
    "pyrsistent",
    "pvectorc",
    "charset_normalizer",
    "chardet",
    "brotli",
    "_brotli",
    "zstandard",
    "lz4",
    "xxhash",
    "mmh3",
    "rapidfuzz",
    "tree_sitter\\w*",
    "wrapt",
    "lazy_object_proxy",
    "zope",
    "greenlet",
    "google/_upb",
    "nh3",
    # Hashes and ciphers.
    "cryptography",
    "bcrypt",
    "_argon2_cffi_bindings",
    "nacl",
    "_cffi_backend",
    # Protocols and database clients.
    "multidict",
    "yarl",
    "frozenlist",
    "propcache",
    "aiohttp",
    "httptools",
    "websockets",
    "tornado",
    "hiredis",
    "sqlalchemy",
    "asyncpg",
    "psycopg2",
    "psycopg_binary",
    "psycopg_c",
    "MySQLdb",
    "bson",
    "pymongo",
    # Tools for tests, and Python that mypyc has compiled.
    "coverage",
    "hypothesis",
    "_?time_machine",
    "psutil",
    "setproctitle",
    "black",
    "blib2to3",
    "\\w+__mypyc",
)
_NATIVE = re.compile(r"\.(node|so|pyd|dylib)$")
_PACKAGE = re.compile(r".*(?:/node_modules/((?:@[^/]+/)?[^/]+)|-packages/([^/.]+))")
_READS_NOTHING = re.compile(
    rf"/node_modules/({'|'.join(_NPM)})/|-packages/({'|'.join(_PYPI)})[/.]|/lib-dynload/"
)
_COMPILERS = re.compile(rf"/node_modules/({'|'.join(_NPM_COMPILERS)})/")
# All of the above that Node loads, as a pattern for its probe.
KNOWN_ADDONS = rf"/node_modules/({'|'.join((*_NPM, *_NPM_COMPILERS))})/"
# Libraries ask these about the machine.
_HARMLESS = re.compile(
    r"((/usr)?/s?bin/)?(uname|ldconfig|sysctl|getconf|nproc|lscpu|hostname|sw_vers|ps|sleep)"
)
# A config asks these to stamp a build. No answer depends on a file of the tree.
_ABOUT_COMMIT = re.compile(
    r"""git\ (
        rev-parse(\ --(short(=\d+)?|abbrev-ref|verify))*\ HEAD
      | rev-list\ --count\ HEAD
      | branch\ --show-current
      | describe(\ --(tags|always|long|abbrev=\d+))*
      | (log\ -1|show\ -s)\ --(format|pretty)=(format:)?["']?%([hH]|[ac][dtiIs])["']?(\ HEAD)?
    )""",
    re.VERBOSE,
)
# These do read files. But they learn of one only by opening it, and never judge it by its size.
_ONLY_OPEN = re.compile(r"esbuild's bundler|workerd|@oxc-.+|@rolldown/.+|@tailwindcss/oxide.*")


def only_opens(name: str) -> bool:
    """Whether a trace shows all that this program, or this package's native code, takes in."""
    return name in ONLY_OPEN or bool(_ONLY_OPEN.fullmatch(name))


def asks_about_commit(command: str) -> bool:
    """Whether a git command gives only the name or the date of the commit."""
    return bool(_ABOUT_COMMIT.fullmatch(command))


def reads_nothing(program: str) -> bool:
    """Whether a program that a test starts only asks about the machine."""
    return bool(_HARMLESS.fullmatch(program))


def native_reader(path: str, *, in_runner: bool) -> str | None:
    """A name for the native code at this absolute path.

    None if it is no native code, or is known to read no file.
    """
    if not _NATIVE.search(path) or _READS_NOTHING.search(path):
        return None
    if in_runner and _COMPILERS.search(path):
        return None
    if package := _PACKAGE.match(path):
        return package[1] or package[2]
    return path.rpartition("/")[2]
