"""A compiler that checks types: a test depends on those that it can reach."""

import json

import pytest

from tests.plan.reuse.projects import causes, replace


def spec(imports, code):
    return f'{imports}\ndeclare const test: any;\ntest("it", () => {{ {code}; }});\n'


def tsconfig(**options):
    return json.dumps({"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": True, **options}})


RUNNER = "ts-jest"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "jest"\nargs = ["--runInBand"]\n',
    "package.json": '{"version": "1.0.0", "jest": {"preset": "ts-jest"}}',
    "tsconfig.json": tsconfig(),
    "README.md": "Title\n",
    "src/math.ts": """
        import type { Size } from "./size";
        export function add(a: Size): number { return a + 1; }
        export function sub(a: Size): number { return a - 1; }
        export function idle(): number { return 0; }
        export function inferred() { return 10; }
    """,
    "src/size.ts": "export type Size = number;\n",
    "src/label.ts": "export type Label = string;\n",
    "src/globals.ts": 'import type { Label } from "./label";\ndeclare global { var label: Label; }\n',
    "src/env.d.ts": "declare var env: string;\n",
    "src/apart.ts": 'import "./size";\nexport const apart = 1;\n',
    "src/lone.ts": "export function lone(): string { return typeof label; }\n",
    "src/add.spec.ts": spec('import { add } from "./math";', "add(1)"),
    "src/sub.spec.ts": spec('import { inferred, sub } from "./math";', "sub(1); (): number => inferred()"),
    "src/lone.spec.ts": spec('import { lone } from "./lone";', "lone()"),
}
ALL = {"add", "sub", "lone"}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("README.md", "Title", "Other", set()),
        ("package.json", "1.0.0", "1.0.1", set()),
        ("src/math.ts", "a + 1", "a + 2", {"add"}),
        ("src/math.ts", "return 0", "return 1", {"src/math.ts"}),
        ("src/math.ts", "return 10", "return '10'", {"add", "sub"}),
        ("src/size.ts", "number", "string", {"add", "sub"}),
        ("src/apart.ts", "= 1", "= 2", set()),
        ("src/apart.ts", "./size", "./label", set()),
        ("src/add.spec.ts", "add(1)", "add(2)", {"add"}),
        ("src/apart.ts", "./size", "typescript", ALL),
        ("src/apart.ts", "export const", "declare global { var label: 1; } export const", ALL),
        ("src/label.ts", "string", "number", ALL),
        ("src/env.d.ts", "string", "number", ALL),
        ("tsconfig.json", '"types"', '"noUnusedLocals": true, "types"', ALL),
    ],
)
def test_who_an_edit_reaches(warm, path, old, new, expected):
    assert causes(replace(warm, path, old, new).plan()).keys() == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("src/new.ts", 'export * from "./math";', set()),
        ("src/new.spec.ts", spec('import "./lone";', ""), {"new"}),
        ("src/deep/new.ts", "declare var env: number;", ALL),
        ("src/env.ts", "export {};", ALL),
    ],
)
def test_who_a_new_file_reaches(warm, path, text, expected):
    assert causes(warm.write({path: text}).plan()).keys() == expected


def test_a_type_error_in_a_function_that_never_ran(warm):
    result = replace(warm, "src/math.ts", "return 0", "return '0'").check(expect=1)
    assert "TS2322" in result.text


def test_where_each_module_is_compiled_alone_types_reach_nobody(project):
    project.use(RUNNER).commit(FILES | {"tsconfig.json": tsconfig(isolatedModules=True)}).check()
    replace(project, "src/size.ts", "number", "string")
    assert causes(replace(project, "src/math.ts", "return 10", "return '10'").plan()) == {"src/math.ts": "witness"}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("src/math.ts", "a + 1", "a + 2", {"add", "sub"}),
        ("src/size.ts", "export", "declare global { var label: 1; } export", ALL),
        ("src/size.ts", "export", 'import "typescript"; export', ALL),
        ("src/label.ts", "string", "number", ALL),
    ],
)
def test_with_no_record_global_types_reach_every_test(warm, path, old, new, expected):
    base = warm.git("commit-tree", "-m", "Green", warm.git("write-tree"))
    plan = replace(warm, path, old, new).plan("--base", base, TRUEGREEN_HOME=str(warm.base / "no-passes"))
    assert causes(plan).keys() == expected
