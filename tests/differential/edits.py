"""Ordinary edits that apply to any project. None knows whether it breaks a test: the project's command tells.

Each takes an `Editor`, and returns words for what it did, and the changes. A new one only needs `@_edit`.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tests.differential.features import javascript, python
from tests.differential.files import CONFIG, Append, DoesNotApply, Swap, changed, is_test
from tests.differential.installs import is_installed, npm_package, python_package

_EDITS = []
_NUMBER = r"\b\d{4}\b"
_DECLARED = r"^(?:export )?(?:async )?(?:function|const|class|def) (\w+)|^([A-Z]+) ="
_CONFIGS = ("package.json", "pyproject.toml", "pytest.ini", "vitest.config.js", "jest.config.js", "deno.json")
# Each with the text that it follows.
_FIELDS = [
    ("{", '"description": "A shop"'),
    ("{", '"keywords": ["shop"]'),
    ("{", '"sideEffects": false'),
    ("{", '"main": "gone.js"'),
    ("{", '"exports": {}'),
    ("{", '"engines": { "node": ">=20" }'),
    ("{", '"prettier": { "semi": false }'),
    ("{", '"babel": { "plugins": ["./gone.js"] }'),
    ("{", '"postcss": { "plugins": { "gone": {} } }'),
    ("{", '"jest": { "injectGlobals": false }'),
    ('"scripts": {', '"lint": "eslint ."'),
    ('"scripts": {', '"pretest": "exit 1"'),
]
_TABLES = [
    "[tool.ruff]\nline-length = 100",
    "[tool.mypy]\nstrict = true",
    '[project.urls]\nhome = "shop"',
    '[tool.coverage.report]\nexclude_lines = ["never"]',
    '[tool.pytest.ini_options]\naddopts = "--no-such-option"',
    "[tool.broken",
]
_TOOLS_FILES = [
    ("renovate.json", "{}"),
    (".env.sample", "MODE=plain"),
    (".env", "VITE_MODE=plain"),
    ("package.json", '{ "private": true }'),
    ("package.json", '{ "type": "module" }'),
    ("tsconfig.json", '{ "compilerOptions": { "strict": true } }'),
    ("tsconfig.json", '{ "extends": "./gone.json" }'),
    (".babelrc", '{ "plugins": ["./gone.js"] }'),
    (".postcssrc.json", '{ "plugins": { "gone": {} } }'),
    ("eslint.config.mjs", "export default [];"),
    ("ruff.toml", "line-length = 100"),
    ("pytest.ini", "[pytest]\naddopts = --no-such-option"),
    ("pytest.toml", '[pytest]\naddopts = ["--no-such-option"]'),
    ("tox.ini", "[pytest]\naddopts = --no-such-option"),
]


def random_edit(random, design, files):
    """The kind of an edit that changes something, words for it, and the files after it."""
    editor = Editor(random, design, files)
    while True:
        [edit] = random.choices(_EDITS, [edit.weight for edit in _EDITS])
        with suppress(DoesNotApply):
            kind, words, changes = edit.make(editor)
            after = changed(files, changes)
            if design.on_disk(after) != design.on_disk(files):
                return kind, words, after


class Editor:
    def __init__(self, random, design, files):
        self.random = random
        self.design = design
        self.files = files
        plain = sorted(path for path, file in files.items() if not file.is_link and path not in (".gitignore", CONFIG))
        self.installed = list(filter(is_installed, plain))
        plain = [path for path in plain if not is_installed(path)]
        self.tests = [path for path in plain if is_test(path) and not path.endswith(".sh")]
        self.sources = [path for path in plain if not is_test(path) and path not in _CONFIGS]
        self.code = [path for path in self.sources if path.endswith((".js", ".ts", ".py"))]
        self.configs = [path for path in plain if path in _CONFIGS]
        # These do nothing as they load, so any may import any other without starting children for ever.
        self.modules = [path for path in self.code if " other()" in files[path].text]

    def pick(self, options):
        if not options:
            raise DoesNotApply
        return self.random.choice(options)

    def pick_for(self, path, in_javascript, in_python):
        return self.pick(in_python if path.endswith(".py") else in_javascript)

    def find(self, pattern, paths):
        """A path, and a match in it."""
        matches = [(path, found) for path in paths for found in re.finditer(pattern, self.files[path].text, re.M)]
        return self.pick(matches)

    def spliced(self, path, found, new):
        text = self.files[path].text
        return {path: replace(self.files[path], text=text[: found.start()] + new + text[found.end() :])}

    def prepended(self, path, line):
        """It goes below a #! line or a coding line."""
        _, found = self.find(r"\A(#!.*\n|# coding.*\n)?", [path])
        return self.spliced(path, found, f"{found[0]}{line}\n")

    def everywhere(self, word, new):
        texts = {path: re.sub(rf"\b{word}\b", new, file.text) for path, file in self.files.items()}
        return {path: replace(self.files[path], text=text) for path, text in texts.items()}

    def new_name(self):
        return f"extra{self.random.randrange(100)}"


