"""Parses a tool's config, whatever its format, and keeps the parts that are about checking."""

import configparser
import re

from truegreen.config.toml import parse_toml
from truegreen.model.paths import basename
from truegreen.model.texts import text_of
from truegreen.syntax.dialects import extension_of, is_module
from truegreen.syntax.jsonc import parse_jsonc
from truegreen.syntax.literal_settings import literal_settings
from truegreen.syntax.yaml import parse_yaml

# The tables of a file that several tools share. The rest are for building and publishing.
_CHECKING = re.compile(
    r"scripts|jest|eslintConfig|mocha|nyc|c8|ava|xo"
    r"|(?:tool:)?(?:pytest|mypy|ruff|flake8|coverage|pylint|(?:based)?pyright)\b.*"
)
_INI_NAMES = (".flake8", ".coveragerc", ".pylintrc", "pylintrc")
_INI_VALUES = {"true": True, "false": False}


def read_config(path: str, content: bytes) -> object:
    """Tables, lists and plain values. Raises `ValueError` for a text that its tool would refuse."""
    name = basename(path)
    document = _parse(path, content)
    if name == "pyproject.toml" and isinstance(document, dict):
        document = document.get("tool", {})
    is_shared = name in ("package.json", "pyproject.toml", "setup.cfg", "tox.ini")
    if is_shared and isinstance(document, dict):
        return {key: value for key, value in document.items() if _CHECKING.fullmatch(key)}
    if name.startswith("vite.") and isinstance(document, list):
        return [table.get("test") for table in document if isinstance(table, dict)]
    return document


def _parse(path: str, content: bytes) -> object:
    extension = extension_of(path)
    text = text_of(content)
    if is_module(path):
        return literal_settings(path, content)
    if extension == "toml":
        return parse_toml(text)
    if extension in ("yml", "yaml"):
        return parse_yaml(text)
    if extension in ("ini", "cfg") or basename(path) in _INI_NAMES:
        return _parse_ini(text)
    if extension == "eslintignore":
        return {"ignores": [line for line in text.splitlines() if line and line[0] not in "#!"]}
    return parse_jsonc(text.encode())


def _parse_ini(text: str) -> object:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error)) from error
    return {
        section: {key: _ini_value(key, value) for key, value in parser.items(section)}
        for section in parser.sections()
    }


def _ini_value(key: str, text: str) -> object:
    if key == "addopts":
        return text
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    items = [item.strip() for item in re.split(r"[,\n]", text) if item.strip()]
    return _INI_VALUES.get(text.lower(), items)
