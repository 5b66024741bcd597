"""Fills the templates in `pages/`. All that goes into them is escaped."""

from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from truegreen.report.text import counted
from truegreen.state.cache import Cache

PAGES = Path(__file__).with_name("pages")


class Templates:
    def __init__(self, cache: Cache) -> None:
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(PAGES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_Compiled(cache),
        )
        self._environment.globals["counted"] = counted

    def render(self, template: str, **values: object) -> bytes:
        return (
            self._environment.get_template(template)
            .render(values)
            .encode(errors="backslashreplace")
        )


class _Compiled(jinja2.BytecodeCache):
    """Jinja checks that an entry is of this template's text and this Python. Raise the 1 if an option above changes."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._prefix = cache, f"template 1 {jinja2.__version__} "

    def load_bytecode(self, bucket: Bucket) -> None:
        for stored in self._cache.get_many([self._prefix + bucket.key]).values():
            bucket.bytecode_from_string(stored)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._cache.put_many({self._prefix + bucket.key: bucket.bytecode_to_string()})