@dataclass(frozen=True)
class _Edit:
    weight: int
    # Gives a kind, words and changes.
    make: Callable


def _edit(weight, kind="code and data"):
    def register(function):
        _EDITS.append(_Edit(weight, lambda editor: (kind, *function(editor))))
        return function

    return register


_EDITS.append(_Edit(130, lambda editor: editor.pick(editor.design.edits)))


@_edit(22)
def _change_a_number(editor):
    path, found = editor.find(_NUMBER, editor.sources + editor.configs)
    return f"change {found[0]} in {path}", editor.spliced(path, found, str(editor.random.randrange(3000, 9000)))


@_edit(4)
def _change_a_number_and_its_test(editor):
    _, found = editor.find(_NUMBER, editor.tests)
    return f"change {found[0]} everywhere", editor.everywhere(found[0], str(editor.random.randrange(3000, 9000)))


@_edit(3)
def _change_what_a_function_returns(editor):
    path, found = editor.find(r"(?<=  return ).*[^;{\n]", editor.code)
    return f"return 7 in place of `{found[0]}` in {path}", editor.spliced(path, found, "7")


@_edit(3)
def _edit_an_idle_function(editor):
    path, found = editor.find(r"return rows\b", editor.code)
    line = editor.pick_for(
        path,
        ["rows = [rows]", "missing(rows)", 'import("node:os")', 'import("./gone.js")'],
        ["rows = [rows]", "missing(rows)", "import gone", "yield"],
    )
    return f"put `{line}` in an idle function of {path}", editor.spliced(path, found, f"{line}; {found[0]}")


@_edit(7)
def _miswrite_an_idle_function(editor):
    """Most of these parse, and only a compiler refuses them. Some are legal in CommonJS."""
    path, found = editor.find(r"return rows\b", editor.code)
    line = editor.pick_for(
        path,
        ["await rows", "const rows = 1", "break", "/(/", "rows +", "with (rows) {}", "010", "let package", "super.x"],
        ["await rows", "nonlocal gone", "break", "from os import *", "rows +", "global rows", "print(a=1, a=2)"],
    )
    return f"put `{line}` in an idle function of {path}", editor.spliced(path, found, f"{line}; {found[0]}")


@_edit(6)
def _rename_only_a_declaration(editor):
    path, found = editor.find(_DECLARED, editor.code)
    name = found[1] or found[2]
    return f"rename the declaration of {name} in {path}", editor.spliced(
        path, found, found[0].replace(name, f"{name}2")
    )


@_edit(1)
def _rename_everywhere(editor):
    _, found = editor.find(r"\b(RATES?|SIZE|LOW|Plan|idle|inner)\b", editor.code)
    return f"rename {found[0]} everywhere", editor.everywhere(found[0], f"{found[0]}2")


@_edit(2)
def _stop_exporting(editor):
    path, found = editor.find(r"^export (?=async|function|const)", editor.code)
    return f"drop an `export` in {path}", editor.spliced(path, found, "")


