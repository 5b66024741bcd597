"""Runners, their records and the other kinds of check, under rootless Podman."""

import shutil

from tests.support.web import EXAMPLE

MATH = "export function add(a, b) {\n  return a + b;\n}\nexport function half(a) {\n  return a < 0 ? 0 : a / 2;\n}\n"


def test_javascript_is_recorded_covered_and_controlled_in_an_image_with_no_python(machine):
    guest = machine.project("podman", "node").configure("""
        [sandbox]
        image = "localhost/node"
        setup = "cp -a /opt/packages node_modules"
        [gates.unit]
        runner = "vitest"
        tests = ["unit/**"]
        [gates.plain]
        runner = "node"
        tests = ["plain/**"]
        [coverage]
        sources = ["math.js"]
    """)
    case = "import {{ test }} from '{}'; import {{ {} }} from '../math.js';\ntest('t', () => {{ if ({}) throw 1; }});"
    guest.commit(
        {
            "package.json": '{"type": "module"}',
            "math.js": MATH,
            "unit/add.test.js": case.format("vitest", "add", "add(1, 2) !== 3"),
            "unit/half.test.js": case.format("vitest", "half", "half(4) !== 2"),
            "plain/add.test.js": case.format("node:test", "add", "add(1, 2) !== 3"),
        }
    )
    assert guest.check().files(gate="unit") == {"unit/add.test.js", "unit/half.test.js"}
    broken = guest.write({"math.js": MATH.replace("/ 2", "/ 3")}).check("--keep-going", expect=1)
    assert (broken.files(gate="unit"), broken.files(gate="plain")) == ({"unit/half.test.js"}, set())
    covered = guest.write({"math.js": MATH}).truegreen("coverage", "--report-only", "--format", "json")
    assert covered.code == 0, covered.text
    assert covered.json["branches"] == {"proven": 1, "unprovable": 0, "total": 2}


def test_pytest_runs_the_snapshot_through_an_editable_install(machine):
    guest = machine.project("podman", "python")
    test = "from shop import {0}\n\ndef test_it():\n    assert {0}() == 1\n"
    shop = "def one():\n    return 1\n\ndef other():\n    return 1\n"
    guest.commit(
        {"pyproject.toml": "", "src/shop.py": shop, **{f"test_{n}.py": test.format(n) for n in ("one", "other")}}
    )
    sites = [
        "python3 -m venv --without-pip .venv && site=$(echo .venv/lib/python3.*/site-packages)",
        "site=$(python3 -m site --user-site); mkdir -p $site",
    ]
    for site in sites:
        setup = f"{site} && cp -r /opt/packages/* $site && echo $PWD/src > $site/shop.pth"
        guest.configure(f'[sandbox]\nimage = "localhost/python"\nsetup = "{setup}"\n[gates.unit]\nrunner = "pytest"')
        assert guest.write({"src/shop.py": shop}).check().files() == {"test_one.py", "test_other.py"}
        broken = guest.write({"src/shop.py": shop[:-2] + "2\n"}).check(expect=1)
        assert broken.files() == {"test_other.py"}


def web_app(machine, engine):
    guest = machine.project(engine, "browser")
    shutil.copytree(EXAMPLE, guest.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    settings = '[sandbox]\nimage = "localhost/browser"\nsetup = "cp -a /opt/packages node_modules"'
    return guest.configure((EXAMPLE / "truegreen.toml").read_text().replace("[sandbox]", settings))


def test_the_example_web_app_under_rootless_podman(machine):
    guest = web_app(machine, "podman").commit()
    result = guest.check()
    assert {gate["engine"] for gate in result.json["gates"]} == {"podman"}
    assert result.ids == set() and guest.containers() == []
