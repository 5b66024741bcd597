"""pytest 7 to 9."""

from truegreen.model.runner_spec import LateFaults, RunnerPackage, RunnerSpec

# pytest turns the warnings of garbage into errors only when its session ends.
_STRICT_WARNINGS = r"""filterwarnings\s*=[\s\["']*error|-W[\s,"']*error"""
# That is also when it tears wide fixtures down.
_AT_SESSION_END = (
    r"""\bscope\s*=\s*+(?!["'](?:function|class|module))"""
    r"|pytest_(?:sessionfinish|unconfigure)|add_cleanup|atexit"
)

PYTEST = RunnerSpec(
    name="pytest",
    title="pytest",
    language="python",
    runtime="Python",
    adapter="truegreen.runners.pytest.adapter",
    package=RunnerPackage(name="pytest", oldest="7"),
    programs=("pytest",),
    plain_command=("python3", "-m", "pytest"),
    finds_command="truegreen.runners.pytest.found_command",
    config_files=("**/{,.}pytest.{ini,toml}",),
    cache_folders=(),
    usage_from="probe",
    shares_process=True,
    files_interact=True,
    launches_browsers=False,
    late_faults=LateFaults(in_settings=_STRICT_WARNINGS, in_module=("pytest", _AT_SESSION_END)),
    blames_case_for_imports=False,
    blames_case_for_set_up=False,
    can_isolate=True,
    finds_files_in_run=True,
    stack_packages=("pytest", "pluggy"),
)
