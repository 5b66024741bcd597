// The guards of a program that asks a model for interest rates, stores them, and publishes a note about them.

const RANGES = { deposit: [0.5, 15], mortgage: [1, 20] };
const HOSTS = { deposit: "bank.example", mortgage: "housing.example" };
const SATURATED = [429, 503, 504];
const RESERVE = 0.2;

function isPlausible(name, value) {
  const [low, high] = RANGES[name];
  return typeof value === "number" && value >= low && value <= high;
}

export function mergeRates(baseline, proposal) {
  const rates = { ...baseline };
  for (const name of Object.keys(RANGES)) {
    if (isPlausible(name, proposal[name])) rates[name] = proposal[name];
  }
  return rates;
}

export function isGrounded(name, value, url, retrieved) {
  if (!isPlausible(name, value)) return false;
  if (!URL.canParse(url)) return false;
  const { hostname } = new URL(url);
  if (hostname !== HOSTS[name] && !hostname.endsWith(`.${HOSTS[name]}`)) return false;
  return retrieved.includes(url);
}

const hasContent = (value) => (typeof value === "string" ? value.trim() !== "" : Number.isFinite(value));

export async function refresh(table, scrape) {
  const fresh = await scrape().catch(() => null);
  if (fresh === null || typeof fresh !== "object") return;
  const usable = Object.entries(fresh).filter(([, value]) => hasContent(value));
  const kept = table.get("rates");
  if (usable.length > 0) table.set("rates", { ...kept, ...Object.fromEntries(usable) });
}

export async function summarize(articles, { key, quota, remaining, ask }) {
  const summaries = [];
  if (!key) return summaries;
  for (let start = 0; start < articles.length; start += 2) {
    if (remaining - summaries.length <= quota * RESERVE) break;
    const reply = await ask(articles.slice(start, start + 2));
    if (SATURATED.includes(reply.status)) break;
    summaries.push(reply.text);
  }
  return summaries;
}

const LINK = /https?:\/\/[^\s)]*[^\s).,]|www\.\S+|(?<=\]\()[^)]+/g;
const NUMBER = /\d+(?:\.\d+)?/g;
const NUMBER_WORD = /\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|trillion)\b/i;

export async function mayPublish(text, facts, judge) {
  const links = text.match(LINK) ?? [];
  if (links.length < 1) return false;
  if (links.length > 1) return false;
  if (!links.every((link) => link === facts.link)) return false;
  const prose = text.normalize("NFKC").replace(LINK, "");
  if (NUMBER_WORD.test(prose)) return false;
  const known = [facts.deposit, facts.mortgage];
  if (!(prose.match(NUMBER) ?? []).every((number) => known.includes(Number(number)))) return false;
  try {
    return (await judge(text, { signal: AbortSignal.timeout(30_000) })) === "APPROVE";
  } catch {
    return false;
  }
}
