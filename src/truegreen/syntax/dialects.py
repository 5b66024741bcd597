"""Which language a path holds. Imports no parser."""

from enum import StrEnum


class Dialect(StrEnum):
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
    return extension if dot and "/" not in extension else ""


def dialect_of(path: str) -> Dialect | None:
    return _BY_EXTENSION.get(extension_of(path))


def is_module(path: str) -> bool:
    """Whether we parse this file, and so know what it imports."""
    return dialect_of(path) is not None
