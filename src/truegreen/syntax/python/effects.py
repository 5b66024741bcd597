"""What Python can do to reach files or code that it doesn't import."""
# ruff: noqa: SIM905  (as a list, each of these words would take a line)

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from truegreen.syntax.facts import GAP, Facts
from truegreen.syntax.python.nodes import arguments, call_of, is_definition, reference
from truegreen.syntax.python.values import PythonValues, is_binding
from truegreen.syntax.script import Script, line_of, parent_by, parent_kind

# Names that mean file access on any object: the type of the object is not known.
_ANYWHERE = frozenset(
    b"read_text read_bytes iterdir rglob is_file is_dir is_symlink readlink lstat samefile chdir "
    b"syspath_prepend pytester testdir datadir shared_datadir datafiles script_runner data_regression "
    b"file_regression num_regression snapshot_dir FileSystemLoader PackageLoader FileHandler "
    b"Jinja2Templates StaticFiles FileResponse render_template send_file send_from_directory "
    b"send_static_file open_resource from_pyfile from_envvar fileConfig parse_file load_workbook "
    b"read_csv read_table read_fwf read_json read_parquet read_excel read_feather read_pickle read_hdf "
    b"read_xml read_html read_orc read_ipc read_ndjson read_file scan_csv scan_parquet scan_ndjson "
    b"scan_ipc loadtxt genfromtxt fromfile memmap loadmat imread open_dataset load_dataset "
    b"from_pretrained load_cert_chain load_verify_locations create_subprocess_exec "
    b"create_subprocess_shell subprocess_exec subprocess_shell run_process open_process".split()
)
_WHEN_CALLED = (b"open", b"exists", b"glob", b"stat", b"from_file", b"from_path", b"load_file")
_WHEN_CALLED_BESIDE = ((b"pathlib", b"walk"), (b"unittest", b"discover"))

# Modules that are only partly about files. Handing on a whole module counts for `os` and `importlib`.
_HARMLESS_OS = (
    r"environb?|getenv|putenv|unsetenv|name|sep|altsep|extsep|linesep|pathsep|curdir|pardir|devnull|error"
    r"|PathLike|fspath|fsencode|fsdecode|urandom|cpu_count|get(?:p?pid|e?[ug]id|cwd|login|_terminal_size)"
    r"|terminal_size|isatty|uname|strerror|times|_exit|[A-Z_]+"
    r"|path\.(?:join|(?:dir|base)name|split(?:ext|drive)?|(?:abs|norm|rel|real|common)path|normcase|isabs"
    r"|commonprefix|expand(?:user|vars)|(?:path|alt)?sep|pardir|curdir)"
)
_REACHING = re.compile(
    rf"os(?!\.(?:{_HARMLESS_OS})\b)\b"
    r"|sys\.(?:path|meta_path|path_hooks|\*)(?!\w)"
    r"|importlib(?!\.(?:import_module|reload|invalidate_caches|util\.find_spec|metadata\.version"
    r"|metadata\.PackageNotFoundError)\b)\b"
    r"|(?:io|codecs|builtins|tokenize|gzip|bz2|lzma)\.(?:open|open_code|FileIO|\w+File)\b"
    r"|inspect\.(?:getsource|getsourcelines|findsource)\b"
    r"|(?:numpy|torch|joblib)\.load\b|(?:xml|lxml|defusedxml)\.[\w.]*(?:iter)?parse\b|pytest\.main\b"
    r"|(?:click|argparse)\.(?:File|FileType|Path)\b|urllib\.request\.url(?:open|retrieve)\b"
)
_WATCHED = frozenset(
    "os sys importlib io codecs builtins tokenize gzip bz2 lzma inspect numpy torch joblib xml lxml "
    "defusedxml pytest click argparse urllib".split()
)
_NARROWED_LATER = ("os.path", "importlib.util", "importlib.metadata")


def read_effects(values: PythonValues, bound: Iterable[tuple[str, str, int]], facts: Facts) -> None:
    script = values.script
    for name in _file_names(script):
        facts.add_opening(f"uses {script.text(name)}", line_of(name))
    for local, origin, line in set(bound):
        if origin.partition(".")[0] in _WATCHED:
            for dotted, at in _uses(script, local, origin, line):
                if _REACHING.match(dotted):
                    facts.add_opening(f"uses {dotted}", at)
    for name in script.named((b"eval", b"exec")):
        given = arguments(call_of(name))
        if given and re.search(rf"{GAP}|import|open", values.fold(given[0])):
            facts.add_opening("evaluates code that is computed or loads more", line_of(name))


def _file_names(script: Script) -> Iterator[Node]:
    yield from (name for name in script.named(_ANYWHERE) if not is_definition(name))
    called = [
        *_WHEN_CALLED,
        *(name for module, name in _WHEN_CALLED_BESIDE if module in script.words),
    ]
    yield from (name for name in script.named(called) if call_of(reference(name)))
    builtins = [name for name in script.named([b"open"]) if reference(name) == name]
    if not any(map(is_binding, builtins)):
        yield from (name for name in builtins if not is_definition(name))


def _uses(script: Script, local: str, origin: str, line: int) -> Iterator[tuple[str, int]]:
    """Each use of an imported name, with the attributes that follow it, and its line."""
    if "." in origin and origin not in _NARROWED_LATER:
        yield origin, line  # Another module may import it from here.
    for name in script.named([local.encode()]):
        if parent_kind(name) in ("dotted_name", "aliased_import") or reference(name) != name:
            continue
        dotted, node = origin, name
        while parent := parent_by(node, "object", "attribute"):
            dotted, node = f"{dotted}.{script.field(parent, 'attribute')}", parent
        if not is_definition(name):
            yield dotted, line_of(name)
