"""Cycles, layers, baselines, and what keeps a rule from excusing too much."""

import random

import pytest

from truegreen.model.verdict import Refusal

CYCLES = '[rules.r]\nin = "**/*.{ts,py}"\nforbid = { cycle = true }\n'
DB = {"db.ts": "export async function connect() {}"}


def said(judge, config, files):
    [entry] = judge(config, files)
    assert entry.diagnostics == []
    return [f"{finding.path}: {finding.message}" for finding in entry.findings]


@pytest.mark.parametrize("seed", range(8))
def test_an_import_is_found_if_and_only_if_it_leads_back(judge, seed):
    chance = random.Random(seed)
    imports = {file: set(chance.sample(range(9), chance.randrange(3))) - {file} for file in range(9)}

    def reached(start):
        found = [start]
        for file in found:
            found.extend(imports[file].difference(found))
        return found

    files = {f"m{file}.ts": "".join(f"import './m{other}'\n" for other in others) for file, others in imports.items()}
    [entry] = judge(CYCLES, files)
    chains = [[int(path[1]) for path in finding.chain] for finding in entry.findings]
    expected = [[file, other] for file in imports for other in sorted(imports[file]) if file in reached(other)]
    assert sorted(chain[:2] for chain in chains) == expected
    for chain in chains:
        assert chain[0] == chain[-1] and all(chain[at + 1] in imports[chain[at]] for at in range(len(chain) - 1))


def test_what_loads_nothing_makes_no_cycle(judge):
    files = {
        "a.ts": "import { b } from './b'; export interface A {}; b()",
        "b.ts": "import { A } from './a'; export const b = (it?: A) => it",
        "shop/__init__.py": "from shop import cart",
        "shop/cart.py": "from shop.price import total",
        "shop/price.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import shop.cart",
    }
    assert said(judge, CYCLES, files) == []
    assert len(said(judge, CYCLES, files | {"shop/price.py": "def total():\n    import shop.cart"})) == 2


def test_layers(judge):
    config = '[rules.r]\nlayers = ["app", ["app.mail", "app.jobs"], "app.core"]'
    files = {f"app/{name}.py": "" for name in ("__init__", "mail", "jobs", "core")}
    files |= {"app/views.py": "import app.mail, app.core", "tools.py": "import app.mail"}
    assert said(judge, config, files) == []
    assert said(judge, config, files | {"app/jobs.py": "import app.mail", "app/core.py": "import tools"}) == [
        "app/core.py: imports tools.py, which leads into app.mail, above app.core",
        "app/jobs.py: imports app/mail.py, which is in app.mail, beside app.jobs",
    ]
    assert judge(config.replace("core", "gone"), files)[0].status == "incomplete"


def test_a_baseline_accepts_what_was_there_and_no_more(project):
    files = {"a.ts": "import './b'", "b.ts": "import './a'", "c.ts": ""}
    project.configure(CYCLES + 'baseline = "known.txt"\n').commit(files)
    lines = project.truegreen("rules", "r", "--baseline").out
    project.commit({"known.txt": "\ufeff# Why\r\n" + lines.replace("\n", "\r\n"), "a.ts": "\n\nimport './b'"}).check()

    worse = {"a.ts": "import './b'; import './c'", "c.ts": "import './a'"}
    assert len(project.write(worse).check(expect=1).json["rules"][0]["findings"]) == 2
    project.write({"known.txt": project.truegreen("rules", "r", "--baseline").out})
    assert [loss["path"] for loss in project.check().json["weakened"]] == ["known.txt"]
    assert "known.txt:2: this is no longer found" in project.write(files).truegreen("rules").out


def test_an_exemption_from_one_clause_excuses_no_other(judge):
    config = """
        [rules.r]
        from = "job.ts"
        require = { call = "db.ts#connect", awaited = true, exits_on_failure = true }
        except = { "job.ts" = { clause = "exits_on_failure", why = "It retries by itself." } }
    """

    def of(code):
        return said(judge, config, DB | {"job.ts": f"import {{ connect }} from './db'\n{code}"})

    unused = "truegreen.toml: the exemption for 'job.ts' from `exits_on_failure` is unused: remove it"
    assert of("try { await connect() } catch {}") == []
    assert of("")[0] == "job.ts: never calls db.ts#connect"
    assert of("connect().catch(log)")[0] == "job.ts: calls db.ts#connect, but does not await it"
    assert of("await connect()") == [unused]
    with pytest.raises(Refusal, match="no key of this rule"):
        judge(config.replace('clause = "exits_on_failure"', 'clause = "inside"'), DB)


@pytest.mark.parametrize(
    ("value", "step", "status"),
    [
        ("['b', 'a']", "", "pass"),
        ("['a', 'b', 'a']", "", "fail"),
        ("['a', 'b', 'a']", ".@unique", "pass"),
        ("[...new Set(['a', 'b', 'a'])]", "", "pass"),
        ("wrap(0, ['a', 'b'])", "(1)", "pass"),
        ("bind(0, ['a', 'b'])", "(1)", "pass"),
        ("make(0, ['a', 'b'])", "(1)", "pass"),
        ("make(0, ['a', 'b'])", ".names", "pass"),
        ("shared(0, ['a', 'b'])", "(1)", "incomplete"),
    ],
)
def test_duplicates_and_arguments(judge, value, step, status):
    code = f"""
        const ALL = {{}}, shared = () => ALL, make = (shape, names) => ({{ names }}), bind = () => () => 1;
        function wrap(shape, names) {{ return new Proxy({{}}, {{}}) }}
        export const IDS = {value};
    """
    assert judge(f'[rules.r]\nvalues = "a.ts#IDS{step}"\nequals = ["a", "b"]', {"a.ts": code})[0].status == status


def test_for_takes_tables(judge):
    config = '[rules.r]\nfor = [{ a = "A", b = "x" }, { a = "B", b = "y" }]\nvalues = "a.{ts,js}#{a}"\nequals = ["{b}"]'
    assert judge(config, {"a.ts": "const A = 'x', B = 'y'"})[0].status == "pass"
    assert judge(config, {"a.ts": "const A = 'y', B = 'x'"})[0].status == "fail"
    for old, new, cause in [('["{b}"]', '["x"]', "holds {b}"), (', b = "y"', "", "differ in their keys")]:
        with pytest.raises(Refusal, match=cause):
            judge(config.replace(old, new), {})


@pytest.mark.parametrize(("exported", "status"), [("North", "pass"), ("{ Db }", "incomplete")])
def test_a_class_in_a_table_is_no_module(judge, exported, status):
    files = {
        "db.ts": "export class Db { static table() {} static drop() {} }",
        "north.ts": f"import {{ Db }} from './db'; class North {{ db = Db }}\nexport default {exported}",
        "all.ts": "import North from './north'; export const shops = { north: North }",
    }
    assert judge('[rules.r]\nin = "all.ts"\nforbid = { call = "db.ts#Db.drop" }', files)[0].status == status
