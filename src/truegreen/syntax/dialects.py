"""Which grammar a file is written in, by its extension. Imports no parser."""

from enum import StrEnum


class Dialect(StrEnum):
    """A kind of text that is read in its own way. A `Language` covers one or more of them."""

    JAVASCRIPT = "javascript"
    TYPESCRIPT = "typescript"
    TSX = "tsx"
    COMPONENT = "component"  # Vue and Svelte: markup around script and style blocks.
    STYLE = "style"
    PYTHON = "python"
    SHELL = "shell"  # Never a module: only its variables are read.


_BY_EXTENSION = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), Dialect.JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), Dialect.TYPESCRIPT),
    "tsx": Dialect.TSX,
    **dict.fromkeys(("vue", "svelte"), Dialect.COMPONENT),
    **dict.fromkeys(("css", "pcss", "postcss", "scss", "sass", "less", "styl"), Dialect.STYLE),
    "py": Dialect.PYTHON,
}


def extension_of(path: str) -> str:
    """What follows the last dot of the file's name, or "" if it has none."""
    _, dot, extension = path.rpartition(".")
    if not dot or "/" in extension:
        return ""
    return extension


def dialect_of(path: str) -> Dialect | None:
    """None for a file that we don't parse."""
    return _BY_EXTENSION.get(extension_of(path))


def is_module(path: str) -> bool:
    """Whether we parse this file, and so know what it imports."""
    return dialect_of(path) is not None


def is_code(path: str) -> bool:
    """Whether this is a module that can run, which a style sheet is not."""
    return dialect_of(path) not in (None, Dialect.STYLE)
