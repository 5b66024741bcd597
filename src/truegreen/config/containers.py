"""The rules of `[sandbox]` for images and caps."""

from collections.abc import Iterator

from truegreen.config.caps import size_faults
from truegreen.config.faults import Fault, path_faults
from truegreen.config.schema import Sandbox


def container_faults(sandbox: Sandbox) -> Iterator[Fault]:
    own, browser = ("sandbox",), ("sandbox", "browser")
    for key, image, dockerfile in (
        (own, sandbox.image, sandbox.dockerfile),
        (browser, sandbox.browser.image, sandbox.browser.dockerfile),
    ):
        if image and dockerfile:
            yield Fault(
                (*key, "image"),
                "an image is either named or built",
                "Keep one of `image` and `dockerfile`.",
            )
        if image and not is_image_name(image):
            yield Fault(
                (*key, "image"),
                f"{image!r} cannot name an image",
                'Write it as "docker.io/library/node:24".',
            )
        yield from path_faults(
            (*key, "dockerfile"), [dockerfile.removeprefix("./")] if dockerfile else []
        )
    if sandbox.context and not sandbox.dockerfile:
        yield Fault((*own, "context"), "this is only for a `dockerfile`", "Remove it.")
    for field, path in (("context", sandbox.context), ("devcontainer", sandbox.devcontainer)):
        yield from path_faults(
            (*own, field),
            [path.removeprefix("./")] if isinstance(path, str) and path != "." else [],
        )
    if sandbox.setup_inputs and not sandbox.setup:
        yield Fault((*own, "setup_inputs"), "this is only for a `setup`", "Remove it.")
    if "\0" in "".join(sandbox.setup or ()):
        yield Fault((*own, "setup"), "the command holds a NUL character", "Remove it.")
    yield from path_faults((*own, "setup_inputs"), sandbox.setup_inputs)
    yield from size_faults(own, sandbox, "memory", "build_memory")
    yield from size_faults(browser, sandbox.browser, "memory", "shm")


def is_image_name(name: str) -> bool:
    return (
        name.isascii()
        and name[:1].isalnum()
        and all(letter.isalnum() or letter in "._-/:@" for letter in name)
    )