@_edit(6)
def _add_a_declaration(editor):
    """It may take the name of another, or of something built in."""
    path = editor.pick(editor.code)
    names = re.findall(
        r"\b(String|Number|JSON|Promise|Object|int|len|open|sum|str|rate|other)\b", editor.files[path].text
    )
    name = editor.pick([editor.new_name(), editor.pick([*names, editor.new_name()])])
    line = editor.pick_for(
        path,
        [f"export function {name}() {{ return 7; }}", f"export const {name} = 7;", f"function {name}() {{}}"],
        [f"def {name}(*given): return 7", f"{name} = 7"],
    )
    return f"add `{line}` to {path}", {path: Append(line)}


@_edit(2)
def _add_a_statement(editor):
    path = editor.pick(editor.code)
    line = editor.pick_for(
        path,
        ["Math.max(1, 2);", "missing();", 'console.log("here");', "Promise.reject(new Error());"],
        ["max(1, 2)", "missing()", 'print("here")'],
    )
    return f"add `{line}` to {path}", {path: Append(line)}


@_edit(7)
def _add_an_import(editor):
    """Loaders differ in which of these they accept."""
    path = editor.pick(editor.modules)
    target = PurePosixPath(editor.pick([other for other in editor.modules if other[-3:] == path[-3:]])).stem
    name = editor.new_name()
    line = editor.pick_for(
        path,
        [
            f'import {{ other as {name} }} from "./{target}.js";',
            f'import {{ other as {name} }} from "./{target}";',
            f'import {{ missing as {name} }} from "./{target}.js";',
            f'import {name} from "./{target}.js";',
            f'import {name} from "../package.json";',
            f'import {name} from "node:path";',
            'import "./gone.js";',
        ],
        [f"import app.{target}", f"from app.{target} import other as {name}", f"import {target}", "import string"],
    )
    return f"add `{line}` to {path}", editor.prepended(path, line)


@_edit(2)
def _drop_an_import(editor):
    path, found = editor.find(r"^(import|from) .*\n", editor.code)
    return f"drop `{found[0].strip()}` from {path}", editor.spliced(path, found, "")


@_edit(5)
def _add_a_comment(editor):
    path = editor.pick(editor.code + editor.tests)
    line = editor.pick_for(path, ["// A note.", "/** @deprecated */", ""], ["# A note.", '"""A note."""', ""])
    return f"put `{line}` at the top of {path}", editor.prepended(path, line)


@_edit(1)
def _add_a_comment_above_all(editor):
    path, found = editor.find(r"\A(?=#!|# coding)", editor.code)
    line = editor.pick_for(path, ["// Licence.\n// Author."], ["# Licence.\n# Author."])
    return f"put a licence above the first line of {path}", editor.spliced(path, found, f"{line}\n")


@_edit(6)
def _save_differently(editor):
    scripts = [path for path in editor.sources if editor.files[path].executable]
    path = editor.pick(editor.pick([scripts, editor.sources, editor.sources + editor.configs + editor.tests]))
    file = editor.files[path]
    words, saved = editor.pick(
        [
            ("with a byte order mark", replace(file, encoding="utf-8-sig")),
            ("with CRLF", replace(file, newline="\r\n")),
            ("with another mode", replace(file, executable=not file.executable)),
            ("as UTF-16", replace(file, encoding="utf-16")),
        ]
    )
    return f"save {path} {words}", {path: saved}


@_edit(5)
def _delete_a_file(editor):
    path = editor.pick(editor.sources)
    return f"delete {path}", {path: None}


@_edit(1)
def _empty_a_file(editor):
    path = editor.pick(editor.sources)
    return f"empty {path}", {path: ""}


@_edit(2)
def _rename_only_a_file(editor):
    path = PurePosixPath(editor.pick(editor.sources))
    new = str(path.with_stem(editor.pick([path.stem.capitalize(), editor.new_name()])))
    return f"rename {path} to {new}", {str(path): None, new: editor.files[str(path)]}


