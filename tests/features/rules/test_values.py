"""What a selector yields. Each value agrees with itself and with no other, and what is unknown agrees with none."""

import json

FILES = {
    "a.ts": r"""
        import lib, { L } from "./lib";
        import * as all from "./all";
        import { far } from "far";
        export type Kind = "a" | "b";
        export interface Shape { a: 1; b: 2 }
        const O = { a: 1, b: 2 }, name = "k";
        const twice = (n, by = 2) => { const m = n * by; return m };
        function busy() { log(); return 1 }
        export const computed = { [name]: 1 }, unknownKey = { [far]: 1 }, listInText = `${L}`;
        export const nothing = null ?? 3, either = 0 || 4, both = 1 && 5, choice = [] ? 6 : 7;
        export const applied = twice(4), notApplied = busy(), spreadIn = twice(...L), byZero = 1 / 0, half = 1 / 2;
        export const huge = 1e19 * 1e19, compared = 1 < 2, second = ["x", "y"][1], third = L[2];
        export const keys = Object.keys(O), values = Object.values(O), assigned = Object.assign({}, O, { b: 3 });
        export const joined = L.concat("z", ["w"]).join("-"), copied = [...new Set(L.slice())], found = L.find(f);
        export const imported = lib.d, starred = all.L, required = require("./lib").L, notList = [...1];
        export const upper = name.toUpperCase(), mixed = [[1]].join(""), ofNumber = (1).toFixed();
        export const words = "p q", chain = object(1).extend(2), lone = object(1).strict();
        export const apps = [{ n: "a", on: 1, env: { k: "v" } }, { n: "b", on: 0 }];
        export const grown = { a: 1 }, indexed = ["x"], spreadOn = ["x"], [unpacked] = L;
        Object.assign(grown, { b: 2 }); indexed[0] = "y"; spreadOn.push(...far);
    """,
    "lib.ts": 'export const L = ["x", "y"]; export default { d: 8 }',
    "all.ts": 'export * from "./lib"',
    "maybe.cjs": "exports.sure = 1; if (x) exports.unsure = 2",
    "p.py": """
        import pkg.sub
        from pkg import sub
        module = 1
        D = dict({"a": 1}, b=2)
        merged, union, added = D | {"b": 3}, {"x"} | {"y"}, ["x"] + ["y"]
        keys, copy, got = D.keys(), D.copy(), D.get("a")
        text, words, empty = ",".join(["x", "y"]), "x y".split(), [] or ["z"]
        deep, taken, absent = pkg.sub.S, sub.S, pkg.nothing
        U = {"a": 1}
        U.update({"b": 2})
        K = {"a": 1}
        K.update(b=2)
    """,
    "pkg/__init__.py": "",
    "pkg/sub.py": "S = 9",
    "d.json": '{"0": "zero", "list": [1, 2]}',
    "notes.txt": "x",
    "latin.json": b'["\xe9"]',
    "broken.ts": "const A = [1]; function ( {",
}
KNOWN = {
    "a.ts#": {
        "Kind": ["a", "b"],
        "Shape.@keys": ["a", "b"],
        "computed": {"k": 1},
        "nothing": 3,
        "either": 4,
        "both": 5,
        "choice": 6,
        "applied": 8,
        "half": 0.5,
        "second": "y",
        "keys": ["a", "b"],
        "values": [1, 2],
        "assigned": {"a": 1, "b": 3},
        "joined": "x-y-z-w",
        "copied": ["x", "y"],
        "imported": 8,
        "starred": ["x", "y"],
        "required": ["x", "y"],
        "words.@words": ["p", "q"],
        "lone(0)": 1,
        "apps[on=1].n": ["a"],
        "apps[on!=1].n": ["b"],
        "apps[env.k=v].n": ["a"],
        "apps[1].n": "b",
        "grown": {"a": 1, "b": 2},
        "O.@values": [1, 2],
        "O.*": [1, 2],
    },
    "p.py#": {
        "module": 1,
        "D": {"a": 1, "b": 2},
        "merged": {"a": 1, "b": 3},
        "union": ["x", "y"],
        "added": ["x", "y"],
        "keys": ["a", "b"],
        "copy": {"a": 1, "b": 2},
        "text": "x,y",
        "words": ["x", "y"],
        "empty": ["z"],
        "deep": 9,
        "taken": 9,
        "U": {"a": 1, "b": 2},
    },
    "maybe.cjs#": {"sure": 1},
    "d.json#": {"[0]": "zero", "list[1]": 2},
}
UNKNOWN = {
    "a.ts#": "unknownKey listInText notApplied spreadIn byZero huge compared third found notList upper mixed ofNumber "
    "chain(0) indexed spreadOn unpacked",
    "p.py#": "got absent K",
    "maybe.cjs#": "unsure",
    **dict.fromkeys(("notes.txt#", "latin.json#", "broken.ts#"), "A"),
}
GONE = "a.ts#words[*] a.ts#words(0) a.ts#lone(1) a.ts#apps[2] a.ts#apps.@keys a.ts#O.@words d.json#[1]"


def statuses(judge, expected):
    files = FILES | {"expected.json": json.dumps({f"v{n}": value for n, value in enumerate(expected.values())})}
    rules = (f"rules.r{n} = {{ values = '{it}', equals = 'expected.json#v{n}' }}" for n, it in enumerate(expected))
    entries = judge("\n".join(rules), files)
    return {
        it: [entry.status, *(found.id for found in entry.diagnostics)]
        for it, entry in zip(expected, entries, strict=True)
    }


def test_what_is_worked_out(judge):
    expected = {file + path: value for file, values in KNOWN.items() for path, value in values.items()}
    assert statuses(judge, expected) == {selector: ["pass"] for selector in expected}
    assert statuses(judge, dict.fromkeys(expected, "other")) == {selector: ["fail"] for selector in expected}


def test_what_is_not(judge):
    causes = {file + path: "rule-value-unknown" for file, paths in UNKNOWN.items() for path in paths.split()}
    causes |= dict.fromkeys(GONE.split(), "rule-selector-gone")
    assert statuses(judge, dict.fromkeys(causes, 1)) == {it: ["incomplete", cause] for it, cause in causes.items()}


def test_has_looks_into_tables_and_an_unknown_item_can_be_exempt(judge):
    config = '[rules.r]\neach = "a.ts#A"\nhas = { env = { on = true } }\nexcept = { b = "It is built." }'
    for on, status in (("true", "pass"), ("false", "fail")):
        files = {"a.ts": f"const A = [{{ name: 'a', env: {{ on: {on}, x: 1 }} }}, {{ name: 'b', env: load() }}]"}
        assert judge(config, files)[0].status == status
