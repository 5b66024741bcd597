"""A gate with a cheap fixer, and texts for it."""

CONFIG = """
hooks.fix = true

[gates.style]
each = ["**/*.txt"]
self_contained = true
run = ["sh", "-c", '! grep ugly "$@"', "sh", "{files}"]
fix = ["sed", "-i", "s/ugly/neat/", "{files}"]
"""


def text(**lines):
    """Twelve lines, of which `l3="word"` replaces the third."""
    return "".join(f"{lines.get(f'l{number}', f'line {number}')}\n" for number in range(1, 13))


TEXT = text()


def staged(project, path, revision=""):
    return project.run("git", "cat-file", "blob", f"{revision}:./{path}").out


def on_disk(project, path):
    return (project.root / path).read_bytes().decode()


def edited_state(project):
    """Every byte but for git's objects, to which even a fix that is given up may have added."""
    return {path: content for path, content in project.state().items() if "objects" not in path.parts}
