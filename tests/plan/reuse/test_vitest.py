"""TypeScript behind an index module, and what vitest's main process reads."""

import pytest

from tests.plan.reuse.projects import causes, replace


def spec(body, imports='import * as lib from "./src/index";'):
    return f'import {{ expect, test }} from "vitest";\n{imports}\ntest("it", () => {{ {body} }});\n'


RUNNER = "vitest4"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
    "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
    "vitest.config.ts": """
        import { timeout } from "./tools/limits";
        export default { test: { testTimeout: timeout(), globalSetup: "./tools/global.ts" } };
    """,
    "tools/limits.ts": "export function timeout() { return 9000 }\n",
    "tools/global.ts": "export default function setup() { return undefined }\n",
    "src/index.ts": 'export * from "./math";\nexport * as words from "./words";\n',
    "src/types.ts": "export interface Pair { a: number }\n",
    "src/effect.ts": "export const effect = Object.assign(globalThis, { loaded: true });\n",
    "src/quiet.ts": "export const QUIET = 1;\n",
    "src/math.ts": """
        import type { Pair } from "./types";
        import { effect } from "./effect";
        export const STEP = 1;
        export function next(a: number): number { return a + STEP }
        export function idle(): unknown { return 0 }
    """,
    "src/words.ts": 'export const HELLO = "hello";\nexport const BYE = "bye";\n',
    "plugins/a.ts": "export default 1;\n",
    "next.test.ts": spec("expect(lib.next(1)).toBe(2)"),
    "hello.test.ts": spec('expect(lib.words.HELLO).toBe("hello")'),
    "keys.test.ts": spec("expect(Object.keys(lib.words)).toHaveLength(2)"),
    "glob.test.ts": spec('expect(Object.keys(import.meta.glob("./plugins/*.ts"))).toHaveLength(1)', ""),
}
LOADERS = ("next", "hello", "keys")
EVERY = (*LOADERS, "glob")
WITNESS = {"src/math.ts": "witness"}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("src/math.ts", "a + STEP", "STEP + a", {"next": "function"}),
        ("src/math.ts", "(a: number): number", "<T>(a: T): T", WITNESS),
        ("src/types.ts", "number", "string", {}),
        ("src/math.ts", "STEP = 1", "STEP = 2", {"next": "name"}),
        ("src/math.ts", "export const", "export function added() {}\nexport const", WITNESS),
        (
            "src/math.ts",
            "export const",
            'import { QUIET } from "./quiet";\nconst q = () => QUIET;\nexport const',
            WITNESS,
        ),
        ("src/math.ts", "return 0", "return effect", dict.fromkeys(LOADERS, "top-level")),
        ("src/words.ts", '"bye"', '"ciao"', {"keys": "name"}),
        ("src/words.ts", '"hello"', '"hi"', {"hello": "name", "keys": "name"}),
        ("src/words.ts", "export", "export const MORE = 1;\nexport", {"keys": "name"}),
        ("tools/limits.ts", "9000", "8000", dict.fromkeys(EVERY, "shared")),
    ],
)
def test_an_edit(warm, path, old, new, expected):
    assert causes(replace(warm, path, old, new).plan()) == expected


def test_the_global_set_up_is_an_input_of_every_test(warm):
    assert causes(replace(warm, "tools/global.ts", "undefined", "null").plan()).keys() == set(EVERY)


def test_a_file_that_a_glob_now_finds(warm):
    assert "glob" in causes(warm.write({"plugins/b.ts": ""}).plan())


def test_a_file_that_now_shadows_an_import(warm):
    assert causes(warm.write({"src/words.js": ""}).plan()).keys() == set(LOADERS)


def test_a_new_env_file(warm):
    assert causes(warm.write({".env": "VITE_A=1"}).plan()) == dict.fromkeys(EVERY, "shared")


def test_a_worker_that_is_shared_passes_on_what_ran_in_it(project):
    cached = "let known;\nfunction work() { return 1 }\nexport function get() { return (known ??= work()) }\n"
    user = spec("expect(get()).toBe(1)", 'import { get } from "./cached";')
    files = {"cached.ts": cached, "a.test.ts": user, "b.test.ts": user, "package.json": FILES["package.json"]}
    project.use(RUNNER).configure('[gates.unit]\nrunner = "vitest"\nargs = ["--no-isolate"]\n').commit(files)
    project.check("--serial")
    assert replace(project, "cached.ts", "return 1", "return 2").plan().files() == {"a.test.ts", "b.test.ts"}


def test_a_flaky_pass_is_not_kept(project):
    flaky = 'import { test } from "vitest";\nlet n = 0;\ntest("it", { retry: 1 }, () => { if (!n++) throw Error() });'
    files = {"flaky.test.ts": flaky, "a.test.ts": spec("", ""), "package.json": FILES["package.json"]}
    project.use(RUNNER).configure(FILES["truegreen.toml"]).commit(files).check()
    assert project.plan().files() == {"flaky.test.ts"}


def test_an_unhandled_error_is_not_hidden_by_the_failure_beside_it(project):
    stray = spec("Promise.reject(Error()); return new Promise((done) => setTimeout(done, 20))", "")
    files = {"a.test.ts": stray, "z.test.ts": spec("expect(1).toBe(2)", ""), "package.json": FILES["package.json"]}
    project.use(RUNNER).configure(FILES["truegreen.toml"]).commit(files).check("--serial", "--keep-going", expect=1)
    assert "a.test.ts" in project.write({"z.test.ts": spec("", "")}).plan().files()
