"""What a `devcontainer.json` says of the image and its caps."""

import posixpath
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from truegreen.config.caps import Caps, Cpus, Pids, parse_size
from truegreen.config.containers import is_image_name
from truegreen.git.tree import Tree
from truegreen.model.paths import parent
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox import on_demand
from truegreen.sandbox.containers.dockerfile import Build

USUAL_PATHS = (".devcontainer/devcontainer.json", ".devcontainer.json")
_HINT = (
    "Change the file. Or put devcontainer = false under [sandbox], and name the gates' image there."
)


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
    """The container in which the project's editor works."""

    # An image's name, or how to build one.
    source: str | Build
    caps: Caps
    build_memory: int | None


def read_devcontainer(tree: Tree, path: str) -> Devcontainer:
    """Raises `Refusal` if the file is invalid, or if our image would not be the editor's."""
    try:
        return _read(tree, path)
    except ValueError as error:
        raise Refusal(Diagnostic("devcontainer-invalid", str(error), _HINT, path)) from error


def _read(tree: Tree, path: str) -> Devcontainer:
    if not tree.find(path):
        raise ValueError("the tree has no such file")
    file = msgspec.convert(on_demand.parse_jsonc(tree.read(path)), _File)
    options = _options(file.run_args)
    caps = Caps(_memory(options), _pids(options), _cpus(options))
    source = _source(file, parent(path))
    return Devcontainer(source, caps, _memory(_options(file.build.options)))


def _source(file: _File, folder: str) -> str | Build:
    _refuse_editor_keys(file)
    build = file.build
    dockerfile = build.dockerfile or file.docker_file
    for text in (file.image, dockerfile, build.context, *build.args.values()):
        if text and "${" in text:
            raise ValueError("a `${…}` variable makes the image depend on the machine")
    if dockerfile:
        context = _tree_path(folder, build.context or file.context)
        return Build(_tree_path(folder, dockerfile), context, build.args, build.target)
    if not file.image or not is_image_name(file.image):
        raise ValueError("it has neither an image's name in `image` nor a `build.dockerfile`")
    return file.image


def _refuse_editor_keys(file: _File) -> None:
    values = {"features": file.features, "dockerComposeFile": file.docker_compose_file}
    for key, value in values.items():
        if value:
            raise ValueError(
                f"`{key}` is for an editor to apply, so the gates' image would not be the editor's"
            )


def _tree_path(folder: str, written: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, written))
    if path.split("/")[0] in ("", ".."):
        raise ValueError(f"{written!r} is outside the tree")
    if path == ".":
        return ""
    return path


def _options(words: Sequence[str]) -> dict[str, str]:
    """Every word as if it were an option, with its value after `=` or in the next word."""
    options = {}
    for word, next_word in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if not equals:
            value = next_word
        if name == "-m":
            options["--memory"] = value
        elif name.startswith("-m"):
            options["--memory"] = name.removeprefix("-m")
        else:
            options[name] = value
    return options


def _memory(options: dict[str, str]) -> int | None:
    text = options.get("--memory", "0")
    size = parse_size(text)
    if size is None and text != "0":
        raise ValueError(f"--memory: {text!r} is not a size of 6MiB or more")
    return size


def _pids(options: dict[str, str]) -> int | None:
    text = options.get("--pids-limit", "0")
    if text in ("0", "-1"):
        return None
    pids: int = msgspec.convert(text, Pids, strict=False)
    return pids


def _cpus(options: dict[str, str]) -> float | None:
    text = options.get("--cpus", "0")
    if text == "0":
        return None
    cpus: float = msgspec.convert(text, Cpus, strict=False)
    return cpus
