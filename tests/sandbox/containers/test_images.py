"""When an image is built and set up, and what a change to either reruns."""

import os
import shutil

import pytest

from tests.support.project import Project
from truegreen.sandbox.containers.dockerfile import sources

pytestmark = pytest.mark.root

BUILT = {
    ".gitignore": "node_modules\n",
    "box/Dockerfile": "\ufeffFROM localhost/busybox\r\nCOPY tools /tools\r\nENV PATH=/tools:/bin FLAVOUR=plain\r\n",
    "box/.dockerignore": "**/*.md\n",
    "box/tools/lint": "#!/bin/sh\ntest $FLAVOUR = plain && test ! -e /tools/notes.md\n",
    "box/tools/notes.md": "",
    "box/other": "",
    "a.txt": "",
    "truegreen.toml": """
        [sandbox]
        dockerfile = "box/Dockerfile"
        [gates.lint]
        run = ["lint"]
        inputs = ["*.txt"]
        [gates.each]
        each = ["*.txt"]
        run = ["lint", "{file}"]
    """,
}


def logs(result, step):
    return list(result.run_dir.glob(f"engine/{step}-*.log"))


def actions(result):
    return {gate["action"] for gate in result.json["gates"]}


def keys(project):
    return [gate["key"] for gate in project.plan().json["gates"]]


def test_an_image_is_built_only_when_what_it_is_made_of_changes(guest):
    planned = keys(guest.commit(BUILT))
    first = guest.check()
    assert "COPY tools" in logs(first, "build")[0].read_text()
    assert [gate["key"] for gate in first.json["gates"]] == planned
    assert not logs(guest.write({"box/other": "1", "box/tools/notes.md": "1"}).check("--all"), "build")
    assert keys(guest) == planned

    guest.commit().write({"box/tools/lint": "#!/bin/sh\nexit 1\n"})
    changed = guest.check("--base", "HEAD", "--keep-going", expect=1)
    assert logs(changed, "build") and {gate["status"] for gate in changed.json["gates"]} == {"fail"}
    guest.git("checkout", ".")
    guest.write({"box/Dockerfile": BUILT["box/Dockerfile"].replace("plain", "odd")})
    assert actions(guest.plan("--base", "HEAD")) == {"run"}

    built = len(guest.engine("images", "--quiet", "localhost/truegreen").split())
    guest.truegreen("gc")
    assert len(guest.engine("images", "--quiet", "localhost/truegreen").split()) == built
    for record in (guest.base / "state/cache/images").iterdir():
        os.utime(record, (0, 0))
    guest.truegreen("gc", "--all")
    assert len(guest.engine("images", "--quiet", "localhost/truegreen").split()) == built - 2
    assert not list(guest.base.glob("state/cache/pools/*/*"))


def test_planning_builds_nothing_and_keys_hold_nothing_of_the_machine(podman):
    podman.commit(BUILT | {"box/tools/unbuilt": "", "package.json": "{}"})
    podman.configure(BUILT["truegreen.toml"].replace("[sandbox]", '[sandbox]\nsetup = "false"')).commit()
    images, here = podman.engine("images", "--quiet"), keys(podman)
    elsewhere = podman.machine.project("podman")
    shutil.copytree(podman.root, elsewhere.root, dirs_exist_ok=True)
    elsewhere.write({"node_modules/dep/index.js": ""}).env |= {"TZ": "Asia/Tokyo", "PATH": "/usr/bin:/bin"}
    assert keys(elsewhere) == here and podman.engine("images", "--quiet") == images


def test_a_name_that_comes_to_mean_another_image_reruns(podman):
    podman.configure('sandbox.image = "localhost/moving"\n[gates.a]\nrun = "test ! -e /changed"').commit()
    podman.engine("tag", "localhost/busybox", "localhost/moving")
    podman.check()
    podman.write({"../Dockerfile": "FROM localhost/busybox\nCOPY Dockerfile /changed\n"})
    podman.engine("build", "--tag=localhost/moving", str(podman.base))
    podman.check(expect=1)


