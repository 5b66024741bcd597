from pathlib import Path

import pytest

from tests.support.pages import visit

HOSTILE = "<img src=x onerror=alert(1)></script>"


@pytest.mark.browser
def test_a_failed_run_in_chromium(project):
    test = "import test from 'node:test'; import assert from 'node:assert'; import {{ value }} from './{}.mjs';\n"
    test += "test({!r}, () => assert.equal(value, 1));\n"
    project.configure("""
        [gates.unit]
        runner = "node"
        [gates.lint]
        run = "sleep 0.2"
        inputs = ["lint.txt"]
        [gates.late]
        run = "true"
        needs = ["lint"]
        [rules.no-timers]
        in = ["*.mjs"]
        forbid = { call = ["setInterval"] }
    """)
    files = {"a.mjs": "export { value } from './deep.mjs';", "b.mjs": "export const value = 1;", "lint.txt": ""}
    files |= {"a.test.mjs": test.format("a", HOSTILE), "b.test.mjs": test.format("b", "b")}
    project.commit(files | {"deep.mjs": "export const value = 1;"}).check()
    project.write({"deep.mjs": "export const value = 2;\nexport const later = () => setInterval(later, 9);"})
    run_dir = project.check("--keep-going", expect=1).run_dir
    page = Path(project.truegreen("show", "--html").out.strip())
    assert page.parent == run_dir
    seen = visit(
        project,
        page,
        """
        for (const part of ["h1", "h3", "section > div", "section > pre", ".cards > div", "img"]) {
          seen[part] = await texts(part);
        }
        seen.bars = await texts(".timeline > span:nth-child(3n+1)");
        seen.rows = await texts("#tests tbody tr");
        await page.fill("input[type=search]", "REUSE");
        seen.filtered = await texts("#tests tbody td:nth-child(2)");
        """,
    )
    assert seen["h1"][0].startswith("FAIL in ")
    assert seen["h3"] == ["FAIL gate unit", "FAIL rule no-timers"]
    assert seen["section > div"] == [f"a.test.mjs:2 > {HOSTILE}", "deep.mjs:2"]
    assert "2 == 1" in seen["section > pre"][0]
    assert seen["section > pre"][1].startswith(f"2 | test({HOSTILE!r}")
    assert seen["img"] == []
    assert sorted(seen["bars"]) == ["late", "lint", "rules", "unit"]
    assert "deep.mjs" in seen["rows"][0]
    assert seen["filtered"] == ["b.test.mjs"]
    [saved] = [card for card in seen[".cards > div"] if card.startswith("Time saved")]
    assert float(saved.removeprefix("Time saved").split()[0]) >= 0.2
