"""What Python can do to reach files or code that it doesn't import. Each use is an opening."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from truegreen.syntax.facts import GAP, Facts
from truegreen.syntax.python.imports import ImportedName
from truegreen.syntax.python.nodes import arguments, call_of, is_binding, is_definition, reference
from truegreen.syntax.python.values import PythonValues
from truegreen.syntax.script import Script, line_of, parent_by, parent_kind

# Names that mean file access on any object, since the type of an object is not known.
_ON_ANY_OBJECT = frozenset(
    b"""
    read_text read_bytes iterdir rglob is_file is_dir is_symlink readlink lstat samefile chdir
    syspath_prepend pytester testdir datadir shared_datadir datafiles script_runner data_regression
    file_regression num_regression snapshot_dir FileSystemLoader PackageLoader FileHandler
    Jinja2Templates StaticFiles FileResponse render_template send_file send_from_directory
    send_static_file open_resource from_pyfile from_envvar fileConfig parse_file load_workbook
    read_csv read_table read_fwf read_json read_parquet read_excel read_feather read_pickle read_hdf
    read_xml read_html read_orc read_ipc read_ndjson read_file scan_csv scan_parquet scan_ndjson
    scan_ipc loadtxt genfromtxt fromfile memmap loadmat imread open_dataset load_dataset
    from_pretrained load_cert_chain load_verify_locations create_subprocess_exec
    create_subprocess_shell subprocess_exec subprocess_shell run_process open_process
    """.split()
)
_WHEN_CALLED = (b"open", b"exists", b"glob", b"stat", b"from_file", b"from_path", b"load_file")
# These count only in a file that also spells the module.
_WHEN_CALLED_BESIDE = {b"pathlib": b"walk", b"unittest": b"discover"}

_HARMLESS_IN_OS = (
    r"environb?|getenv|putenv|unsetenv|name|sep|altsep|extsep|linesep|pathsep|curdir|pardir|devnull"
    r"|error|PathLike|fspath|fsencode|fsdecode|urandom|cpu_count"
    r"|get(?:p?pid|e?[ug]id|cwd|login|_terminal_size)"
    r"|terminal_size|isatty|uname|strerror|times|_exit|[A-Z_]+"
    r"|path\.(?:join|(?:dir|base)name|split(?:ext|drive)?|(?:abs|norm|rel|real|common)path|normcase"
    r"|isabs|commonprefix|expand(?:user|vars)|(?:path|alt)?sep|pardir|curdir)"
)
# Modules that are only partly about files, and the dotted names in them that are. For `os` and
# `importlib`, handing on the whole module counts too.
_PARTLY_ABOUT_FILES = frozenset(
    """
    os sys importlib io codecs builtins tokenize gzip bz2 lzma inspect numpy torch joblib xml lxml
    defusedxml pytest click argparse urllib
    """.split()
)
_REACHES_FILES = re.compile(
    rf"os(?!\.(?:{_HARMLESS_IN_OS})\b)\b"
    r"|sys\.(?:path|meta_path|path_hooks|\*)(?!\w)"
    r"|importlib(?!\.(?:import_module|reload|invalidate_caches|util\.find_spec|metadata\.version"
    r"|metadata\.PackageNotFoundError)\b)\b"
    r"|(?:io|codecs|builtins|tokenize|gzip|bz2|lzma)\.(?:open|open_code|FileIO|\w+File)\b"
    r"|inspect\.(?:getsource|getsourcelines|findsource)\b"
    r"|(?:numpy|torch|joblib)\.load\b"
    r"|(?:xml|lxml|defusedxml)\.[\w.]*(?:iter)?parse\b"
    r"|pytest\.main\b"
    r"|(?:click|argparse)\.(?:File|FileType|Path)\b"
    r"|urllib\.request\.url(?:open|retrieve)\b"
)
# To import one of these says nothing yet. What is taken from it decides.
_MIXED_SUBMODULES = ("os.path", "importlib.util", "importlib.metadata")
_CODE_THAT_MAY_LOAD = re.compile(rf"{GAP}|import|open")


def read_effects(values: PythonValues, imported: Iterable[ImportedName], facts: Facts) -> None:
    """Open the file if it can touch files, start processes or evaluate unknown code."""
    script = values.script
    for name in _file_access_by_spelling(script):
        facts.add_opening(f"uses {script.text(name)}", line_of(name))
    for variable in set(imported):
        if variable.origin.partition(".")[0] in _PARTLY_ABOUT_FILES:
            _read_uses(script, variable, facts)
    for name in script.named((b"eval", b"exec")):
        given = arguments(call_of(name))
        if given and _CODE_THAT_MAY_LOAD.search(values.fold(given[0])):
            facts.add_opening("evaluates code that is computed or loads more", line_of(name))


def _file_access_by_spelling(script: Script) -> Iterator[Node]:
    for name in script.named(_ON_ANY_OBJECT):
        if not is_definition(name):
            yield name

    callees = list(_WHEN_CALLED)
    for module, callee in _WHEN_CALLED_BESIDE.items():
        if module in script.words:
            callees.append(callee)
    for name in script.named(callees):
        if call_of(reference(name)):
            yield name

    # The built-in `open` may be passed on, unless the file has an `open` of its own.
    bare_opens = [name for name in script.named([b"open"]) if reference(name) == name]
    if not any(is_binding(name) for name in bare_opens):
        yield from (name for name in bare_opens if not is_definition(name))


def _read_uses(script: Script, variable: ImportedName, facts: Facts) -> None:
    """Judge each use of an imported name by the attributes that follow it."""
    if "." in variable.origin and variable.origin not in _MIXED_SUBMODULES:
        # Another module may import it from here.
        _open_if_it_reaches_files(variable.origin, variable.line, facts)
    for name in script.named([variable.local.encode()]):
        is_in_import = parent_kind(name) in ("dotted_name", "aliased_import")
        if is_in_import or reference(name) != name or is_definition(name):
            continue
        dotted = ".".join([variable.origin, *_attributes_after(script, name)])
        _open_if_it_reaches_files(dotted, line_of(name), facts)


def _attributes_after(script: Script, name: Node) -> Iterator[str]:
    attribute = parent_by(name, "object", "attribute")
    while attribute:
        yield script.field(attribute, "attribute")
        attribute = parent_by(attribute, "object", "attribute")


def _open_if_it_reaches_files(dotted: str, line: int, facts: Facts) -> None:
    if _REACHES_FILES.match(dotted):
        facts.add_opening(f"uses {dotted}", line)