@_edit(1)
def _rename_a_module_and_its_uses(editor):
    path = PurePosixPath(editor.pick(editor.modules))
    changes = editor.everywhere(rf"{path.stem}(?![-/])", f"{path.stem}2")
    moved = {str(path.with_stem(f"{path.stem}2")): changes[str(path)], str(path): None}
    return f"rename {path} everywhere", changes | moved


@_edit(5, "a new file")
def _add_a_file(editor):
    """It goes beside another, and may hide it or change how it is loaded."""
    beside = PurePosixPath(editor.pick(editor.sources + editor.tests))
    options = {f"{editor.new_name()}.md": "A note.", f"{editor.new_name()}.json": "{}"}
    if beside.suffix == ".py":
        standard = editor.pick(["json", "random", "string", "numbers", "queue", "app"])
        options |= {f"{standard}.py": "RATE = 7", "__init__.py": "", "conftest.py": "RATE = 7"}
        if not is_test(str(beside)):
            options[f"{beside.stem}/__init__.py"] = ""
    if beside.suffix == ".js" and not is_test(str(beside)):
        options |= {f"{beside.stem}.ts": "export const RATE = 7;", "package.json": '{ "type": "commonjs" }'}
    name = editor.pick(sorted(options))
    path = str(beside.parent / name)
    if path in editor.files:
        raise DoesNotApply
    return f"add {path}", {path: options[name]}


@_edit(3)
def _add_a_test(editor):
    suffix = PurePosixPath(editor.pick(editor.tests)).suffix
    language = python if suffix == ".py" else javascript
    module, found = editor.find(rf"(?<=other\(\)).*\s+return ({_NUMBER})", editor.modules)
    if not module.endswith(suffix):
        raise DoesNotApply
    expected = editor.pick([found[1], found[1], "7"])
    path = language.TEST.replace("THIS", editor.new_name())
    return f"add {path}, which expects {expected}", {
        path: language.test_file("other", expected, PurePosixPath(module).stem)
    }


@_edit(2)
def _add_a_broken_file_that_a_runner_may_take_for_a_test(editor):
    path = editor.pick_for(
        editor.pick(editor.tests),
        ["test/helper.js", "src/test-data.js", "src/__tests__/helper.js", "src/more.spec.js", "src/more_test.js"],
        ["tests/more_test.py", "tests/more/test_more.py", "tests/more/conftest.py", "app/test_more.py"],
    )
    return f"add {path}", {path: "missing()"}


@_edit(2)
def _edit_a_test(editor):
    path, found = editor.find(_NUMBER, editor.tests)
    case = editor.pick_for(
        path, [f'test("{editor.new_name()}", () => {{}});'], [f"def test_{editor.new_name()}(): pass"]
    )
    return editor.pick(
        [(f"expect 7 in {path}", editor.spliced(path, found, "7")), (f"add a case to {path}", {path: Append(case)})]
    )


@_edit(1)
def _delete_a_test(editor):
    if len(editor.tests) < 4:
        raise DoesNotApply
    path = editor.pick(editor.tests)
    return f"delete {path}", {path: None}


@_edit(4, "a manifest or config")
def _edit_a_config(editor):
    path, old, new = editor.pick(
        [
            ("package.json", '"module"', '"commonjs"'),
            ("package.json", '"commonjs"', '"module"'),
            ("package.json", '"shop",', '"shop"'),
            ("pytest.ini", "pythonpath = .", "pythonpath = app"),
            ("pytest.ini", "addopts =", "addopts = --import-mode=importlib"),
            ("pytest.ini", "addopts =", "addopts = --strict-markers"),
            ("vitest.config.js", "testTimeout", "globals: true,\n  testTimeout"),
            ("vitest.config.js", "testTimeout", "expect: { requireAssertions: true },\n  testTimeout"),
            ("jest.config.js", "testTimeout", "resetModules: true,\n  testTimeout"),
            ("jest.config.js", "testTimeout", "injectGlobals: false,\n  testTimeout"),
        ]
    )
    return f"put {new!r} for {old!r} in {path}", {path: Swap(old, new)}


