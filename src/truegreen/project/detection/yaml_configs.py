"""Reads a tool's YAML config.

Without a config of truegreen's, every check detects its gates. So the parser, which is slow to
import, is loaded only for a project that has such a file.
"""

from truegreen.project.detection.scripts import NeedsShell


def read_yaml_config(text: str) -> dict[object, object]:
    """The config's settings. Raises `NeedsShell` if it is malformed, to leave it to its tool."""
    if not text:
        return {}
    from truegreen.syntax.yaml import parse_yaml

    try:
        config = parse_yaml(text)
    except ValueError as error:
        raise NeedsShell from error
    if isinstance(config, dict):
        return config
    return {}
