"""Imports that look as if they could use any file, and the neighbouring ones that really can."""

import pytest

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
def test_deno_and_bun_open_a_file_only_where_they_exist(repository, runs_in_node):
    project = Project("", "", ("a.ts",), runs_in_node=runs_in_node)
    graph = repository.graph({"a.ts": "globalThis.Deno?.readTextFile(a); Bun.file(a);"}, project=project)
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
