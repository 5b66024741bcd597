"""Most users of the engine `landlock` are not root."""

import pytest

pytestmark = pytest.mark.root


def test_an_unprivileged_gate_changes_its_own_packages_and_not_the_users(machine):
    project = machine.project("landlock").write({".gitignore": "node_modules", "node_modules/dep/file": "lent"})
    script = f"cat node_modules/dep/file && echo x > node_modules/dep/file && ! cat {project.root}/.gitignore"
    project.commit()
    results = [project.truegreen("run", "--", "sh", "-c", script) for _ in range(2)]
    assert [(result.code, result.out) for result in results] == [(0, "lent")] * 2
