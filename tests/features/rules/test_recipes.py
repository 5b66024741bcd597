"""Each recipe in the docs passes on a project that keeps it, and fails on one that does not."""

import re
from pathlib import Path

import pytest

from tests.features.rules.edits import APPS, JOBS, SCHEDULER

DOCS = (Path(__file__).parents[3] / "docs/rules.md").read_text()
RECIPES = {re.match(r"\[rules\.([\w-]+)", block)[1]: block for block in re.findall(r"(?s)```toml\n(.*?)```", DOCS)}

PROJECT = {
    **SCHEDULER.files,
    **JOBS.files,
    "ui/page.vue": "<script>import '../api'</script>",
    "db/pool.py": "",
    "deploy.sh": "set -euo pipefail\nAPPS=(a)",
    "lib/vendor.ts": "post('https://api.vendor.example/v1/charges', process.env.VENDOR_KEY)",
    "pm2.config.js": APPS.replace("[{", '[{ name: "sheet", script: "s.js", cron_restart: "* * * * *" }, {'),
    "models/Price.ts": "const PriceSchema = new Schema({ at: Date }); export default model('prices', PriceSchema)",
    "models/Move.ts": "const MoveSchema = new Schema({ to: String })",
    "etl/models.py": "class Price:\n  at: date\n  class Meta:\n    collection = 'prices'\nclass Move:\n  to: str",
    "rates.json": '{"vat": 19}',
    "lib/rates.ts": "export const FALLBACK = Object.freeze({ vat: 19 })",
    "plans.yaml": "plans: [{id: a}]",
    "old.ts": "setTimeout(f)",
    "no-timers.txt": "old.ts: calls setTimeout",
    "retired.toml": "[[plan]]\nid = 'b'",
}
BREAKS = {
    "one-scheduler": {"api.ts": "setInterval(f)"},
    "ui-stays-thin": {"ui/page.vue": "<script>import 'stripe'</script>"},
    "no-cycles": {"lib/a.ts": "import './b'", "lib/b.ts": "import './a'"},
    "layers": {"db/pool.py": "import etl.models"},
    "no-timers": {"old.ts": "setTimeout(f)\nsetTimeout(g)"},
    "jobs-connect": {"sync_b.ts": "import './lib/model'"},
    "deploy-is-strict": {"deploy.sh": "APPS=(a)"},
    "one-client": {"api.ts": "post(`${base}/v1/charges`)"},
    "jobs-registered": {"deploy.sh": "APPS=(b)"},
    "same-fields": {"models/Move.ts": "const MoveSchema = new Schema({ from: String })"},
    "same-collection": {"etl/models.py": PROJECT["etl/models.py"].replace("prices", "price")},
    "fallback-is-fresh": {"rates.json": '{"vat": 20}'},
    "ids-are-not-reused": {"plans.yaml": "plans: [{id: b}]"},
    "cron-runs-once": {"pm2.config.js": PROJECT["pm2.config.js"].replace("false", "true")},
}


@pytest.mark.parametrize("name", sorted(RECIPES | BREAKS))
def test_recipe(judge, name):
    [kept], [broken] = judge(RECIPES[name], PROJECT), judge(RECIPES[name], PROJECT | BREAKS[name])
    assert (kept.findings, kept.diagnostics, kept.status, broken.status) == ([], [], "pass", "fail")
