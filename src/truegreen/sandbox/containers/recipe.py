"""The image and caps that a tree asks for, in its config and its `devcontainer.json` together."""

import posixpath

from msgspec import Struct

from truegreen.config.caps import Caps, parse_size, size_in_words
from truegreen.config.schema import Sandbox
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.devcontainer import USUAL_PATHS, Devcontainer, read_devcontainer
from truegreen.sandbox.containers.dockerfile import Build


class Recipe(Struct, frozen=True):
    """How to get an image, and the caps of its containers."""

    # An image's name, or how to build one.
    source: str | Build
    caps: Caps
    build_memory: int | None
    # The path of the `devcontainer.json` that had a say, if any.
    devcontainer: str | None = None


def source_of(
    image: str | None, dockerfile: str | None, context: str | None = None
) -> str | Build | None:
    """What the keys of these names say. A Dockerfile goes before an image's name."""
    if not dockerfile:
        return image
    if context:
        context = posixpath.normpath(f"/{context}")[1:]
    return Build(posixpath.normpath(dockerfile), context)


def recipe_of(config: Sandbox, tree: Tree) -> Recipe:
    """Raises `Refusal` if no image is named, or if the two files disagree."""
    source = source_of(config.image, config.dockerfile, config.context)
    caps = config.caps
    build_memory = parse_size(config.build_memory or "")
    path = _devcontainer_path(config, tree)
    if path is None:
        if source is None:
            raise _no_image()
        return Recipe(source, caps, build_memory)

    editor = read_devcontainer(tree, path)
    if conflicts := _conflicts(config, source, build_memory, editor):
        hint = "State it in one place, so that the editor and the gates agree."
        problems = [Diagnostic("devcontainer-conflict", text, hint, path) for text in conflicts]
        raise Refusal(*problems)
    joined_caps = Caps(
        memory=caps.memory or editor.caps.memory,
        pids=caps.pids or editor.caps.pids,
        cpus=caps.cpus or editor.caps.cpus,
    )
    return Recipe(editor.source, joined_caps, build_memory or editor.build_memory, path)


def _devcontainer_path(config: Sandbox, tree: Tree) -> str | None:
    if isinstance(config.devcontainer, str):
        return posixpath.normpath(config.devcontainer)
    if config.devcontainer is False:
        return None
    for path in USUAL_PATHS:
        if tree.find(path):
            return path
    if config.devcontainer:
        return USUAL_PATHS[0]  # Reading it will say that it is missing.
    return None


def _conflicts(
    config: Sandbox, source: str | Build | None, build_memory: int | None, editor: Devcontainer
) -> list[str]:
    """A sentence for each key to which the config and the editor's file give different values."""
    conflicts = []

    def compare(key: str, ours: object, theirs: object) -> None:
        if ours is None or theirs is None or ours == theirs:
            return
        conflicts.append(
            f"sandbox.{key} is {_in_words(key, ours)}, but this file says {_in_words(key, theirs)}"
        )

    if config.dockerfile:
        compare("dockerfile", _name(source), _name(editor.source))
    else:
        compare("image", _name(source), _name(editor.source))
    compare("context", _context(source), _context(editor.source))
    compare("memory", config.caps.memory, editor.caps.memory)
    compare("pids", config.caps.pids, editor.caps.pids)
    compare("cpus", config.caps.cpus, editor.caps.cpus)
    compare("build_memory", build_memory, editor.build_memory)
    return conflicts


def _in_words(key: str, value: object) -> str:
    if "memory" in key and isinstance(value, int):
        return size_in_words(value)
    return str(value)


def _name(source: str | Build | None) -> str | None:
    if isinstance(source, Build):
        return source.dockerfile
    return source


def _context(source: str | Build | None) -> str | None:
    if isinstance(source, Build) and source.context is not None:
        return source.context or "."
    return None


def _no_image() -> Refusal:
    message = "gates are to run in a container, but no image is named"
    hint = 'Put image = "NAME" or dockerfile = "PATH" under [sandbox], or add a devcontainer.json.'
    return Refusal(Diagnostic("image-unnamed", message, hint))
