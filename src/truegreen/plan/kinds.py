"""Which files count as manifests, configs and documents."""

from collections.abc import Callable, Iterable
from functools import cached_property

from truegreen.config.gates import Gate
from truegreen.config.globs import matcher
from truegreen.config.schema import Select
from truegreen.model.paths import contains, parent
from truegreen.project.managers import ALL_JS_LOCKFILES, ALL_PYTHON_LOCKFILES
from truegreen.runners.registry import config_files
from truegreen.syntax.dialects import Dialect, dialect_of

# Configs that may name local plugins, and that no runner reports having loaded.
COMPILER_CONFIGS = ("**/{babel,postcss,tailwind,svelte}.config.*", "**/.{babel,postcss,swc}rc{,.*}")
_JAVASCRIPT = (
    *(f"**/{name}" for name in ALL_JS_LOCKFILES),
    "**/{package.json,pnpm-workspace.yaml}",
    "**/{tsconfig,jsconfig}*.json",
    "**/{nuxt,next}.{config,workspace,projects}.*",
    "**/.{npmrc,nvmrc,node-version,yarnrc,yarnrc.yml,browserslistrc,pnp.*}",
    *COMPILER_CONFIGS,
    *config_files("javascript"),
)
_PYTHON = (
    *(f"**/{name}" for name in ALL_PYTHON_LOCKFILES),
    "**/{pyproject.toml,setup.py,setup.cfg,tox.ini,Pipfile,environment.yml}",
    "**/.{coveragerc,python-version}",
    "**/{requirements,constraints}*.txt",
    "**/{site,user}customize.py",
    *config_files("python"),
)
_ANY_LANGUAGE = ("truegreen.toml", "**/.{gitattributes,gitmodules,tool-versions}", "**/.env{,.*}")
_TOOL_CONFIGS = (
    "**/*.config.*",
    "**/.*{rc,rc.*,ignore}",
    "**/*.{toml,ini,cfg}",
    "**/{biome.json,biome.jsonc,.editorconfig,.flake8,pyrightconfig.json,pylintrc}",
    "**/.*.{json,jsonc,yml,yaml}",
)
# What any command may read. We know which files a runner reads, but not an arbitrary program.
USUAL_CONFIGS = (*_ANY_LANGUAGE, *_JAVASCRIPT, *_PYTHON, *_TOOL_CONFIGS)
_CONFIGS_OF_LANGUAGE = {
    "javascript": (*_ANY_LANGUAGE, *_JAVASCRIPT),
    "python": (*_ANY_LANGUAGE, *_PYTHON),
    None: USUAL_CONFIGS,
}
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
_NEVER_RUN = (*_EDITOR_AND_CI, *_JAVASCRIPT, *_PYTHON)
# No runner or compiler takes settings from these, wherever they stand.
_ASSETS = (
    "**/*.{png,jpg,jpeg,gif,svg,ico,webp,avif,woff,woff2,ttf,otf,mp3,mp4,wav,webm,pdf}",
    "**/*.{html,webmanifest,csv,po,sql}",
    "**/*.{rs,go,java,kt,swift,cs,rb,php,nix}",
    "**/{Cargo.toml,Cargo.lock,go.mod,go.sum,Gemfile,Gemfile.lock,flake.lock}",
    "**/.{husky,changeset,devcontainer,codesandbox}/**",
    "**/.{prettierrc,prettierignore,eslintrc,eslintignore,dockerignore,renovaterc}{,.*}",
    "**/{Dockerfile,CODEOWNERS,robots.txt,codecov.yml,netlify.toml}",
    "**/{renovate,FUNDING,jsr,vercel,biome}.json",
)
_DATA = ("**/*.{json,yml,yaml,xml}", "!**/.*/**")


def is_asset(path: str) -> bool:
    """Whether it is a picture or a page, or is for another language, a bot, a linter or a host."""
    return matcher(_ASSETS)(path)


def is_data(path: str) -> bool:
    """Whether it is in a format for data, which configs use too. Hidden folders are for those."""
    return matcher(_DATA)(path)


class Kinds:
    """What a path is to one gate, going by its name alone.

    `in_image` tells the paths from which the gate's container image is made.
    """

    def __init__(
        self,
        gate: Gate,
        select: Select,
        config_path: str | None,
        in_image: Callable[[str], bool] | None = None,
    ) -> None:
        self._gate = gate
        self._select = select
        self._config_path = config_path
        self._in_image = in_image

    def shared(self, path: str) -> bool:
        """Whether a change to it can affect all of the gate."""
        return self._is_usual_config(path) or self._is_stated(path)

    def shared_only_by_name(self, path: str) -> bool:
        """Whether it is `shared` only as a manifest or a config, which may be another package's."""
        if contains(parent(path), self._gate.folder) or matcher(_ANY_LANGUAGE)(path):
            return False
        return self._is_usual_config(path) and not self._is_stated(path)

    def shared_among(self, paths: Iterable[str]) -> list[str]:
        """Those of these paths that are `shared`."""
        return list(filter(self.shared, paths))

    def harmless(self, path: str) -> bool:
        """Whether a test can use it only by reading it, as a document or a foreign config."""
        documents = self._select.docs
        if documents is None:
            documents = _DOCUMENTS
        return matcher(documents)(path) or matcher(_NEVER_RUN)(path)

    def is_foreign_code(self, path: str) -> bool:
        """Whether it is code that this runner can load only through a child, which a usage shows.

        To a harness of ours all code is foreign. It leaves most of it alone, and no compiler reads
        it unseen.
        """
        dialect = dialect_of(path)
        if dialect in (None, Dialect.STYLE):
            return False
        if self._gate.is_internal:
            return True
        is_python = dialect is Dialect.PYTHON
        runs_python = self._gate.language == "python"
        return is_python != runs_python

    def is_input(self, path: str) -> bool:
        """Whether the gate depends on it. Without `inputs`, a gate depends on all of the tree."""
        if self._gate.inputs is None:
            return True
        return self._is_declared_input(path) or self.shared(path)

    def _is_stated(self, path: str) -> bool:
        """Whether it is shared because truegreen's own config is or names it."""
        if path == self._config_path:
            return True
        if self._in_image and self._in_image(path):
            return True
        return self._is_declared_shared(path)

    @cached_property
    def _is_usual_config(self) -> Callable[[str], bool]:
        return matcher(_CONFIGS_OF_LANGUAGE[self._gate.language])

    @cached_property
    def _is_declared_shared(self) -> Callable[[str], bool]:
        return matcher(self._select.shared)

    @cached_property
    def _is_declared_input(self) -> Callable[[str], bool]:
        return matcher(self._gate.inputs or ())
