"""Reads the containers that a project starts beside its tests, in CI or with Compose."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell
from truegreen.project.detection.sources.tasks import items_of, table_at
from truegreen.project.detection.yaml_configs import read_yaml_config

_COMPOSE = r"(docker-)?compose\.ya?ml"
# Compose lays these over the main file, or a project does for its tests.
_COMPOSE_EXTRAS = r"(docker-)?compose[.-](override|test|ci|dev|local)\.ya?ml"
_VARIABLE = re.compile(r"\$\{(\w+)(?::?([-?])([^{}]*))?\}|\$(\w+)")
_ENV_LINE = re.compile(r"""^(?:export +)?(\w+)=["']?(.*?)["']?\s*$""", re.MULTILINE)
_PORTS = re.compile(r"(?:[\d.]+:)??(?:(\d{1,5}):)?(\d{1,5})(?:/tcp)?")
_HIGHEST_PORT = 65535


class Container(Struct, frozen=True, kw_only=True):
    """One of them. A value that only its own tool could work out is left out."""

    name: str
    # The file that declares it.
    source: str
    image: str
    # The first port that it publishes: as tests know it, and as the container does.
    outer_port: int | None
    inner_port: int | None
    variables: dict[str, str]
    # What CI gives the steps that run beside it. None if it is not CI's.
    job_variables: dict[str, str] | None = None


def containers_of(layout: Layout) -> Iterator[Container]:
    """Those of CI come first, since they are there for the tests."""
    for path in layout.files_in(".github/workflows", r".*\.ya?ml"):
        yield from _of_github(path, _document(layout, path))
    for path in layout.files_in("", r"\.gitlab-ci\.yml"):
        yield from _of_gitlab(path, _document(layout, path))
    yield from _of_compose(layout)


def _of_github(path: str, workflow: Mapping[str, object]) -> Iterator[Container]:
    for job in table_at(workflow, "jobs").values():
        variables = table_at(workflow, "env") | table_at(job, "env")
        for step in items_of(table_at(job).get("steps")):
            variables |= table_at(step, "env")
        for name, entry in table_at(job, "services").items():
            own = _variables(table_at(entry, "env"), {})
            yield _container(name, path, entry, own, {}, _variables(variables, {}))


def _of_gitlab(path: str, pipeline: Mapping[str, object]) -> Iterator[Container]:
    for job in (pipeline, *pipeline.values()):
        variables = _variables(table_at(pipeline, "variables") | table_at(job, "variables"), {})
        for entry in items_of(table_at(job).get("services")):
            image = str(table_at(entry).get("name", entry))
            name = str(table_at(entry).get("alias", product_of(image)))
            own = variables | _variables(table_at(entry, "variables"), {})
            yield _container(name, path, image, own, {}, variables)


def _of_compose(layout: Layout) -> Iterator[Container]:
    known = dict(_ENV_LINE.findall(layout.text_of_files("", r"\.env")))
    sources: dict[str, str] = {}
    merged: dict[str, dict[str, object]] = {}
    for path in [*layout.files_in("", _COMPOSE), *layout.files_in("", _COMPOSE_EXTRAS)]:
        for name, entry in table_at(_document(layout, path), "services").items():
            sources.setdefault(name, path)
            earlier = merged.get(name, {})
            environment = _environment_of(earlier) | _environment_of(entry)
            merged[name] = earlier | table_at(entry) | {"environment": environment}
    for name, entry in merged.items():
        if "build" not in entry:
            variables = _variables(_environment_of(entry), known)
            yield _container(name, sources[name], entry, variables, known, None)


def product_of(image: str) -> str:
    """The last name of an image, without its tag."""
    return re.split(r"[:@]", image.rpartition("/")[2])[0]


def _container(
    name: str,
    source: str,
    entry: object,
    variables: dict[str, str],
    known: Mapping[str, str],
    job_variables: dict[str, str] | None,
) -> Container:
    image = entry if isinstance(entry, str) else str(table_at(entry).get("image", ""))
    outer_port, inner_port = _first_ports(table_at(entry).get("ports"), known)
    return Container(
        name=name,
        source=source,
        image=_filled(image, known) or image.partition(":$")[0],
        outer_port=outer_port,
        inner_port=inner_port,
        variables=variables,
        job_variables=job_variables,
    )


def _first_ports(entries: object, known: Mapping[str, str]) -> tuple[int | None, int | None]:
    for entry in items_of(entries):
        text = str(entry)
        if long_form := table_at(entry):
            target = long_form.get("target")
            text = f"{long_form.get('published', target)}:{target}"
        if found := _PORTS.fullmatch(_filled(text, known) or ""):
            ports = (int(found[1] or found[2]), int(found[2]))
            if all(0 < port <= _HIGHEST_PORT for port in ports):
                return ports
    return None, None


def _environment_of(entry: object) -> dict[str, object]:
    """Compose takes a table, or a list of `NAME=value`."""
    environment = table_at(entry).get("environment")
    if isinstance(environment, dict):
        return table_at(environment)
    pairs = (str(item).partition("=") for item in items_of(environment))
    return {name: value for name, equals, value in pairs if equals}


def _variables(table: Mapping[str, object], known: Mapping[str, str]) -> dict[str, str]:
    variables = {}
    for name, value in table.items():
        if not isinstance(value, (str, int)) or not re.fullmatch(r"\w+", name):
            continue
        text = str(value).lower() if isinstance(value, bool) else str(value)
        filled = _filled(text, known)
        if filled is not None and filled.isprintable():
            variables[name] = filled
    return variables


def _filled(text: str, known: Mapping[str, str]) -> str | None:
    """The text with its variables' values or defaults. None if one has neither."""

    def value_of(found: re.Match[str]) -> str:
        default = found[3] if found[2] == "-" else found[0]
        return known.get(found[1] or found[4], default)

    filled = _VARIABLE.sub(value_of, text)
    if "$" in filled:
        return None
    return filled


def _document(layout: Layout, path: str) -> dict[str, object]:
    """Compose's own tags, such as `!override`, are dropped. A malformed file declares nothing."""
    text = re.sub(r"(?<=: )!(override|reset|reference)\b", "", layout.text([path]))
    try:
        return table_at(read_yaml_config(text))
    except NeedsShell:
        return {}
