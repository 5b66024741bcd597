"""What a `devcontainer.json` says of the image and its caps."""

import posixpath
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from truegreen.config.caps import Caps, Cpus, Pids, parse_size
from truegreen.config.containers import is_image_name
from truegreen.git.tree import Tree
from truegreen.model.paths import parent
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.dockerfile import Build

USUAL_PATHS = (".devcontainer/devcontainer.json", ".devcontainer.json")
_WAY_OUT = "Or put devcontainer = false under [sandbox], and name the gates' image there."


class _Build(Struct):
    dockerfile: str | None = None
    context: str | None = None
    args: dict[str, str] = {}
    target: str | None = None
    options: list[str] = []


class _File(Struct, rename="camel"):
    image: str | None = None
    build: _Build = msgspec.field(default_factory=_Build)
    docker_file: str | None = None
    context: str = "."
    run_args: list[str] = []
    features: dict[str, object] = {}
    docker_compose_file: object = None


class Devcontainer(Struct, frozen=True):
    source: str | Build
    caps: Caps
    build_memory: int | None


def read_devcontainer(tree: Tree, path: str) -> Devcontainer:
    """Refuses one whose image we would not make as the editor does."""
    from truegreen.syntax.jsonc import parse_jsonc

    try:
        if not tree.find(path):
            raise ValueError("the tree has no such file")
        file = msgspec.convert(parse_jsonc(tree.read(path)), _File)
        options = dict(_options(file.run_args))
        pids, cpus = (options.get(name, "0") for name in ("--pids-limit", "--cpus"))
        caps = Caps(
            _memory(options),
            None if pids in ("0", "-1") else msgspec.convert(pids, Pids, strict=False),
            None if cpus == "0" else msgspec.convert(cpus, Cpus, strict=False),
        )
        return Devcontainer(
            _source(file, parent(path)), caps, _memory(dict(_options(file.build.options)))
        )
    except ValueError as error:
        raise Refusal(
            Diagnostic("devcontainer-invalid", str(error), f"Change the file. {_WAY_OUT}", path)
        ) from error


def _source(file: _File, folder: str) -> str | Build:
    build, dockerfile = file.build, file.build.dockerfile or file.docker_file
    if file.features or file.docker_compose_file:
        key = "features" if file.features else "dockerComposeFile"
        raise ValueError(
            f"`{key}` is for an editor to apply, so the gates' image would not be the editor's"
        )
    if any(
        "${" in (text or "")
        for text in (file.image, dockerfile, build.context, *build.args.values())
    ):
        raise ValueError("a `${…}` variable makes the image depend on the machine")
    if dockerfile:
        context = _place(folder, build.context or file.context)
        return Build(_place(folder, dockerfile), context, build.args, build.target)
    if not file.image or not is_image_name(file.image):
        raise ValueError("it has neither an image's name in `image` nor a `build.dockerfile`")
    return file.image


def _place(folder: str, written: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, written))
    if path.split("/")[0] in ("", ".."):
        raise ValueError(f"{written!r} is outside the tree")
    return "" if path == "." else path


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, has_value, value = word.partition("=")
        if name.startswith("-m") and len(name) > 2:
            yield "--memory", name[2:]
        else:
            yield "--memory" if name == "-m" else name, value if has_value else following


def _memory(options: dict[str, str]) -> int | None:
    if (text := options.get("--memory", "0")) != "0" and parse_size(text) is None:
        raise ValueError(f"--memory: {text!r} is not a size of 6MiB or more")
    return parse_size(text)
