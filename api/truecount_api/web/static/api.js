// The REST API, and the filters that live in the URL.

import { OF_SPEND, OF_VERDICTS, SCOPE } from "./parameters.js";
import { bearing, token } from "./tokens.js";

// These are a reader's own choices, and follow them from page to page.
export const CARRIED = ["margin"];

export const here = withWholeDay(new URLSearchParams(location.search));

/** `to` is left out of a period, so the same date at both ends would select nothing. It means that day. */
function withWholeDay(address) {
  const [from, to] = ["from", "to"].map((name) => address.get(name)?.trim());
  const start = /^\d{4}-\d\d-\d\d$/.test(from) && from === to ? Date.parse(from) : Number.NaN;
  if (!Number.isNaN(start)) {
    address.set("to", new Date(start + 86400e3).toISOString().slice(0, 10));
    history.replaceState(null, "", `?${address}`);
  }
  return address;
}

async function reached(url, options) {
  return fetch(url, options).catch(() => {
    throw new Error("The service cannot be reached.");
  });
}

/** How the service is set up, and what a token may do there. */
export const settingsFor = async (value) =>
  (await reached("/static/settings.json", { headers: bearing(value) })).json();
export const settings = await settingsFor(null);

const isLabel = (name) => name.startsWith("label.");
const all = (names) => Object.fromEntries(names.map((name) => [name, here.getAll(name)]));
const picked = (names) => all([...here.keys()].filter((name) => names.includes(name) || isLabel(name)));

/** The filters that every route takes; those of a route about verdicts; and those of spend and runs. */
export const scope = picked(SCOPE);
export const filters = picked([...SCOPE, ...OF_VERDICTS]);
export const ofSpend = picked([...SCOPE, ...OF_SPEND]);

const used = new Set();

/** The page's own parameters. */
export function own(...names) {
  for (const name of names) used.add(name);
  return Object.fromEntries(names.map((name) => [name, here.get(name) ?? undefined]));
}

/** The names in the address that the page has neither read nor sent so far. */
export const unused = () => [...new Set(here.keys())].filter((name) => !used.has(name));

/** A null selects what states no value, and an undefined is left out. */
function address(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value !== undefined)
      .map((value) => [name, value ?? ""]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The address of a page. */
export const link = (path, parameters = {}) => address(path, { ...parameters, ...carried(parameters) });
const carried = (parameters) => all(CARRIED.filter((name) => !(name in parameters)));

/** It is told of each refusal of a value in the address, as an event whose `detail` is the error. */
export const refusals = new EventTarget();

/** @param {{body?: string | Blob, type?: string, method?: string, reviver?: any}} [sent] */
export async function request(route, parameters = {}, sent = {}) {
  const { body, type, reviver, method = body ? "POST" : "GET" } = sent;
  const isReading = method === "GET" || route === "sql";
  const headers = {
    ...bearing(isReading ? token.get() : token.forWriting()),
    ...(type && { "content-type": type }),
  };
  const response = await reached(address(`/api/v1/${route}`, parameters), { method, headers, body });
  const answer = await response
    .text()
    .then((text) => JSON.parse(text, reviver))
    .catch(() => null);
  if (response.ok && answer) return answer;
  throw refusal(response, answer);
}

function refusal(response, problem) {
  const { detail = `The service answered ${response.status}.`, code, parameter } = problem ?? {};
  return Object.assign(new Error(detail), { code, parameter });
}

/** A file that the service makes. A plain link could not carry the token. */
export async function fetchFile(route, parameters) {
  const response = await reached(address(`/api/v1/${route}`, parameters), { headers: bearing(token.get()) });
  const name = response.headers.get("content-disposition")?.match(/filename\*=UTF-8''(.+)/)?.[1];
  if (!response.ok || !name) throw refusal(response, await response.json().catch(() => null));
  return new File([await response.blob()], decodeURIComponent(name));
}

/** A request on the page's behalf. A name in the address that no route knows goes with it, to be refused. */
export async function ask(route, parameters = {}, sent = {}) {
  if (sent.body || sent.method) return request(route, parameters, sent);
  const misspelt = unused().filter((name) => !settings.parameters.includes(name) && !isLabel(name));
  for (const name of Object.keys(parameters)) if (parameters[name] !== undefined) used.add(name);
  return request(route, { ...all(misspelt), ...parameters }, sent).catch((error) => {
    if (here.has(error.parameter)) refusals.dispatchEvent(new CustomEvent("refusal", { detail: error }));
    throw error;
  });
}

/** A whole number past 2^53 becomes a BigInt. A browser that cannot give its digits marks it as rounded. */
function exactly(_, value, context) {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  if (!context) return `≈${value}`;
  return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

export const sql = (text) =>
  request("sql", {}, { body: JSON.stringify({ sql: text }), type: "application/json", reviver: exactly });
