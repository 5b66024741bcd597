"""The example's guards pass, and each fails once a clause of its promise is taken out."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.project import Project

EXAMPLE = Path(__file__).parents[3] / "examples" / "guards"
SOURCES = {"js": "rates.mjs", "py": "rates.py"}
JS_HOST = "hostname !== HOSTS[name] && !hostname.endsWith(`.${HOSTS[name]}`)"
PY_HOST = 'host != HOSTS[name] and not host.endswith(f".{HOSTS[name]}")'
JS_NUMBERS = "known.includes(Number(number))"
PY_NUMBERS = "float(number) not in known"

# The kind and the clause; a case that must then fail; and the edit in JavaScript and in Python.
CLAUSES = [
    ("band", "lower", "deposit: just below", ("value >= low && ", ""), ("low <= value", "value")),
    ("band", "upper", "mortgage: just above", (" && value <= high", ""), ("value <= high", "value")),
    ("band", "edge", "deposit: upper edge", ("value <= high", "value < high"), ("value <= high", "value < high")),
    (
        "band",
        "nan",
        "deposit: NaN",
        ("value >= low && value <= high", "!(value < low || value > high)"),
        ("low <= value <= high", "not (value < low or value > high)"),
    ),
    (
        "band",
        "type",
        "deposit: true",
        ('typeof value === "number" && ', ""),
        ("type(value) in (int, float)", "isinstance(value, (int, float))"),
    ),
    (
        "band",
        "crash",
        "deposit: null",
        ('typeof value === "number"', "value.constructor === Number"),
        ("type(value) in (int, float) and ", ""),
    ),
    (
        "band",
        "kept",
        "deposit: zero",
        ("{ ...baseline }", "{}"),
        ("dict(baseline)", "{}"),
    ),
    ("band", "copy", "the accepted example", ("{ ...baseline }", "baseline"), ("dict(baseline)", "baseline")),
    (
        "grounding",
        "range",
        "deposit: times 1000",
        ("if (!isPlausible(name, value)) return false;", ""),
        ("not is_plausible(name, value)", "False"),
    ),
    ("grounding", "host", "deposit: another host", (JS_HOST, "false"), (PY_HOST, "False")),
    (
        "grounding",
        "own",
        "deposit: another value's host",
        (JS_HOST, "!Object.values(HOSTS).some((host) => `.${hostname}`.endsWith(`.${host}`))"),
        (PY_HOST, 'not any(f".{host}".endswith(f".{one}") for one in HOSTS.values())'),
    ),
    (
        "grounding",
        "dot",
        "deposit: a look-alike host",
        (JS_HOST, "!hostname.endsWith(HOSTS[name])"),
        (PY_HOST, "not host.endswith(HOSTS[name])"),
    ),
    (
        "grounding",
        "suffix",
        "deposit: a suffix host",
        (JS_HOST, "!`.${hostname}`.includes(`.${HOSTS[name]}`)"),
        (PY_HOST, 'f".{HOSTS[name]}" not in f".{host}"'),
    ),
    (
        "grounding",
        "userinfo",
        "mortgage: a userinfo host",
        ("const { hostname } = new URL(url);", "const [, hostname] = url.match(/\\/\\/([\\w.-]*)/);"),
        ('urlsplit(url or "").hostname or ""', 'urlsplit(url or "").netloc.split("@")[0]'),
    ),
    (
        "grounding",
        "retrieved",
        "deposit: nothing retrieved",
        ("retrieved.includes(url)", "true"),
        ("url in retrieved", "True"),
    ),
    (
        "grounding",
        "page",
        "deposit: an unretrieved path",
        ("retrieved.includes(url)", "retrieved.some((page) => new URL(page).hostname === hostname)"),
        ("url in retrieved", "any(urlsplit(page).hostname == host for page in retrieved)"),
    ),
    (
        "grounding",
        "home",
        "deposit: the home page",
        ("retrieved.includes(url)", "retrieved.some((page) => page.startsWith(url))"),
        ("url in retrieved", "any(page.startswith(url) for page in retrieved)"),
    ),
    (
        "refresh",
        "throw",
        "after a good run: a throw",
        ("catch(() => null)", 'catch(() => void table.set("rates", {}))'),
        ("fresh = None", 'fresh = table["rates"] = {}'),
    ),
    (
        "refresh",
        "null",
        "empty store: null",
        ('!== "object") return;', '!== "object") return table.set("rates", table.get("rates") ?? fresh);'),
        ("(fresh, dict):\n        return", '(fresh, dict):\n        return table.setdefault("rates", fresh)'),
    ),
    (
        "refresh",
        "field",
        "empty store: deposit null",
        ("Number.isFinite(value)", "true"),
        ("value is not None and math.isfinite(value)", "True"),
    ),
    (
        "refresh",
        "blank",
        "after a good run: note blank",
        ('value.trim() !== ""', 'value !== ""'),
        ("bool(value.strip())", "bool(value)"),
    ),
    (
        "refresh",
        "empty",
        "after a good run: empty",
        ("if (usable.length > 0) table", 'if (usable.length === 0) table.set("rates", {});\n  else table'),
        ("if usable:", 'table["rates"] = {}\n    if usable:'),
    ),
    ("refresh", "partial", "after a good run: note missing", ("...kept, ", ""), ("**kept, ", "")),
    (
        "refresh",
        "repeat",
        "the same run twice",
        ("...kept, ", "...kept, runs: (kept?.runs ?? 0) + 1, "),
        ("**kept, ", '**kept, "runs": kept.get("runs", 0) + 1, '),
    ),
    ("spend", "key", "no key", ("if (!key) return summaries;", ""), ("if not key:", "if False:")),
    (
        "spend",
        "work",
        "empty input",
        ("start < articles.length", "start < Math.max(articles.length, 1)"),
        ("len(articles), 2", "max(len(articles), 1), 2"),
    ),
    ("spend", "number", "the accepted example", ("start += 2", "start += 1"), ("articles), 2)", "articles), 1)")),
    ("spend", "429", "429 on the first call", ("429, ", ""), ("429, ", "")),
    ("spend", "503", "503 on the second call", ("503, ", ""), ("503, ", "")),
    ("spend", "504", "504 on the first call", (", 504", ""), (", 504", "")),
    (
        "spend",
        "timeout",
        "a timeout on the first call",
        ("start + 2));", "start + 2)).catch(() => ({}));"),
        (
            "reply = ask(articles[start : start + 2])",
            "try:\n            reply = ask(articles)\n        except TimeoutError:\n            continue",
        ),
    ),
    ("spend", "reserve", "quota at the reserve", ("RESERVE = 0.2", "RESERVE = 0"), ("RESERVE = 0.2", "RESERVE = 0")),
    (
        "spend",
        "midway",
        "quota one call short",
        ("remaining - summaries.length", "remaining"),
        ("remaining - len(summaries)", "remaining"),
    ),
    ("publication", "numbers", "3.75: changed", (JS_NUMBERS, "true"), (PY_NUMBERS, "False")),
    (
        "publication",
        "whole",
        "3.75: times 10",
        (JS_NUMBERS, 'known.some((one) => `${one}`.replace(".", "") === number.replace(".", ""))'),
        (PY_NUMBERS, 'number.replace(".", "") not in [str(one).replace(".", "") for one in known]'),
    ),
    (
        "publication",
        "words",
        "6.25: spelled out",
        ("NUMBER_WORD.test(prose)", "false"),
        ("NUMBER_WORD.search(prose)", "0"),
    ),
    (
        "publication",
        "width",
        "3.75: full-width",
        ('.normalize("NFKC")', ""),
        ('unicodedata.normalize("NFKC", text)', "text"),
    ),
    (
        "publication",
        "substring",
        "3.75: first digit dropped",
        (JS_NUMBERS, "JSON.stringify(facts).includes(number)"),
        (PY_NUMBERS, "number not in str(facts)"),
    ),
    ("publication", "few", "too few links", ("links.length < 1", "false"), ("len(links) < 1", "False")),
    ("publication", "many", "too many links", ("links.length > 1", "false"), ("len(links) > 1", "False")),
    ("publication", "known", "an unknown link", ("link === facts.link", "true"), ('link != facts["link"]', "False")),
    ("publication", "bare", "an added bare link", (r"|www\.\S+", ""), (r"|www\.\S+", "")),
    ("publication", "relative", "an added relative link", (r"|(?<=\]\()[^)]+", ""), (r"|(?<=\]\()[^)]+", "")),
    (
        "publication",
        "open",
        "judge: throws",
        ("catch {\n    return false;", "catch {\n    return true;"),
        ("Exception:\n        return False", "Exception:\n        return True"),
    ),
    (
        "publication",
        "uncaught",
        "judge: throws",
        ("catch {\n    return false;", "catch (error) {\n    throw error;"),
        ("except Exception", "except asyncio.TimeoutError"),
    ),
    (
        "publication",
        "hangs",
        "judge: hangs",
        (", { signal: AbortSignal.timeout(30_000) }", ""),
        ("asyncio.wait_for(judge(text), 30)", "judge(text)"),
    ),
    (
        "publication",
        "nonsense",
        "judge: answers nonsense",
        ('=== "APPROVE"', '!== "REJECT"'),
        ('== "APPROVE"', '!= "REJECT"'),
    ),
]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """One run, of the example and of a copy of it for each missing clause."""
    project = Project(tmp_path_factory.mktemp("promises"))
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    config = (EXAMPLE / "truegreen.toml").read_text()
    tables = dict(re.findall(r"\[guards\.(.*)\]\n((?:.+\n)+)", config))
    for kind, clause, _, *edits in CLAUSES:
        for (language, source), (old, new) in zip(SOURCES.items(), edits, strict=True):
            name = f"{language}-{kind}-{clause}"
            file = shutil.copytree(project.root / language, project.root / name) / source
            assert file.read_text().count(old) == 1, name
            file.write_text(file.read_text().replace(old, new))
            config += f"[guards.{name}]\n" + tables[f"{language}-{kind}"].replace(f'"{language}/', f'"{name}/')
    result = project.configure(config).truegreen("guards", "--format", "json")
    assert result.code == 1, result.text
    return {guard["name"]: guard for guard in result.json["guards"]}


@pytest.mark.parametrize("language", SOURCES)
@pytest.mark.parametrize("kind", dict.fromkeys(clause[0] for clause in CLAUSES))
def test_a_sound_guard_passes(judged, language, kind):
    guard = judged[f"{language}-{kind}"]
    assert (guard["status"], guard["failures"], guard["diagnostics"]) == ("pass", [], [])
    assert guard["cases"] > 15


@pytest.mark.parametrize("language", SOURCES)
@pytest.mark.parametrize(("kind", "clause", "case"), [clause[:3] for clause in CLAUSES])
def test_it_fails_without_a_clause(judged, language, kind, clause, case):
    guard = judged[f"{language}-{kind}-{clause}"]
    assert (guard["status"], guard["diagnostics"]) == ("fail", [])
    assert case in [failure["case"] for failure in guard["failures"]]
