"""What a Python test learns of the tree without opening a file or calling a function in its own process."""

import pytest

from scripts.toolchain import newest_python_venv, python_312_venv, toolchain
from tests.runners.gates import runner_gate
from tests.runners.pytest.test_usage import write
from tests.runners.sights import Sight, check_all

VENVS = {
    "3.9": lambda: toolchain().oldest_python_venv,
    "3.12": python_312_venv,
    "3.13": lambda: toolchain().new_python_venv,
    "3.15": newest_python_venv,
}
FILES = {
    "sent.py": "def outer():\n    def inner(): return 'alpha'\n    return inner\ndef idle(): return 'beta'",
    "logs.py": "import logging\ndef f(): logging.warning('alpha')",
    "chatty.py": "import logging\ndef f(): logging.warning('alpha')",
    "cautions.py": "import warnings\n\n\ndef f(): warnings.warn('alpha')",
    "sized/a.txt": "a",
    "walked/a.txt": "a",
    "cert.pem": "",
    "plain.py": "",
    "by_name.py": "LEVEL = 'INFO'",
    "in_config.py": "",
    "plugged.py": "def main(): pass",
    "app.ini": "entry = in_config:main",
    "broken.py": "def f(:",
}
SIGHTS = {
    "test_a_by_value.py": Sight(
        "import marshal, sent; marshal.dumps(sent.outer().__code__)", ran={"sent.py": "alpha"}, unused="sized"
    ),
    "test_b_sizes.py": Sight(
        "list(os.walk('walked')); assert [entry.stat().st_size for entry in os.scandir('sized')] == [1]",
        read="sized/a.txt",
        unused="walked/a.txt",
    ),
    "test_c_logs.py": Sight("import chatty; chatty.f()", ran={"chatty.py": "alpha"}),
    "test_d_logged_line.py": Sight("import logs; logs.f(); expected = 'logs.py:2 alpha'", read="logs.py"),
    "test_e_warned_line.py": Sight(
        "import cautions\nwith pytest.warns(UserWarning) as caught: cautions.f()\nassert caught[0].lineno == 4",
        read="cautions.py",
    ),
    "test_f_certificate.py": Sight(
        "import ssl\nwith pytest.raises(ssl.SSLError): ssl.create_default_context(cafile='cert.pem')", read="cert.pem"
    ),
    "test_g_unknown_event.py": Sight("sys.audit('novel.read', 'data/c.txt')", read="data/c.txt"),
    "test_h_names.py": Sight(
        """
        import importlib.metadata, logging.config, by_name, in_config, plain, plugged
        assert logging.config.BaseConfigurator({}).convert("ext://by_name.LEVEL")
        importlib.metadata.EntryPoint("a", "plugged:main", "b").load()
        Path("app.ini").read_text()
        with pytest.raises(SyntaxError):
            import broken
        """
    ),
}
SUBINTERPRETER = """
try:
    import _interpreters as interpreters
except ImportError:
    import _xxsubinterpreters as interpreters
interpreters.destroy(interpreters.create())
"""


@pytest.mark.parametrize("version", VENVS)
def test_each_indirect_use_is_seen(tmp_path, subtests, version):
    sights = SIGHTS | {"test_i_subinterpreter.py": Sight(SUBINTERPRETER, opaque="a subinterpreter")}
    job = write(tmp_path, sights, VENVS[version](), more=FILES)
    run = job.execute(*sights)
    check_all(subtests, job, run, sights, functions=version != "3.9")
    usage = run.usage("test_h_names.py")
    assert usage.exposed == ("by_name.py", "in_config.py", "plugged.py")
    assert (usage.loaders_of("plain.py"), usage.loaders_of("broken.py")) == ((usage.loader,), ())


def test_a_database_that_a_statement_attaches_makes_a_file_opaque(tmp_path):
    sight = Sight("statement = \"ATTACH DATABASE 'shop.db' AS shop\"", opaque="SQLite may attach a database")
    job = write(tmp_path, {"test_a.py": sight}, toolchain().new_python_venv)
    sight.check(job, job.execute("test_a.py"), "test_a.py")


def test_a_child_with_other_options_is_another_loader(tmp_path):
    sights = {"test_a.py": Sight("import lib; subprocess.run([sys.executable, '-O', 'child.py'], check=True)")}
    usage = write(tmp_path, sights, toolchain().new_python_venv).execute(*sights).usage("test_a.py")
    [of_child] = usage.loaders_of("child.py")
    [of_pytest] = usage.loaders_of("test_a.py")
    assert usage.loaders_of("lib.py") == tuple(sorted([of_child, of_pytest]))


@pytest.mark.parametrize("start", ["pytest.main(sys.argv[1:])", "subprocess.call(['pytest', *sys.argv[1:]])"])
def test_what_a_launcher_reads_counts_for_every_file(tmp_path, start):
    launcher = f"import subprocess, sys, pytest\nopen('data/a.txt').close()\nsys.exit({start})"
    sight = Sight("pass", read="data/a.txt", ran={"launch.py": None})
    job = write(tmp_path, {"test_a.py": sight}, toolchain().new_python_venv, more={"launch.py": launcher})
    job.gate = runner_gate("pytest", command=("python", "launch.py"), set_env=job.gate.set_env)
    sight.check(job, job.execute("test_a.py"), "test_a.py")
