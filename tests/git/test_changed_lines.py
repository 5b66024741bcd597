import pytest

from truegreen.git.capture import Snapshot


@pytest.mark.parametrize("name", ["a.js", "with space.js", 'quote".js', "é\t.js", "back\\slash.js"])
def test_only_new_and_changed_lines(project, monkeypatch, name):
    moved = "".join(f"line {number}\n" for number in range(20))
    project.commit(
        {name: "a\nb\n-- c\nd\n", "old.js": moved, "gone.js": "x\n", "ends.js": "a\nb\n", "cut.js": "a\nb\n"}
    )
    changes = {name: "a\nB\n++ c\nd\n@@ -1 +9 @@\n", "old.js": None, "new.js": f"{moved}more\n", "gone.js": None}
    project.commit(changes | {"ends.js": b"a\r\nb\r\n", "cut.js": "a\n", "nul.js": b"\0\n"})
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    before, after = (Snapshot(staged=False, revision=revision).tree for revision in ("HEAD~", "HEAD"))
    assert after.changed_lines(before) == {name: {2, 3, 5}, "new.js": {21}, "nul.js": {1}}
