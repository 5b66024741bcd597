"""The rules of `[sandbox]` for images and caps."""

from collections.abc import Iterator

from truegreen.config.browser import Browser
from truegreen.config.caps import size_faults
from truegreen.config.faults import Fault, Key, path_faults
from truegreen.config.schema import Sandbox


def container_faults(sandbox: Sandbox) -> Iterator[Fault]:
    """Check the keys that describe the gates' container, and the browser's."""
    key = ("sandbox",)
    browser_key = ("sandbox", "browser")
    yield from _image_faults(key, sandbox)
    yield from _image_faults(browser_key, sandbox.browser)
    yield from _build_faults(key, sandbox)
    yield from _setup_faults(key, sandbox)
    yield from size_faults((*key, "memory"), sandbox.memory)
    yield from size_faults((*key, "build_memory"), sandbox.build_memory)
    yield from size_faults((*browser_key, "memory"), sandbox.browser.memory)
    yield from size_faults((*browser_key, "shm"), sandbox.browser.shm)


def is_image_name(name: str) -> bool:
    """Whether an engine would take this for an image, and never for an option."""
    if not name.isascii() or not name[:1].isalnum():
        return False
    return all(letter.isalnum() or letter in "._-/:@" for letter in name)


def _image_faults(key: Key, table: Sandbox | Browser) -> Iterator[Fault]:
    if table.image and table.dockerfile:
        hint = "Keep one of `image` and `dockerfile`."
        yield Fault((*key, "image"), "an image is either named or built", hint)
    if table.image and not is_image_name(table.image):
        hint = 'Write it as "docker.io/library/node:24".'
        yield Fault((*key, "image"), f"{table.image!r} cannot name an image", hint)
    if table.dockerfile:
        yield from path_faults((*key, "dockerfile"), [table.dockerfile.removeprefix("./")])


def _build_faults(key: Key, sandbox: Sandbox) -> Iterator[Fault]:
    if sandbox.context and not sandbox.dockerfile:
        yield Fault((*key, "context"), "this is only for a `dockerfile`", "Remove it.")
    for field in ("context", "devcontainer"):
        path = getattr(sandbox, field)
        if isinstance(path, str) and path != ".":
            yield from path_faults((*key, field), [path.removeprefix("./")])


def _setup_faults(key: Key, sandbox: Sandbox) -> Iterator[Fault]:
    if sandbox.setup_inputs and not sandbox.setup:
        yield Fault((*key, "setup_inputs"), "this is only for a `setup`", "Remove it.")
    if "\0" in "".join(sandbox.setup or ()):
        yield Fault((*key, "setup"), "the command holds a NUL character", "Remove it.")
    yield from path_faults((*key, "setup_inputs"), sandbox.setup_inputs)
