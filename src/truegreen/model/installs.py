"""The files that say what should be installed. Each lockfile has the command that installs it."""

JS_LOCKFILES = {
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
}
PYTHON_LOCKFILES = {"uv.lock": "uv sync", "poetry.lock": "poetry install", "pdm.lock": "pdm sync"}
REQUIREMENTS = "requirements.txt"
NODE_VERSIONS = (".nvmrc", ".node-version")
PYTHON_VERSIONS = (".python-version",)
NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".cu", ".f90", ".pyx", ".rs")


def python_project_of(path: str) -> str | None:
    """The project's folder, if the path is its `pyproject.toml` or a requirements file."""
    folder, _, name = path.rpartition("/")
    above, _, folder_name = folder.rpartition("/")
    if name.endswith((".txt", ".in")) and folder_name == "requirements":
        return above
    is_requirements = name.endswith((".txt", ".in")) and "requirements" in name
    if is_requirements or name == "pyproject.toml":
        return folder
    return None
