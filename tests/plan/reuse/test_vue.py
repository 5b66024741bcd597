"""A component's compiler reads more than its script runs."""

import pytest

from tests.plan.reuse.projects import causes, replace

RUNNER = "vue"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
    "package.json": '{"type": "module", "devDependencies": {"vitest": "*", "vue": "*", "@vitejs/plugin-vue": "*"}}',
    "vitest.config.js": 'import vue from "@vitejs/plugin-vue";\nexport default { plugins: [vue()] };\n',
    "props.ts": "export interface Props { name: string }\n",
    "Card.vue": """
        <script setup lang="ts">
        import type { Props } from "./props";
        defineProps<Props>();
        function clicked() { return 1 }
        </script>
        <template><p @click="clicked">Hello</p></template>
    """,
    "card.test.ts": """
        import { expect, test } from "vitest";
        import Card from "./Card.vue";
        test("it", () => expect(Card.props).toHaveProperty("name"));
    """,
}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("Card.vue", "Hello", "Bye", {"card": "top-level"}),
        ("Card.vue", "return 1", "return 2", {"Card.vue": "witness"}),
    ],
)
def test_an_edit(warm, path, old, new, expected):
    assert causes(replace(warm, path, old, new).plan()) == expected


def test_the_types_that_props_are_made_from(warm):
    assert causes(replace(warm, "props.ts", "name", "title").plan()).keys() == {"card"}
