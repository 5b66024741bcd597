"""What a runner knows about a gate's tests, as plain values. Paths start at the tree's root."""

from msgspec import Struct


class Alias(Struct, frozen=True):
    """Rewrites an import specifier that `pattern`, a Python regex, is found in.

    Each target is a template for `re.Match.expand` that gives the whole new specifier. One that
    starts with `/` is a path from the tree's root.
    """

    pattern: str
    targets: tuple[str, ...]


class Resolution(Struct, frozen=True):
    """What the runner adds to its language's own way of resolving imports."""

    aliases: tuple[Alias, ...] = ()
    conditions: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    # Folders that bare names are looked up in: `sys.path`, or jest's `modulePaths`. "" is the root.
    search: tuple[str, ...] = ()
    # Folders whose `__mocks__` may replace packages: jest's `roots`.
    mock_roots: tuple[str, ...] = ()
    # Any `__mocks__` below those does so unasked, and for the imports of installed code too.
    mocks_unasked: bool = False
    # jest 27 enters a package by `main`, whatever its `exports` say.
    reads_exports: bool = True


class Project(Struct, frozen=True):
    """Test files that run under one configuration."""

    name: str
    root: str
    tests: tuple[str, ...]
    # Code that runs with every test: set-up files, global set-up, environments, transforms,
    # plugins.
    setup: tuple[str, ...] = ()
    resolution: Resolution = Resolution()
    # The runner checks types (deno, ts-jest), so type-only imports count.
    checks_types: bool = False
    # Why no graph can tell what these tests load, if that is so: any change then reaches them all.
    opaque: str | None = None
    # The tests drive a browser, whose pages may be made of any file.
    browses: bool = False
    # A plugin that we do not know compiles its modules, and may act on a comment or on a function
    # that never runs.
    has_unknown_compiler: bool = False
    # Node starts the tests, so `Deno` and `Bun` do not exist for them.
    runs_in_node: bool = False
    # Nothing serves or reads a picture, a page or data for the tests, but code in the graph.
    ignores_assets: bool = False
    # Its compiler removes an import whose names are used only as types, unless a tsconfig says no.
    drops_type_imports: bool = False
    # Modules that the runner imports in every run while it looks for tests, such as packages.
    imported: tuple[str, ...] = ()
    # As `opaque`, for what a record does show. So it counts only for a test that has no pass.
    opening: str | None = None

    @property
    def beyond_graph(self) -> str | None:
        """Why these tests may use any file, as far as the graph can tell."""
        return self.opaque or self.opening


class Suite(Struct, frozen=True):
    """The tests of one gate, as its runner lists them."""

    projects: tuple[Project, ...]
    # The config files that the runner loaded, with what they import.
    configs: tuple[str, ...] = ()
    # Which files are tests depends on their text, so this answer holds for one tree only.
    by_content: bool = False
    # A run of all the tests fails if their coverage is below the runner's own threshold.
    has_threshold: bool = False

    @property
    def test_files(self) -> list["TestFile"]:
        """The tests of all its projects, in the runner's own order."""
        tests: list[TestFile] = []
        for project in self.projects:
            tests.extend(TestFile(file, project.name) for file in project.tests)
        return tests


class Listing(Struct, frozen=True):
    """A runner's answer, and what it holds for."""

    suite: Suite
    # The blobs of the configs and all that they import, or nothing if they read other files too.
    depends: dict[str, str] | None
    tree: str
    # The runner gave it for an earlier tree. For this one, a run has found the same files.
    is_carried_over: bool = False


class TestFile(Struct, frozen=True, order=True):
    """With its gate, the identity of a test."""

    file: str
    project: str = ""
