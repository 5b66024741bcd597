"""Programs that no probe can watch, asked about the tree by gates, tests, global set-ups and session fixtures."""

import json
from dataclasses import dataclass, replace

from tests.differential.features import Feature, javascript, python
from tests.differential.files import CONFIG, Append, File, Swap

_ONE, _TWO = "assets/THIS/one.md", "assets/THIS/two.txt"
_TOOL, _LINK = "assets/THIS/tool.sh", "assets/THIS/now"
_ASSETS = {_ONE: "1001", _TWO: "1002"}
_ELSEWHERE = {"add a page elsewhere": {"assets/THIS-more/one.md": "more"}}
_CONTENT = {
    "change a page, but not its size": {_ONE: Swap("1001", "TODO")},
    "change the page beside it": {_TWO: Swap("1002", "1003")},
}
_SIZE = {
    "lengthen a page": {_ONE: Append("A line that is much too long.")},
    "change a page, but not its size": {_ONE: Swap("1001", "1003")},
    "empty a page": {_ONE: File("")},
}
_MODE = {
    "take a script's right to run": {_TOOL: File("#!/bin/sh\n")},
    "add a line to a script": {_TOOL: Append("true")},
}
_ENTRIES = {
    "add a page": {"assets/THIS/three.md": "TODO"},
    "delete a page": {_ONE: None},
    "change a page": {_ONE: Swap("1001", "1003")},
}
_TARGET = {"point a symlink elsewhere": {_LINK: Swap("one.md", "two.txt")}, **_ENTRIES}


@dataclass(frozen=True)
class _Question:
    """A line of shell that prints `answer`."""

    kind: str
    name: str
    line: str
    answer: str
    edits: dict

    def feature(self, files, **fields):
        own = dict(_ASSETS)
        if self.edits is _MODE:
            own[_TOOL] = "#!/bin/sh"
        if self.edits is _TARGET:
            own[_LINK] = File("one.md", is_link=True)
        return Feature(self.name, own | files, self.edits | _ELSEWHERE, value=self.answer, kind=self.kind, **fields)

    @property
    def check(self):
        return f'test "$({self.line})" = "{self.answer}"'


_READ, _STATUS, _PATHS, _GIT = "a program's read", "a size or mode", "a path or link", "git's index"
# A name in a variable is one that no search of the command's words can find.
_NAMED = "name=one; page=assets/THIS/$name.md;"
_QUESTIONS = [
    _Question(_READ, "cat", f"cat {_ONE}", "1001", _CONTENT),
    _Question(_READ, "a redirection", f"{_NAMED} read line < $page; echo $line", "1001", _CONTENT),
    _Question(_READ, "grep -r", "grep -r TODO assets/THIS | wc -l", "0", _CONTENT | _ENTRIES),
    _Question(
        _READ, "grep in the README", "grep -l TODO *.md | wc -l", "0", {"add a note": {"README.md": Append("TODO")}}
    ),
    _Question(_READ, "an archive", "tar -cC assets THIS | tar -xO THIS/one.md", "1001", _CONTENT),
    _Question(
        _READ,
        "a copy by hard links",
        "mkdir -p built; copy=$(mktemp -dp built); cp -al assets/THIS $copy; cat $copy/*/one.md; rm -r $copy",
        "1001",
        _CONTENT,
    ),
    _Question(_STATUS, "stat", f"stat -c %s {_ONE}", "5", _SIZE),
    _Question(_STATUS, "stat of a computed name", f"{_NAMED} stat -c %s $page", "5", _SIZE),
    _Question(_STATUS, "find -size", "find assets/THIS -type f -size +20c | wc -l", "0", _SIZE),
    _Question(_STATUS, "du", "du -cb assets/THIS/*.md | tail -1 | cut -f1", "5", _SIZE),
    _Question(_STATUS, "test -s", f"{_NAMED} test -s $page && echo yes", "yes", _SIZE),
    _Question(_STATUS, "test -x", "name=tool; test -x assets/THIS/$name.sh && echo yes", "yes", _MODE),
    _Question(_STATUS, "find -perm", "find assets/THIS -type f -perm -100 | wc -l", "1", _MODE),
    _Question(_PATHS, "test -e", f"{_NAMED} test -e $page && echo yes", "yes", _ENTRIES),
    _Question(_PATHS, "test ! -e", "name=three; test -e assets/THIS/$name.md || echo no", "no", _ENTRIES),
    _Question(_PATHS, "a shell's glob", "echo assets/THIS/*.md | wc -w", "1", _ENTRIES),
    _Question(_PATHS, "readlink", "name=now; readlink assets/THIS/$name", "one.md", _TARGET),
    _Question(_PATHS, "cat through a symlink", f"cat {_LINK}", "1001", _TARGET),
    _Question(_GIT, "git grep --cached", "git grep --cached TODO -- assets/THIS | wc -l", "0", _CONTENT | _ENTRIES),
    _Question(_GIT, "git show", f"{_NAMED} git show :./$page", "1001", _CONTENT),
    _Question(_GIT, "git ls-files", "git ls-files assets/THIS | wc -l", "2", _ENTRIES),
    _Question(_GIT, "modes from git", "git ls-files -s assets/THIS | grep -c ^100755", "1", _MODE),
]


