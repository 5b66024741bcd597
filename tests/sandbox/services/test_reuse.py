"""Which tests of a gate with a service run after an edit."""

import os

import pytest

from tests.support.services import free_port, store_files, store_table

ROUTES = 'exports.add = () => "row";\nexports.read = () => "";\n'


def node_test(body):
    head = 'const ask = require("./ask.js"), routes = require("./routes.js"), { ok } = require("node:assert");'
    return f'{head}\nrequire("node:test")("it", async () => {{ {body} }});'


def suite(project, keys="", b='ok((await ask(routes.read())).startsWith("seed"));'):
    port = free_port()
    gate = '[gates.unit]\nrunner = "node"\nservices = ["db"]\nexclusive = true'
    tests = {"a.test.js": node_test("await ask(routes.add());"), "b.test.js": node_test(b)}
    project.configure(f"{store_table(port)}{keys}\n{gate}")
    project.commit({**store_files(port), **tests, "routes.js": ROUTES, "README.md": "One"})
    return project


def started(result):
    return (result.run_dir / "logs/unit.service-db.log").exists()


def test_a_file_that_leans_on_anothers_rows_runs_with_it(project):
    suite(project, b='ok((await ask(routes.read())).includes("row"));').check()
    assert not started(project.write({"README.md": "One and two"}).check())
    project.write({"routes.js": ROUTES.replace('"row"', '"cell"')}).check(expect=1)
    # The other file has a pass on this tree's code, and is needed all the same.
    assert project.write({"routes.js": ROUTES.replace('""', '" "')}).check().files() == {"a.test.js", "b.test.js"}
    project.write({"routes.js": ROUTES, "a.test.js": None}).check(expect=1)


def test_with_no_record_a_named_base_spares_no_file_either(project):
    suite(project).write({"a.test.js": node_test('await ask("other");')})
    assert project.plan("--base", "HEAD").files() == {"a.test.js", "b.test.js"}
    project.git("checkout", ".")
    assert project.write({"README.md": "Two"}).plan("--base", "HEAD").files() == set()


def test_a_file_that_always_runs_takes_the_others_along(project):
    suite(project, '[select]\nalways = ["b.test.js"]').check()
    assert project.plan().reason("a.test.js")["kind"] == "shares-service"


def test_independent_tests_run_apart_but_all_follow_what_the_service_opened(project):
    migration = 'require("./ask.js")(require("./routes.js").schema());'
    routes = ROUTES + 'exports.schema = () => "table";\n'
    suite(project, 'independent_tests = true\nsetup = "node migrate.js"')
    project.commit({"migrate.js": migration.replace("routes", "schema"), "schema.js": routes}).check()
    assert project.write({"routes.js": ROUTES.replace('"row"', '"cell"')}).check().files() == {"a.test.js"}
    assert not started(project.write({"README.md": "One and two"}).check())
    assert project.write({"seeds.txt": "weed"}).check(expect=1).files() == {"a.test.js", "b.test.js"}

    # Tests load this module too, and never call that function.
    project.commit({"seeds.txt": "seed", "migrate.js": migration, "routes.js": routes}).check()
    edited = project.write({"routes.js": routes.replace("table", "chair")})
    assert edited.plan().files() == {"a.test.js", "b.test.js"}


def test_a_service_that_runs_the_trees_code_may_load_more_at_any_time(project):
    late = """
        require("node:net").createServer((client) => client.end(require("./routes.js").read() + "seed")).listen(PORT);
    """
    port = free_port()
    suite(project, b='ok((await ask()) === "seed");')
    config = f'[services.db]\nrun = "node api.js"\nport = {port}\nindependent_tests = true\n'
    project.configure(f'{config}[gates.unit]\nrunner = "node"\nservices = ["db"]')
    project.commit({**store_files(port), "api.js": late.replace("PORT", str(port))}).check()
    project.write({"routes.js": ROUTES.replace('""', '"broken"')}).check(expect=1)


@pytest.mark.parametrize("place", ["on PATH", "in a folder that its script spells"])
def test_an_upgrade_of_its_program_ends_the_pass(project, place):
    program = project.base / "server-17/bin/serve"
    project.write({"../server-17/bin/serve": "#!/bin/sh\nexec sleep 60"})
    script = f"PATH=$PATH:$(echo {project.base}/server-*/bin)\nexec serve"
    if place == "on PATH":
        project.env["PATH"] += f":{program.parent}"
        script = "exec serve"
    service = '[services.db]\nrun = "sh scripts/db.sh"\nready = "true"'
    project.configure(f'{service}\n[gates.a]\nrun = "true"\nservices = ["db"]')
    project.commit({"scripts/db.sh": '. "$(dirname "$0")/inner.sh"', "scripts/inner.sh": script}).check()
    assert project.plan().gate()["action"] == "reuse"
    os.utime(program, (0, 0))
    assert project.plan().gate()["action"] == "run"


def test_a_script_of_the_manifest_counts_although_the_gates_own_tool_ignores_it(project):
    manifest = '{"scripts": {"db": "sleep 60"}}'
    service = """[services.db]\nrun = 'exec $(cut -d \\" -f 6 package.json)'\nready = "true"\n"""
    project.use("vitest4").configure(f'{service}[gates.a]\nrun = ["vitest", "--version"]\nservices = ["db"]')
    project.commit({"package.json": manifest}).check()
    assert project.write({"package.json": manifest.replace("sleep", "sheep")}).plan().gate()["action"] == "run"


def test_a_migration_counts_although_the_listings_start_left_its_bytecode(project):
    port = free_port()
    service = f"""{store_table(port)}independent_tests = true\nsetup = "python3 -c 'import migration'"\n"""
    project.use("pytest").configure(f'{service}[gates.unit]\nrunner = "pytest"\nservices = ["db"]')
    test = "from ask import ask\ndef test_it(): assert 'table' in ask()"
    migration = "import ask\nask.ask('table')"
    project.commit({**store_files(port), "test_a.py": test, "migration.py": migration}).check()
    assert project.write({"migration.py": migration.replace("table", "chair")}).plan().files() == {"test_a.py"}
