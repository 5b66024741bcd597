"""Makes a small green project out of random features."""

import json
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import dedent

from tests.differential.commonjs import as_commonjs
from tests.differential.features import catalog, javascript, python
from tests.differential.files import CONFIG, Append, DoesNotApply, Swap, changed, is_test, reworded
from tests.differential.installs import is_installed, with_records
from tests.differential.runners import Style

# Features and tests take these at random, so that files sort in any order.
_NAMES = re.findall(
    r"\w+",
    "basket bundle carts coupon credit depot dues fees freight gifts goods haulage invoice jobs kiosk lease margin "
    "notes orders parcel quota refund stock tariff upsell vendor wallet wares yards zones",
)
_COMMON_FILES = {
    ".gitignore": "node_modules\n__pycache__\nbuilt\ndist\n*.out\ncoverage\n.coverage\n.cache\n.venv",
    "README.md": "# Shop",
}
_SHARE_OF_SCENES = {"python": 0.4, "node": 0.2, "deno": 0, "shell": 1}


@dataclass(frozen=True)
class Design:
    """What a project starts as."""

    style: Style
    files: dict
    # The names of its features, and the edits that they bring: a kind, words and changes.
    features: tuple = ()
    edits: tuple = ()
    args: tuple = ()

    @property
    def command(self):
        return (*self.style.command, *self.args)

    @property
    def has_installs(self):
        """Whether it has packages of its own, which then need an installation of its own."""
        return any(map(is_installed, self.files))

    def on_disk(self, files):
        """What this project has for these files, which features and edits write in one way for all runners."""
        header = self.style.test_header
        tests = {path: file for path, file in files.items() if path.endswith(".test.js")}
        files = files | {path: replace(file, text=header + file.text) for path, file in tests.items()}
        footer = self.style.test_footer
        tests = {path: file for path, file in files.items() if re.search(r"(^|/)test_\w+\.py$", path)}
        files = files | {path: replace(file, text=file.text + footer) for path, file in tests.items()}
        if self.style.commonjs:
            files = as_commonjs(files)
        if self.has_installs:
            files = with_records(files, self.style.packages)
        config = files.pop(CONFIG)
        text = re.sub(r'(?<=")HERE[^"]*', lambda found: self._from_root(found[0].replace("HERE", ".")), config.text)
        return {self._from_root(path): file for path, file in files.items()} | {CONFIG: replace(config, text=text)}

    def _from_root(self, path):
        return posixpath.normpath(f"{self.style.folder}/{path}")


def generate(random, runner, style, runtime):
    config = f'[gates.unit]\ndir = "HERE"\n{dedent(style.gate)}'
    design = Design(style, changed({}, _COMMON_FILES | style.files | {CONFIG: config}))
    while _size(design) < runner.tests:
        builder = _Builder(random, design, runtime)
        with suppress(DoesNotApply):
            if style.scenes and not design.features:
                builder.add_own_scene()
            elif random.random() < _SHARE_OF_SCENES[runner.language]:
                builder.add_scene()
            else:
                builder.add_chain()
            design = builder.design
    if "runner =" not in style.gate:
        return design
    arguments = Swap("runner =", f"args = {json.dumps(design.args)}\nrunner =")
    return replace(design, files=changed(design.files, {CONFIG: arguments}))


def _size(design):
    """How many test files and further gates it has."""
    return sum(map(is_test, design.files)) + design.files[CONFIG].text.count("[gates.") - 1


class _Builder:
    """Adds one chain or scene, from the test inwards."""

    def __init__(self, random, design, runtime):
        self.design = design
        self._random = random
        self._runtime = runtime
        # The language of the next module, and what holds where it will run.
        self._language = python if runtime.language == "python" else javascript
        self._traits = {"runner", *design.style.traits.split(), *self._traits_of_plain(runtime.language)}
        self._traits.add("root" if design.style.folder == "." else "nested")

    def add_scene(self):
        self._add(self._pick_from_groups(catalog.SCENES[self._runtime.language]), self._new_name())

    def add_own_scene(self):
        self._add(self._pick(self.design.style.scenes), self._new_name())

    def add_chain(self):
        """One test needs all of the chain. Another only loads one of its modules, as a poor witness would."""
        tests = self._language
        outermost = name = self._new_name()
        loadable = []
        for _ in range(self._random.choice([0, 1, 1, 1, 2])):
            hop, inner = self._pick(self._language.HOPS), self._new_name(but=name)
            self._add_link(hop, name, inner)
            if self._language is tests:
                loadable.append(name)
            if hop.starts:
                self._language = python if hop.starts == "python" else javascript
                self._traits = self._traits_of_plain(hop.starts)
            name = inner
        source = self._pick_from_groups(catalog.SOURCES[self._language])
        reword = self._add_link(source, name)
        if self._language is tests:
            loadable += [name, name]
        light = self._random.choice(loadable)
        self._add_test(tests, tests.test_file("value", reword(source.value), outermost))
        self._add_test(tests, tests.test_file("other", _number(light, 9), light))

    def _traits_of_plain(self, language):
        """What holds in a process that no runner has changed."""
        if language != self._runtime.language:
            return {language}
        traits = set(self._runtime.traits.split())
        if self.design.style.commonjs:
            return traits | {"commonjs"}
        if "node24" in traits:
            return traits | {"typescript"}
        return traits

    def _pick_from_groups(self, groups):
        [group] = self._random.choices(groups, [group.weight for group in groups])
        return self._pick(group.features)

    def _pick(self, features):
        fitting = [feature for feature in features if self._traits.issuperset(feature.needs.split())]
        fresh = [feature for feature in fitting if feature.name not in self.design.features]
        if not fresh:
            raise DoesNotApply
        # Few projects can have a feature of vitest's or jest's own.
        weights = [4 if re.search("vitest|jest|npm-test|table", feature.needs) else 1 for feature in fresh]
        return self._random.choices(fresh, weights)[0]

    def _new_name(self, but=None):
        used = " ".join(self.design.files)
        return self._random.choice([name for name in _NAMES if name not in used and name != but])

    def _add_link(self, feature, name, inner=""):
        reword = self._add(feature, name, inner)
        self._change(reworded({self._language.MODULE: Append(self._language.REST_OF_MODULE)}, reword))
        return reword

    def _add_test(self, language, text):
        self._change({language.TEST.replace("THIS", self._new_name()): text})

    def _add(self, feature, name, inner=""):
        def reword(text):
            text = re.sub(r"\b100(\d)\b", lambda found: _number(name, found[1]), text)
            return text.replace("THIS", name).replace("INNER", inner)

        self._change(reworded(feature.files, reword))
        edits = [
            (feature.kind, f"{name}: {words}", reworded(changes, reword)) for words, changes in feature.edits.items()
        ]
        self.design = replace(
            self.design,
            features=(*self.design.features, feature.name),
            edits=(*self.design.edits, *edits),
            args=(*self.design.args, *map(reword, feature.args)),
        )
        return reword

    def _change(self, changes):
        self.design = replace(self.design, files=changed(self.design.files, changes))


def _number(name, last_digit):
    return f"{200 + _NAMES.index(name)}{last_digit}"
