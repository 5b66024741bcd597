"""What import-linter and our own rules cannot say of the source."""

import ast
import re

from tests.support.manual import ROOT, blocks
from truegreen.runners.registry import RUNNERS

SOURCE = ROOT / "src/truegreen"


def name_comparisons(code):
    """The comparisons and lookups that ask for a runner's name."""
    found = []
    for node in ast.walk(ast.parse(code)):
        operands = {
            ast.Compare: lambda node: [node.left, *node.comparators],
            ast.Subscript: lambda node: [node.slice],
            ast.Match: lambda node: [node.subject],
        }.get(type(node), lambda node: [])(node)
        if any(re.search(r"(runner|spec)\.(name|title|adapter)$", ast.unparse(one)) for one in operands):
            found.append(node.lineno)
    return found


def test_nothing_outside_runners_compares_a_runners_name():
    assert name_comparisons('if gate.runner.name == "node": pass\nx = TABLE[spec.name]\ny = runner.name') == [1, 2]
    outside = [path for path in SOURCE.rglob("*.py") if not path.is_relative_to(SOURCE / "runners")]
    assert len(outside) > 300
    assert {path.name: lines for path in outside if (lines := name_comparisons(path.read_bytes()))} == {}


def test_each_runner_has_a_folder_that_import_linter_protects():
    contracts = (ROOT / "pyproject.toml").read_text()
    assert [name for name in RUNNERS if f'"truegreen.runners.{name}"' not in contracts] == []


def test_a_commit_loads_no_feature_that_its_config_lacks(project):
    project.configure('gates.a.run = "true"').commit({"a.txt": "a"})
    loaded = project.truegreen("hook", "run", "pre-commit", PYTHONPROFILEIMPORTTIME="1").err
    assert "truegreen.check.pipeline" in loaded
    assert set(re.findall(r"truegreen\.features\.(\w+)", loaded)) <= {"registry", "sections", "weakening"}
    assert re.findall(r"\| +(click|rich|tree_sitter|numpy|jinja2|packaging|truegreen\.graph)$", loaded, re.M) == []


def test_the_values_of_the_flow_are_frozen():
    [flow] = blocks(ROOT / "docs/architecture.md")
    names = re.findall(r"\b[A-Z]\w+", flow.text)
    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    assert len(names) > 5
    assert [name for name in names if not re.search(rf"^class {name}\(\w+, frozen=True", source, re.M)] == []


def test_the_architecture_names_only_files_that_exist():
    named = re.findall(r"`((?:\w+/)+\w+\.py|(?:\w+/){2,})`", (ROOT / "docs/architecture.md").read_text())
    folders = (SOURCE, SOURCE / "runners")
    missing = [name for name in named if "NAME" not in name and not any((one / name).exists() for one in folders)]
    assert len(named) > 15
    assert missing == []
