"""Imports that look as if they could use any file, and the neighbouring ones that really can."""

import pytest

from truegreen.model.graph import EdgeKind
from truegreen.model.suite import Project

MANIFEST = {"package.json": '{"devDependencies": {"vite": "*", "jsdom": "*", "tailwindcss": "*"}}'}


@pytest.mark.parametrize(
    ("code", "is_open"),
    [
        ('import { defineConfig as define, loadEnv, type Other } from "vite";', False),
        ('import { defineConfig, build } from "vite";', True),
        ('import { build as defineConfig } from "vite";', True),
        ('import vite, { defineConfig } from "vite";', True),
        ('import * as vite from "vite";', True),
        ('import { defineConfig } from "vite"; import("vite");', True),
        ('import plugin from "tailwindcss/plugin";', False),
        ('import tailwind from "tailwindcss";', True),
        ('import { JSDOM } from "jsdom"; new JSDOM("<p>");', False),
        ('import { JSDOM } from "jsdom"; JSDOM.fromFile(page);', True),
        ('import { JSDOM } from "jsdom"; new JSDOM(page, { resources });', True),
        ('export const options = { resources: "usable" };', True),
    ],
)
def test_only_some_exports_reach_out(repository, code, is_open):
    graph = repository.graph({"a.ts": code} | MANIFEST)
    assert bool(graph.openings or graph.packages) == is_open


@pytest.mark.parametrize("runs_in_node", [False, True])
@pytest.mark.parametrize("code", ["globalThis.Deno?.readTextFile(a); Bun.file(a);", 'import("bun:sqlite");'])
def test_deno_and_bun_open_a_file_only_where_they_exist(repository, runs_in_node, code):
    project = Project("", "", ("a.ts",), runs_in_node=runs_in_node)
    graph = repository.graph({"a.ts": code}, project=project)
    assert bool(graph.openings) != runs_in_node


@pytest.mark.parametrize(("more", "is_installed"), [(', "exports": "./lib.js"', False), (', "main": "./lib.js"', True)])
def test_a_package_with_exports_finds_itself_whatever_its_examples_install(repository, more, is_installed):
    files = {
        "a.js": 'import "lib";',
        "lib.js": "",
        "package.json": f'{{"name": "lib"{more}}}',
        "example/package.json": '{"dependencies": {"lib": "1"}}',
    }
    graph = repository.graph(files)
    assert "lib.js" in graph.edges
    assert bool(graph.packages) == is_installed


AS_TYPE = 'import { B } from "./b"; let b: B;'
VERBATIM = '{"compilerOptions": {"verbatimModuleSyntax": true}}'


@pytest.mark.parametrize(
    ("files", "is_loaded"),
    [
        ({"a.ts": AS_TYPE, "tsconfig.json": "{}"}, False),
        ({"a.tsx": 'import { type A, B as C } from "./b"; <p c={a.C as C} />;'}, False),
        ({"a.ts": AS_TYPE + "new B();"}, True),
        ({"a.ts": AS_TYPE + "export { B };"}, True),
        ({"a.ts": AS_TYPE + "class C extends B {}"}, True),
        ({"a.ts": AS_TYPE + "f({ B });"}, True),
        ({"a.tsx": AS_TYPE + "<B />;"}, True),
        ({"a.tsx": 'import { H } from "./b"; <p />;'}, True),
        ({"a.ts": 'import { B, c } from "./b"; let b: B = c;'}, True),
        ({"a.ts": 'import c, { B } from "./b"; let b: B = c;'}, True),
        ({"a.ts": 'import { B } from "./b.ts"; let b: B;'}, True),
        ({"a.vue": f'<script setup lang="ts">{AS_TYPE}</script><template><B /></template>'}, True),
        ({"a.ts": AS_TYPE, "tsconfig.json": VERBATIM}, True),
        ({"a.ts": AS_TYPE, "tsconfig.json": '{"extends": "installed"}'}, True),
        ({"a.ts": AS_TYPE, "tsconfig.json": '{"references": [{"path": "c/d.json"}]}', "c/d.json": VERBATIM}, True),
    ],
)
def test_an_import_that_is_used_only_for_types_is_dropped(repository, files, is_loaded):
    graph = repository.graph(files | {"b.ts": ""}, project=Project("", "", (), drops_type_imports=True))
    kinds = {edge.kind for edge in graph.edges[next(iter(files))] if edge.target == "b.ts"}
    assert (EdgeKind.RUNTIME in kinds) == is_loaded
