"""All that the rest of truegreen needs to know of a test runner, as plain data.

Each runner states its spec in its own folder under `runners`. A spec is part of its gates' keys.
"""

from typing import Literal

from msgspec import Struct

RunnerLanguage = Literal["javascript", "python"]
RuntimeName = Literal["Node", "Python", "Deno"]


class RunnerPackage(Struct, frozen=True, kw_only=True):
    """The npm package or Python distribution that a runner is installed as."""

    name: str
    # The oldest version that our probe works with.
    oldest: str
    # The script in an npm package that starts the runner, for its self-test.
    script: str | None = None
    # The package that compiles for it. Its version decides what a probe sees too.
    compiler: str | None = None


class LateFaults(Struct, frozen=True, kw_only=True):
    """Regular expressions for signs of a fault that a runner blames on no test file.

    A failed or stopped run can hide such a fault. Its passes are then not kept.
    """

    # In the gate's log: one happened, and showed only in the exit status.
    in_log: str | None = None
    # In the gate's settings or configs: any file may cause one when the session ends.
    in_settings: str | None = None
    # All in one module: the files that use this module may cause one when the session ends.
    in_module: tuple[str, ...] = ()


class RunnerSpec(Struct, frozen=True, kw_only=True):
    """Describes one runner. A field has no default unless leaving it out is always safe."""

    # As the config writes it. It is also the program that starts the runner.
    name: str
    # What a message about its self-test calls it.
    title: str
    # The language of the code that it loads by itself.
    language: RunnerLanguage
    runtime: RuntimeName
    # The module that implements `runners.protocol.Adapter`. It is loaded only when needed.
    adapter: str

    # None if the runner comes with its runtime.
    package: RunnerPackage | None
    # What must be on the PATH of a gate that has no `command`.
    programs: tuple[str, ...]
    # What runs all of its tests once, without truegreen.
    plain_command: tuple[str, ...]
    # The module whose `command_in` finds in a tree what starts a gate that has no `command`. None
    # if that is always the same.
    finds_command: str | None
    # Globs of its own configs. A change to one can affect every test in its language.
    config_files: tuple[str, ...]
    # The folders, in `Job.cache`, in which it keeps what it has compiled.
    cache_folders: tuple[str, ...]

    # Who tells what a test file used: our probe in its process, or the runtime, which no probe
    # enters. None if nobody does.
    usage_from: Literal["probe", "runtime"] | None
    # Its files run in one process, unless the gate sets `isolate`.
    shares_process: bool
    # Its files share a process or a server, so one may pass only thanks to another.
    files_interact: bool
    launches_browsers: bool
    late_faults: LateFaults
    # It blames a case for a module that throws while the case imports it.
    blames_case_for_imports: bool
    # It blames a case for the failure of one of its fixtures or hooks.
    blames_case_for_set_up: bool

    # A gate may set `isolate`, to give each file a process of its own.
    can_isolate: bool = False
    # Each run looks for all of the suite's files as a listing does, and tells which it found.
    finds_files_in_run: bool = False
    # How the names of its installed packages begin. Their frames are in every stack.
    stack_packages: tuple[str, ...] = ()
    # The module that keeps it running between runs. See `runners.protocol.StandingRunner`.
    standing: str | None = None
    # It is a harness of truegreen's own, which no config names. Its gates' commands only start a
    # runtime, each file is judged alone, and only a recorded pass shows what code a file uses.
    is_internal: bool = False
