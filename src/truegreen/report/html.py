"""Fills the templates in `pages/`. All that goes into them is escaped."""

from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from truegreen.report.text import counted
from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache
from truegreen.state.formats import code_digest

PAGES = Path(__file__).with_name("pages")


class Templates:
    """The templates, each of which is compiled once and then kept in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(PAGES),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_CompiledTemplates(cache),
        )
        self._environment.globals["counted"] = counted

    def render(self, template: str, **values: object) -> bytes:
        """A page in UTF-8. A file name that is not UTF-8 is spelled with escapes."""
        page = self._environment.get_template(template).render(values)
        return page.encode(errors="backslashreplace")


class _CompiledTemplates(jinja2.BytecodeCache):
    """Jinja itself checks that an entry is of this template's text and of this Python."""

    def __init__(self, cache: Cache) -> None:
        version = code_digest("report/html.py", libraries=("jinja2",))
        self._stored = BlobCache(cache, "template", version, bytes)

    def load_bytecode(self, bucket: Bucket) -> None:
        for compiled in self._stored.get_many([bucket.key]).values():
            bucket.bytecode_from_string(compiled)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._stored.put_many({bucket.key: bucket.bytecode_to_string()})