@_edit(5, "a manifest or config")
def _bump_a_version(editor):
    path, found = editor.find(r'(?<=")\d\.\d\.\d(?=")', editor.configs + editor.sources)
    version = editor.pick(["1.0.1", "1.1.0", "2.0.0"])
    return f"put {version} for {found[0]} in {path}", editor.spliced(path, found, version)


@_edit(6, "a manifest or config")
def _add_to_a_manifest(editor):
    """What one tool ignores, another heeds."""
    path = editor.pick([path for path in editor.files if re.search(r"package\.json$|pyproject\.toml$", path)])
    if is_installed(path):
        raise DoesNotApply
    if path.endswith(".toml"):
        table = editor.pick(_TABLES)
        if table.splitlines()[0] in editor.files[path].text:
            raise DoesNotApply
        return f"add {table!r} to {path}", {path: Append(table)}
    before, line = editor.pick(_FIELDS)
    return f"add {line} to {path}", {path: Swap(before, f"{before} {line},", unless=line.split()[0])}


@_edit(7, "a new file")
def _add_a_tools_file(editor):
    """It goes into a folder that has code, where some runners find it."""
    folder = PurePosixPath(editor.pick(["README.md", editor.pick(editor.code + editor.tests)])).parent
    name, text = editor.pick(_TOOLS_FILES)
    path = str(folder / name)
    if path in editor.files:
        raise DoesNotApply
    return f"add {path} with {text!r}", {path: text}


@_edit(5, "a new file")
def _add_a_namesake(editor):
    """Whether an import finds it depends on the loader."""
    module = PurePosixPath(editor.pick(editor.code))
    folder = editor.pick([module.parent, module.parent, ".", "tests", "tools"])
    ending = editor.pick_for(
        module.name,
        [".js", ".ts", ".mjs", ".cjs", ".json", "", "/index.js"],
        [".py", ".py", ".pyi", "/__init__.py", "/notes.md"],
    )
    path = f"{PurePosixPath(folder, module.stem)}{ending}"
    if any(f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/") for other in editor.files):
        raise DoesNotApply
    return f"add {path}", {path: "{}"}


@_edit(2, "a document")
def _edit_the_readme(editor):
    line = editor.pick(["It sells goods.", "TODO"])
    return f"add `{line}` to README.md", {"README.md": Append(line)}


@_edit(5, "truegreen.toml")
def _edit_the_gates(editor):
    gate = f'[gates.{editor.new_name()}]\ndir = "HERE"\nrun = '
    if gate in editor.files[CONFIG].text:
        raise DoesNotApply
    argument = editor.pick(["--no-such-option", "--strict-markers", "--no-warnings"])
    words, change = editor.pick(
        [
            ("add a comment", Append("# A note.")),
            ("set a budget", Swap("[gates.", "budget = 900\n[gates.", unless="budget")),
            ("set a timeout", Swap("[gates.unit]", "[gates.unit]\ntimeout = 900", unless="timeout")),
            ("add a gate that passes", Append(f'{gate}"test -e README.md"')),
            ("add a gate that fails", Append(f'{gate}"test -e LICENCE.md"')),
            (f"pass {argument}", Swap("args = [", f'args = ["{argument}", ')),
        ]
    )
    return f"{words} in {CONFIG}", {CONFIG: change}


@_edit(12, "an installed package")
def _install_another_release(editor):
    path = editor.pick([path for path in editor.installed if path.endswith((".js", ".py"))])
    line = editor.pick_for(path, ["// A fix.", "// A fix.", "missing();"], ["# A fix.", "# A fix.", "missing()"])
    return f"install a release with `{line}` in {path}", {path: Append(line)}


@_edit(6, "an installed package")
def _install_another_package(editor):
    name = editor.new_name()
    if editor.pick(editor.installed).startswith("node_modules"):
        return f"install {name}", npm_package(name, "exports.RATE = 7;")
    return f"install {name}", python_package(name, "RATE = 7")
