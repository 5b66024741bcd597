import pytest

from truegreen.project.listed_packages import changed_packages

PNPM = """\
lockfileVersion: '9.0'

importers:

  .:
    dependencies:
      '@a/kit':
        specifier: ^1
        version: KIT

packages:

  '@a/kit@KIT':
    resolution: {integrity: sha512-KIT}

  idle@1.0.0:
    resolution: {integrity: sha512-x}

snapshots:

  '@a/kit@KIT': {}

  idle@1.0.0:
    dependencies:
      part: PART
"""
YARN = """\
# yarn lockfile v1

"@a/kit@^1", "@a/kit@^1.1":
  version "KIT"

idle@^1:
  version "1.0.0"
  dependencies:
    part "PART"
"""
BUN = """{
  "workspaces": {"": {"name": "app", "dependencies": {"idle": "^1"},},},
  "packages": {"idle": ["idle@1.0.0", "", {"dependencies": {"part": "PART"}}], "idle/@a/kit": ["@a/kit@KIT"],},
}"""
NPM = """{"version": "KIT", "packages": {
  "": {"version": "KIT"},
  "node_modules/idle": {"version": "1.0.0", "dependencies": {"part": "PART"}},
  "node_modules/idle/node_modules/@a/kit": {"version": "KIT"}
}}"""
OLD_NPM = """{"version": "KIT", "lockfileVersion": 1, "dependencies": {
  "idle": {"version": "1.0.0", "requires": {"part": "PART"}, "dependencies": {"@a/kit": {"version": "KIT"}}}
}}"""
POETRY = """\
[[package]]
name = "My-Kit"
version = "KIT"

[[package]]
name = "idle"
version = "1.0.0"

[metadata]
content-hash = "KIT"
"""


def edited(path, text, word):
    return changed_packages(path, text.replace(word, "1.1.0"), text.replace(word, "1.2.0"))


@pytest.mark.parametrize(
    ("path", "text"),
    {
        "pnpm-lock.yaml": PNPM,
        "yarn.lock": YARN,
        "bun.lock": BUN,
        "a/package-lock.json": NPM,
        "package-lock.json": OLD_NPM,
    }.items(),
)
def test_a_change_is_filed_under_the_package_whose_entry_holds_it(path, text):
    assert edited(path, text, "KIT") == {"@a/kit"}
    assert edited(path, text, "PART") == {"idle"}
    assert "*" in changed_packages(path, text, f"<<<<<<< HEAD\n{text}")


@pytest.mark.parametrize(
    ("path", "text"),
    {
        "poetry.lock": POETRY,
        "requirements-dev.txt": "# KIT\nidle==1\nMy.Kit[more]==1 \\\n  --hash=sha256:KIT\n",
        "pyproject.toml": '[project]\nversion = "KIT"\ndependencies = ["idle", "my-kit>=KIT"]',
    }.items(),
)
def test_a_distribution_has_one_spelling(path, text):
    assert edited(path, text, "KIT") == {"my_kit", "my_kit.dist-info"}


def test_the_projects_own_entry_says_nothing_of_its_modules():
    text = '[[package]]\nname = "app"\nversion = "KIT"\nsource = { editable = "." }\n'
    assert edited("uv.lock", text, "KIT") == {"app.dist-info"}


@pytest.mark.parametrize(
    ("path", "text"),
    {
        "Pipfile.lock": '{"default": {"kit": "KIT"}}',
        "package-lock.json": '{"dependencies": {"kit": {"version": "KIT"}}}',
        "pnpm-lock.yaml": "settings:\n  autoInstallPeers: KIT\n",
        "requirements.txt": "--index-url https://example.invalid/KIT\n",
    }.items(),
)
def test_what_is_no_one_packages_counts_for_all(path, text):
    assert edited(path, text, "KIT") == {"*"}
