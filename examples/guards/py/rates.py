"""The guards of a program that asks a model for interest rates, stores them, and publishes a note about them."""

import asyncio
import math
import re
import unicodedata
from urllib.parse import urlsplit

RANGES = {"deposit": (0.5, 15), "mortgage": (1, 20)}
HOSTS = {"deposit": "bank.example", "mortgage": "housing.example"}
SATURATED = (429, 503, 504)
RESERVE = 0.2

LINK = re.compile(r"https?://[^\s)]*[^\s).,]|www\.\S+|(?<=\]\()[^)]+")
NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
NUMBER_WORD = re.compile(
    r"(?i)\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|trillion)\b"
)


def is_plausible(name, value):
    low, high = RANGES[name]
    return type(value) in (int, float) and low <= value <= high


def merge_rates(baseline, proposal):
    rates = dict(baseline)
    for name in RANGES:
        if is_plausible(name, proposal.get(name)):
            rates[name] = proposal[name]
    return rates


def is_grounded(name, value, url, retrieved):
    if not is_plausible(name, value):
        return False
    host = urlsplit(url or "").hostname or ""
    if host != HOSTS[name] and not host.endswith(f".{HOSTS[name]}"):
        return False
    return url in retrieved


def has_content(value):
    return bool(value.strip()) if isinstance(value, str) else value is not None and math.isfinite(value)


def refresh(table, scrape):
    try:
        fresh = scrape()
    except RuntimeError:
        fresh = None
    if not isinstance(fresh, dict):
        return
    usable = {name: value for name, value in fresh.items() if has_content(value)}
    kept = table.get("rates", {})
    if usable:
        table["rates"] = {**kept, **usable}


def summarize(articles, ask, *, key, quota, remaining):
    summaries = []
    if not key:
        return summaries
    for start in range(0, len(articles), 2):
        if remaining - len(summaries) <= quota * RESERVE:
            break
        reply = ask(articles[start : start + 2])
        if reply["status"] in SATURATED:
            break
        summaries.append(reply.get("text"))
    return summaries


async def may_publish(text, facts, judge):
    links = LINK.findall(text)
    if len(links) < 1:
        return False
    if len(links) > 1:
        return False
    if any(link != facts["link"] for link in links):
        return False
    prose = LINK.sub("", unicodedata.normalize("NFKC", text))
    if NUMBER_WORD.search(prose):
        return False
    known = (facts["deposit"], facts["mortgage"])
    if any(float(number) not in known for number in NUMBER.findall(prose)):
        return False
    try:
        return await asyncio.wait_for(judge(text), 30) == "APPROVE"
    except Exception:
        return False