def test_the_setup_runs_once_for_all_gates_and_again_for_a_manifest(guest):
    setup = """
        mkdir -p node_modules/.bin $npm_config_cache && cp package.json node_modules/copied
        echo x >> $npm_config_cache/runs && cp $npm_config_cache/runs node_modules
        ln -s ../packages/lib node_modules/lib && ln -s $PWD/packages/lib/* node_modules/.bin
    """
    check = "cmp package.json node_modules/copied && tool && test ! -e node_modules/host && rm node_modules/copied"
    guest.configure(f"""
        [sandbox]
        image = "localhost/busybox"
        setup = "sh install.sh"
        [gates.a]
        run = "{check}"
        [gates.b]
        run = "{check} && node_modules/lib/tool"
    """)
    files = {"install.sh": setup, "package.json": "{}", "packages/lib/tool": "#!/bin/sh\n"}
    guest.commit(files | {".gitignore": "node_modules\n", "node_modules/host": ""})
    assert len(logs(guest.check(), "setup")) == 1
    assert not logs(guest.write({"other": ""}).check(), "setup")
    assert not logs(guest.write({"packages/lib/tool": "#!/bin/sh\nexit 1"}).check(expect=1), "setup")
    assert logs(guest.write(files | {"package.json": "{ }"}).check(), "setup")
    assert guest.truegreen("run", "--", "cat", "node_modules/runs").out == "x\nx\n"
    refused = guest.write({"install.sh": "echo no registry; exit 4"}).check(expect=2)
    assert refused.ids == {"setup-failed"} and "status 4" in refused.err and "no registry" in refused.err


DEVCONTAINER = """\ufeff{
  // The editor's.
  "build": { "dockerfile": "Dockerfile", "context": "..", "args": { "WORD": "agreed" }, "target": "dev" },
  "runArgs": ["--init", "-m", "96m", "--pids-limit=40"],
}"""


def test_a_devcontainer_supplies_the_image_and_the_caps(machine):
    guest = machine.project("docker", "busybox")
    dockerfile = "FROM localhost/busybox AS dev\nARG WORD\nENV WORD=$WORD\nCOPY note /\nFROM dev\nENV WORD=later\n"
    guest.commit(
        {".devcontainer/devcontainer.json": DEVCONTAINER, ".devcontainer/Dockerfile": dockerfile, "note": "hi "}
    )
    script = "cat /note; echo $WORD; dd if=/dev/zero of=/dev/null count=1 bs=200M"
    result = guest.configure('sandbox.memory = "96MiB"').truegreen("run", "--", "sh", "-c", script)
    assert result.out == "hi agreed\n" and "memory-kill" in result.err


@pytest.mark.parametrize(
    ("settings", "file", "said"),
    [
        ('memory = "1GiB"\npids = 41', DEVCONTAINER, "sandbox.memory is 1GiB, but this file says 96MiB"),
        ('image = "other"', DEVCONTAINER, "sandbox.image is other, but this file says .devcontainer/Dockerfile"),
        ("", DEVCONTAINER, "dockerfile-missing"),
        ("", '{"image": "a", "features": {"node": {}}}', "`features`"),
        ("", '{"image": "${localEnv:IMAGE}"}', "variable"),
        ("", '{"image": "--privileged"}', "devcontainer-invalid"),
        ("", '{"build": {"dockerfile": "../../Dockerfile"}}', "outside the tree"),
        ("", '{"image": "a", "runArgs": ["--cpus", "many"]}', "devcontainer-invalid"),
        ("", "{", "devcontainer-invalid"),
        ("devcontainer = false", DEVCONTAINER, "image-unnamed"),
        ('image = "a"\ndockerfile = "b"\nmemory = "lots"', "{}", "'lots' is not a size"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, settings, file, said):
    project = Project(tmp_path).configure(f'[sandbox]\nengine = "podman"\n{settings}\n[gates.a]\nrun = "true"')
    assert said in project.write({".devcontainer/devcontainer.json": file}).check(expect=2).err


def test_a_devcontainer_alone_leaves_gates_on_the_host(project):
    project.configure('[gates.a]\nrun = "true"').write({".devcontainer.json": '{"image": "a"}'})
    assert project.plan().gate()["engine"] == "bubblewrap"


def test_what_a_dockerfile_takes_from_its_context():
    dockerfile = rb"""
        FROM base AS first
        # COPY commented /
        copy --chown=1:1 ./a b/*.json \
            # between
            /c/ /dest/
        ADD ["with space", "/dest"]
        ADD https://example.invalid/x /dest
        COPY --from=first /built /dest
        RUN --mount=type=cache,target=/x --mount=type=bind,source=bound,target=/y true
        RUN --mount=from=first,target=/z echo --mount=type=bind
    """
    assert sources(dockerfile) == ["a", "b/*.json", "bound", "c", "with space"]
    assert sources(b"COPY $WHAT /") == sources(b"COPY . /") == sources(b"RUN --mount=target=/x true") == [""]
