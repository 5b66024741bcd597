import { isGrounded, mayPublish, refresh, summarize } from "./rates.mjs";

export { mergeRates as band } from "./rates.mjs";

export const grounding = ({ name, value, url }, retrieved) => isGrounded(name, value, url, retrieved);

export async function refreshing(store, produce) {
  await refresh({ get: (key) => store[key], set: (key, value) => (store[key] = value) }, produce);
}

export const spend = async ({ items, ...account }, call) => summarize(items, { ...account, ask: call });

export const publication = async (text, context, judge) => mayPublish(text, context, judge);
