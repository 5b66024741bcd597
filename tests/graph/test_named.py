"""What strings point at. Each case gives the code of `test/t.*` and the nodes that it names."""

import pytest

from tests.graph.trees import empty
from truegreen.model.graph import EdgeKind

FILES = empty("index.js src/index.js src/a.js test/data/a.json test/data/b.txt test/b.txt bin/cli app/c.txt")
PATH, FS = 'import { join, dirname } from "node:path";', 'import "node:fs";'

SCRIPTS = {
    'f("/", ".", "..", "./", "test", "index", "src", "src/", "*", "*/*", "**/*.js", "/src", `${a}/${b}`)': "",
    PATH + 'a.join("src"); Promise.resolve("src"); f("test")': "",
    'describe("src/a.js", () => it("test/data")) // "src/a.js"': "",
    'f("see src/a.js for more")': "",
    'f("./b.txt", "data/a.json", "src/a.js", "bin/cli")': "test/b.txt test/data/a.json src/a.js bin/cli",
    'f("c.txt")': "app/c.txt",
    'f("../src/a")': "src/a.js",
    'f("./data", "test/data/*.json")': "test/data/ /test/data/*.json",
    'f(`./data/${a}.json`, "./data/" + b + ".txt")': "/test/data/….json /test/data/….txt",
    'f(new URL("data/a.json", import.meta.url))': "test/data/a.json",
    'f(new URL("..", import.meta.url))': "./",
    'const base = new URL("./data/", import.meta.url); f(new URL("b.txt", base))': "test/data/b.txt",
    "isMain(import.meta.url)": "",
    "serve({ root: __dirname })": "test/",
    "serve(process.cwd())": "app/",
    'f(__dirname + "/b.txt", `${import.meta.dirname}/data/a.json`)': "test/b.txt test/data/a.json",
    PATH + 'f(join(__dirname, "data", name))': "test/data/",
    PATH + 'f(join(root, "src", "a.js"))': "src/a.js",
    PATH + 'f(join(__dirname, "data", name, "..", "b"))': "test/",
    PATH + 'const __dirname = dirname(fileURLToPath(import.meta.url)); f(join(__dirname, "b.txt"))': ("test/b.txt"),
    PATH + 'const root = join(__dirname, ".."); f(join(root, "src", "a.js"))': "src/a.js",
    PATH + 'export const data = join(__dirname, "data"); f(join(data, "a.json"))': ("test/data/ test/data/a.json"),
    FS + 'exec("node src/a.js --in=test/b.txt"); f("bin", ".", "/")': "src/a.js test/b.txt bin/",
    FS + 'glob("**/*.json")': "/test/**/*.json /**/*.json",
    FS + 'spawn("node", ["."], { cwd: "." })': "test/ app/ ./",
}
PYTHON = {
    'f("/", ".", "test", "src", "/".join(a))': "",
    'f(Path(__file__).parent / "data" / "a.json")': "test/data/a.json",
    'R = Path(__file__).resolve().parents[1]\nf(R / "bin", R.joinpath("src", "a.js"))': "bin/ src/a.js",
    'f(os.path.join(os.path.dirname(__file__), "data", f"{a}.json"))': "/test/data/….json",
    'f(Path(__file__).with_name("b.txt"), Path("src"))': "test/b.txt src/",
    'f(base / "data" / "b.txt")': "test/data/b.txt",
    "DATA = Path(__file__).parent": "test/",
}


@pytest.mark.parametrize(
    ("entry", "code", "expected"),
    [*(("test/t.js", *case) for case in SCRIPTS.items()), *(("test/t.py", *case) for case in PYTHON.items())],
)
def test_named(repository, entry, code, expected):
    edges = repository.graph({entry: code, **FILES}, cwd="app").edges[entry]
    assert {(edge.target, edge.kind) for edge in edges} == {(node, EdgeKind.NAMED) for node in expected.split()}


def test_named_edges_lead_on_like_imports(repository):
    graph = repository.graph({"t.js": 'serve("./a/b")', "a/b/c/d.py": "import e", "e.py": ""})
    assert list(graph.edges) == ["t.js", "a/b/", "a/b/c/", "a/b/c/d.py", "e.py"]


def test_without_named_only_imports_count(repository):
    code = 'import "./index.js"; f("src/*.js", new URL("./src", import.meta.url))'
    assert list(repository.graph({"t.js": code, **FILES}, named=False).edges) == ["t.js", "index.js"]
