"""The fields of each manifest that no runner, runtime or compiler heeds.

A field that is missing from these lists counts, which costs only a rerun. Each is written as the
keys that lead to it.
"""

Field = tuple[str, ...]


def _under(table: str, names: str) -> list[Field]:
    return [(*table.split(), name) for name in names.split()]


PACKAGE_METADATA = _under(
    "",
    """$schema author bugs categories contributors description displayName files funding homepage
    keywords license maintainers private publishConfig repository""",
)
# The settings of linters, formatters, hook managers and release tools.
PACKAGE_OTHER_TOOLS = _under(
    "",
    """auto-changelog commitlint eslintConfig eslintIgnore husky knip lint-staged nano-staged
    nodemonConfig np prettier release release-it remarkConfig renovate simple-git-hooks size-limit
    standard standard-version stylelint xo""",
)
# Not `peerDependencies`, by which vite resolves an import that finds nothing.
PACKAGE_DEPENDENCIES = _under(
    "", "dependencies devDependencies optionalDependencies overrides packageManager resolutions"
) + _under("pnpm", "overrides")
PNPM_DEPENDENCIES = _under("", "catalog catalogs overrides")
# The scripts that an install runs. They decide what a fresh clone has.
INSTALL_SCRIPTS = frozenset(
    """preinstall install postinstall prepublish preprepare prepare postprepare dependencies
    pnpm:devPreinstall""".split()
)

# These only choose what a type checker reports. Not `strict` or `alwaysStrict`, which add
# "use strict", nor `strictNullChecks`, which changes the metadata of decorators.
TSCONFIG_CHECKS = _under("", "$schema display") + _under(
    "compilerOptions",
    """allowUnreachableCode allowUnusedLabels exactOptionalPropertyTypes
    forceConsistentCasingInFileNames lib noErrorTruncation noFallthroughCasesInSwitch noImplicitAny
    noImplicitOverride noImplicitReturns noImplicitThis noPropertyAccessFromIndexSignature
    noUncheckedIndexedAccess noUncheckedSideEffectImports noUnusedLocals noUnusedParameters pretty
    skipDefaultLibCheck skipLibCheck strictBindCallApply strictBuiltinIteratorReturn
    strictFunctionTypes strictPropertyInitialization types useUnknownInCatchVariables""",
)

_ABOUT_A_PROJECT = "authors classifiers description keywords license maintainers urls version"
PYPROJECT_METADATA = _under("project", _ABOUT_A_PROJECT) + _under(
    "tool poetry", f"{_ABOUT_A_PROJECT} documentation homepage repository"
)
PYPROJECT_OTHER_TOOLS = _under(
    "tool",
    """bandit basedpyright black bumpversion cibuildwheel codespell commitizen deptry docformatter
    flake8 importlinter interrogate isort pydocstyle pylint pyrefly pyright ruff semantic_release
    towncrier ty typos vulture yapf""",
)
# These act only on an install, and a run has the packages that are installed.
PYPROJECT_INSTALL = [
    *_under("", "build-system"),
    *_under("project", "dynamic license-files readme requires-python"),
    *_under("tool", "flit hatch setuptools setuptools_scm"),
]
PYPROJECT_MYPY = _under("tool", "mypy")
PYPROJECT_DEPENDENCIES = [
    *_under("", "dependency-groups"),
    *_under("project", "dependencies optional-dependencies"),
    *_under("tool poetry", "dependencies dev-dependencies group"),
    *_under("tool pdm", "dev-dependencies"),
    *_under("tool uv", "dev-dependencies"),
]

# The parts of truegreen's own config that neither run a gate nor choose its files.
POLICY_BESIDE_GATES = _under("", "budget change controls guards ledger push rules weakening")