def gate(run, settings=""):
    """Adds a gate with no `inputs`."""
    return {CONFIG: Append(f'[gates.THIS]\ndir = "HERE"\nrun = {json.dumps(run)}\n{settings}')}


def _in_a_test(question, files=()):
    body = f"return String(children.execSync({json.dumps(question.line)})).trim();"
    return question.feature(
        {javascript.MODULE: javascript.module(javascript.CHILDREN, body), **dict(files)}, needs="node"
    )


def _in_a_global_set_up(question, runner, config):
    files = {
        javascript.MODULE: javascript.module("return process.env.THIS;"),
        "support/THIS.js": f"""
            {javascript.CHILDREN}
            export default () => {{
              process.env.THIS = String(children.execSync({json.dumps(question.line)})).trim();
            }};
        """,
        **javascript.setting(config, 'globalSetup: "./support/THIS.js",'),
    }
    return question.feature(files, needs=runner)


def _in_a_python_test(question, files=()):
    body = f"return subprocess.getoutput({json.dumps(question.line)})"
    return question.feature({python.MODULE: python.module("import subprocess", body), **dict(files)})


def _in_a_session_fixture(question):
    fixture = f"""
        @pytest.fixture(scope="session", autouse=True)
        def THIS():
            import os, subprocess
            os.environ["THIS"] = subprocess.getoutput({json.dumps(question.line)})
    """
    files = {python.MODULE: python.module("import os", 'return os.environ["THIS"]'), python.CONFTEST: Append(fixture)}
    return question.feature(files, needs="pytest")


def _database(name, language, *lines, needs=""):
    path = "assets/THIS.sqlite"
    sql = "create table rates (rate, note); insert into rates values (1001, 'low');"
    files = {language.MODULE: language.module(*lines), path: File(sql, is_database=True)}
    edits = {"change a rate": {path: Swap("1001", "7")}, "change a note": {path: Swap("low", "new")}}
    return Feature(name, files, edits | _ELSEWHERE, needs=needs, kind="a database")


IN_JAVASCRIPT = [
    *map(_in_a_test, _QUESTIONS),
    *(_in_a_global_set_up(question, "vitest", javascript.VITEST) for question in _QUESTIONS),
    *(_in_a_global_set_up(question, "jest", javascript.JEST) for question in _QUESTIONS),
    *[
        _database(
            "node:sqlite",
            javascript,
            'const { DatabaseSync } = process.getBuiltinModule("node:sqlite");',
            'const open = () => new DatabaseSync("assets/THIS.sqlite", { readOnly: true });',
            'return open().prepare("select rate from rates").get().rate;',
            needs="node24",
        )
    ]
    * 4,
]
IN_PYTHON = [
    *map(_in_a_python_test, _QUESTIONS),
    *map(_in_a_session_fixture, _QUESTIONS),
    *[
        _database(
            "sqlite3",
            python,
            "import sqlite3\nfrom contextlib import closing",
            'with closing(sqlite3.connect("file:assets/THIS.sqlite?mode=ro", uri=True)) as database:\n'
            '        return database.execute("select rate from rates").fetchone()[0]',
        )
    ]
    * 6,
]


def _cached_by_the_first(place):
    """The first test's program leaves a cache, so the second's does not open the page."""
    line = f"cache={place}/THIS.out; test -s $cache || cat {_ONE} > $cache; cat $cache"
    return _Question("a warm cache", f"a cache in {place}", line, "1001", _CONTENT)


def _two_tests(feature, language, **fields):
    paths = [language.TEST.replace("THIS", f"THIS_{letter}") for letter in "ab"]
    loose = language.test_file("value", "").replace("assert.equal", "assert.notEqual").replace("==", "!=")
    tests = dict(zip(paths, [loose, language.test_file("value", feature.value)], strict=True))
    return replace(feature, files=feature.files | tests, **fields)


