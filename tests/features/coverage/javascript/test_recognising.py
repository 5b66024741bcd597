"""Which sources a script's text is evidence for, or why it is for none."""

import json

from truegreen.features.coverage.javascript.locations import Location
from truegreen.features.coverage.javascript.recognise import Program, Recogniser
from truegreen.features.coverage.javascript.sources import Sources
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache

TWIN, OWN, TYPED = "twin(1);\n", "own(1);\nown(2);\n", "typed(1 as 1);\n"
SOURCES = {"a/twin.js": TWIN, "b/twin.js": TWIN, "own.js": OWN, "typed.ts": TYPED}


def map_of(url, text=OWN):
    return json.dumps({"version": 3, "sources": [url], "sourcesContent": [text], "mappings": "AAAA;AACA;AACA"}).encode()


def test_a_script_counts_only_for_the_source_that_it_surely_is(project):
    project.write(SOURCES).stage()
    tree = Tree(Git(project.root, project.env), project.git("write-tree"))
    recogniser = Recogniser(Sources(tree, SOURCES, Cache(project.base / "cache.sqlite")), [])

    def answer(url, text, source_map=None):
        found = recogniser.by_text(text, source_map, Location.of_script(url, "/root"), "/root")
        return list(found.links) if isinstance(found, Program) else found and found.why

    assert answer("http://localhost/static/b/twin.js", TWIN) == ["b/twin.js"]
    assert "same as each" in answer("blob:null/1", TWIN)
    assert answer("/root/node_modules/copy/own.js", OWN) is None
    assert answer("/root/typed.ts", "typed(1     );\n") == ["typed.ts"]
    assert "no whole source" in answer("/root/typed.ts", "typed(2     );\n")
    assert "no whole source" in answer("/root/typed.ts", TYPED.replace("\n", "\r\n"))

    built = OWN.replace("(", " (")
    assert answer("/root/out.js", built, map_of("webpack://app/./own.js")) == ["own.js"]
    assert answer("/root/out.js", built, map_of("/elsewhere/renamed.js")) == ["own.js"]
    assert "no whole source" in answer("/root/out.js", built, map_of(None))
    assert "cannot be parsed" in answer("/root/out.js", f"{built}]", map_of("own.js"))
    assert "gone.map was not found" in answer("/root/out.js", f"{built}//# sourceMappingURL=gone.map")
    assert answer("/root/node_modules/old/out.js", built, map_of("/root/own.js", "older();")) is None
    assert not recogniser.stale
    answer("/root/out.js", built, map_of("own.js", "older();"))
    assert list(recogniser.stale) == ["own.js"]
