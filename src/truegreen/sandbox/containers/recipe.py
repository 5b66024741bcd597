"""The image and caps that a tree asks for, in its config and its `devcontainer.json` together."""

import posixpath
from typing import TypeVar

from msgspec import Struct

from truegreen.config.caps import Caps, parse_size, size_in_words
from truegreen.config.schema import Sandbox
from truegreen.git.tree import Tree
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.sandbox.containers.devcontainer import USUAL_PATHS, read_devcontainer
from truegreen.sandbox.containers.dockerfile import Build

T = TypeVar("T")


class Recipe(Struct, frozen=True):
    # An image's name, or how to build one.
    source: str | Build
    caps: Caps
    build_memory: int | None
    devcontainer: str | None = None


def source_of(
    image: str | None, dockerfile: str | None, context: str | None = None
) -> str | Build | None:
    folder = context and posixpath.normpath(f"/{context}")[1:]
    return Build(posixpath.normpath(dockerfile), folder) if dockerfile else image


def recipe_of(config: Sandbox, tree: Tree) -> Recipe:
    source, caps = source_of(config.image, config.dockerfile, config.context), config.caps
    build_memory = parse_size(config.build_memory or "")
    path = _devcontainer_path(config, tree)
    if path is None:
        if source is None:
            hint = 'Put image = "NAME" or dockerfile = "PATH" under [sandbox], or add a devcontainer.json.'
            raise Refusal(
                Diagnostic(
                    "image-unnamed", "gates are to run in a container, but no image is named", hint
                )
            )
        return Recipe(source, caps, build_memory)
    editor = read_devcontainer(tree, path)
    conflicts: list[str] = []

    def agreed(key: str, ours: T | None, theirs: T | None) -> T | None:
        if ours is not None and theirs is not None and ours != theirs:
            stated = [
                size_in_words(v) if "memory" in key and isinstance(v, int) else v
                for v in (ours, theirs)
            ]
            conflicts.append(f"sandbox.{key} is {stated[0]}, but this file says {stated[1]}")
        return theirs if ours is None else ours

    agreed("dockerfile" if config.dockerfile else "image", _name(source), _name(editor.source))
    if (
        isinstance(source, Build)
        and isinstance(editor.source, Build)
        and source.context is not None
    ):
        agreed("context", source.context or ".", editor.source.context or ".")
    caps = Caps(
        *(
            agreed(key, getattr(caps, key), getattr(editor.caps, key))
            for key in Caps.__struct_fields__
        )
    )
    build_memory = agreed("build_memory", build_memory, editor.build_memory)
    if conflicts:
        hint = "State it in one place, so that the editor and the gates agree."
        raise Refusal(
            *(Diagnostic("devcontainer-conflict", conflict, hint, path) for conflict in conflicts)
        )
    return Recipe(editor.source, caps, build_memory, path)


def _devcontainer_path(config: Sandbox, tree: Tree) -> str | None:
    if isinstance(config.devcontainer, str):
        return posixpath.normpath(config.devcontainer)
    if config.devcontainer is False:
        return None
    return next(filter(tree.find, USUAL_PATHS), USUAL_PATHS[0] if config.devcontainer else None)


def _name(source: str | Build | None) -> str | None:
    return source.dockerfile if isinstance(source, Build) else source