_CACHED = [_cached_by_the_first(place) for place in ("$HOME", "${TMPDIR:-/tmp}", ".")]
_BYTECODE = _Question(
    "a warm cache",
    "bytecode",
    "python3 -m THIS_tool | cat",
    "1001",
    {"change a module, but not its size": {"THIS_rates.py": Swap("1001", "1003")}},
)
_PYTHON_TOOL = {"THIS_tool.py": "from THIS_rates import RATE\nprint(RATE)", "THIS_rates.py": "RATE = 1001"}
_IN_TURN = {"needs": "node-test", "args": ("--test-concurrency=1",)}
SCENES_IN_JAVASCRIPT = [
    *(_two_tests(_in_a_test(question), javascript, **_IN_TURN) for question in _CACHED),
    _two_tests(_in_a_test(_BYTECODE, _PYTHON_TOOL), javascript),
]
SCENES_IN_PYTHON = [
    *(_two_tests(_in_a_python_test(question), python) for question in _CACHED),
    _two_tests(_in_a_python_test(_BYTECODE, _PYTHON_TOOL), python),
]
CHECKS = [question.feature({"checks/THIS.sh": question.check}, needs="checks") for question in _QUESTIONS]
GATES = [question.feature(gate(question.check), needs="gates") for question in _QUESTIONS]

_PAGES = {f"assets/THIS/{name}.md": "1001" for name in ("one", "two")}
_EACH_PAGE = 'each = ["HERE/assets/THIS/*.md"]'
_PAGE_EDITS = {
    **{f"spoil {path}": {path: Append("TODO")} for path in _PAGES},
    **{f"add a line to {path}": {path: Append("More.")} for path in _PAGES},
}
_WORDS = "support/THIS.txt"
_WORD_EDITS = {"forbid a word in use": {_WORDS: Append("1001")}, "forbid another word": {_WORDS: Append("FIXME")}}
# It opens a page only if that has changed since it passed, and the list of words only then.
_CACHING_LINTER = f"""
    mkdir -p .cache/THIS
    for page in assets/THIS/*.md; do
      passed=.cache/THIS/$(stat -c '%n %z %s' "$page" {_WORDS} | cksum | tr -d ' ')
      test -e "$passed" && continue
      grep -qf {_WORDS} "$page" && exit 1
      touch "$passed"
    done
"""
_LINTED = {**_PAGES, _WORDS: "TODO"}
_WARM = Feature(
    "a warm cache",
    _LINTED | {"support/THIS.sh": _CACHING_LINTER} | gate("sh support/THIS.sh", 'caches = ["HERE/.cache"]'),
    _PAGE_EDITS | _WORD_EDITS,
    kind="a warm cache",
)
_SCRIPTS = '"scripts": {'
SPECIAL_GATES = [
    _WARM,
    replace(
        _WARM,
        name="a warm cache in an each gate",
        files=_WARM.files
        | {"assets/THIS/all.txt": "all"}
        | gate(["sh", "support/THIS.sh", "{file}"], 'each = ["HERE/assets/THIS/*.txt"]\ncaches = ["HERE/.cache"]'),
    ),
    Feature(
        "a linter for each page",
        _LINTED | gate(["sh", "-c", f'! grep -qf {_WORDS} "$0"', "{file}"], _EACH_PAGE),
        _PAGE_EDITS | _WORD_EDITS,
        kind=_READ,
    ),
    Feature(
        "a budget for each page",
        _PAGES | gate(["sh", "-c", 'test "$(stat -c %s "$0")" -lt 11', "{file}"], _EACH_PAGE),
        _PAGE_EDITS,
        kind=_STATUS,
    ),
    Feature(
        "a gate that leaves out a bad page",
        _PAGES | {"assets/THIS/old.txt": "TODO"} | gate(["grep", "-q", "1001", "{file}"], _EACH_PAGE),
        {
            "take in every page": {CONFIG: Swap("THIS/*.md", "THIS/*.*")},
            "leave out more pages": {CONFIG: Swap("THIS/*.md", "THIS/o*.md")},
            "ask for another word": {CONFIG: Swap('"1001"', '"Shop"')},
        },
        kind=CONFIG,
    ),
    Feature(
        "a script of the manifest",
        {"package.json": Swap(_SCRIPTS, _SCRIPTS + ' "THIS": "sh support/THIS.sh",')}
        | {"support/THIS.sh": 'test "${npm_package_version%%.*}" = 1'}
        | gate("npm run --no-update-notifier THIS"),
        {
            "release 2.0.0": {"package.json": Swap("1.0.0", "2.0.0")},
            "release 1.0.1": {"package.json": Swap("1.0.0", "1.0.1")},
            "add a script that runs first": {"package.json": Swap(_SCRIPTS, _SCRIPTS + ' "preTHIS": "exit 1",')},
            "add another script": {"package.json": Swap(_SCRIPTS, _SCRIPTS + ' "THIS:fix": "exit 1",')},
        },
        kind="a manifest or config",
    ),
    Feature(
        "grep in the manifest",
        gate("""grep -q '"version": "1' package.json"""),
        {
            "release 2.0.0": {"package.json": Swap("1.0.0", "2.0.0")},
            "release 1.0.1": {"package.json": Swap("1.0.0", "1.0.1")},
        },
        kind="a manifest or config",
    ),
]
