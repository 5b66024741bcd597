"""Which files count as manifests, configs and documents."""

from collections.abc import Callable, Iterable
from functools import cached_property

from truegreen.config.gates import Gate
from truegreen.config.schema import Select
from truegreen.model.globs import matcher
from truegreen.model.installs import JS_LOCKFILES, PYTHON_LOCKFILES
from truegreen.runners.registry import config_files
from truegreen.syntax.dialects import Dialect, dialect_of

# Configs that may name local plugins, and that no runner reports having loaded.
COMPILER_CONFIGS = ("**/{babel,postcss,tailwind,svelte}.config.*", "**/.{babel,postcss,swc}rc{,.*}")
_JS = (
    *(f"**/{name}" for name in (*JS_LOCKFILES, "bun.lockb", "pnpm-workspace.yaml")),
    "**/package.json",
    "**/{tsconfig,jsconfig}*.json",
    "**/{nuxt,next}.{config,workspace,projects}.*",
    "**/.{npmrc,nvmrc,node-version,yarnrc,yarnrc.yml,browserslistrc,pnp.*}",
    *COMPILER_CONFIGS,
    *config_files("javascript"),
)
_PYTHON = (
    "**/{pyproject.toml,setup.py,setup.cfg,tox.ini,Pipfile,environment.yml,.coveragerc,.python-version}",
    *config_files("python"),
    *(f"**/{name}" for name in (*PYTHON_LOCKFILES, "Pipfile.lock")),
    "**/{requirements,constraints}*.txt",
    "**/{site,user}customize.py",
)
_ANY = ("truegreen.toml", "**/.{gitattributes,gitmodules,tool-versions}", "**/.env{,.*}")
_TOOL_CONFIGS = (
    "**/*.config.*",
    "**/.*{rc,rc.*,ignore}",
    "**/*.{toml,ini,cfg}",
    "**/{biome.json,biome.jsonc,.editorconfig,.flake8,pyrightconfig.json,pylintrc}",
    "**/.*.{json,jsonc,yml,yaml}",
)
_DOCUMENTS = (
    "**/*.{md,markdown,rst,adoc}",
    "docs/**",
    "**/{LICENSE,LICENCE,COPYING,NOTICE,AUTHORS}{,.txt,-*}",
)
_EDITOR_AND_CI = (
    ".{github,circleci,vscode,idea}/**",
    ".{editorconfig,gitlab-ci.yml,mailmap}",
    "**/.gitignore",
)


class Kinds:
    """How one gate sees paths."""

    def __init__(
        self,
        gate: Gate,
        select: Select,
        config_path: str | None,
        in_image: Callable[[str], bool] | None = None,
    ) -> None:
        self._in_image = in_image
        self._gate = gate
        self._select = select
        self._config_path = config_path

    def shared(self, path: str) -> bool:
        """It can affect all of the gate. We know which files a runner reads, but not an arbitrary command."""
        if path == self._config_path or (self._in_image and self._in_image(path)):
            return True
        is_usual, is_declared = self._shared_tests
        return is_usual(path) or is_declared(path)

    @cached_property
    def _shared_tests(self) -> tuple[Callable[[str], bool], Callable[[str], bool]]:
        language = self._gate.language
        own = (
            (*_JS, *_PYTHON, *_TOOL_CONFIGS)
            if language is None
            else _PYTHON
            if language == "python"
            else _JS
        )
        return matcher((*_ANY, *own)), matcher(self._select.shared)

    def shared_among(self, paths: Iterable[str]) -> list[str]:
        return list(filter(self.shared, paths))

    def harmless(self, path: str) -> bool:
        """No test uses it other than by reading it: a document, say, or another language's manifest."""
        documents = _DOCUMENTS if self._select.docs is None else self._select.docs
        return matcher(documents)(path) or matcher((*_EDITOR_AND_CI, *_JS, *_PYTHON))(path)

    def is_foreign_code(self, path: str) -> bool:
        """It is code that this runner can load only through a child, which a record would show.

        To contracts all code is, since they leave most of it alone, and no compiler reads it for them unseen.
        """
        language = dialect_of(path)
        if self._gate.is_internal:
            return language not in (None, Dialect.STYLE)
        return language not in (None, Dialect.STYLE) and (language is Dialect.PYTHON) != (
            self._gate.language == "python"
        )

    def inputs(self) -> Callable[[str], bool]:
        if self._gate.inputs is None:
            return lambda _path: True
        declared = matcher(self._gate.inputs)
        return lambda path: declared(path) or self.shared(path)
