import { dollarsLike } from "../amounts.js";
import { ask, link, ofSpend, own, request, scope } from "../api.js";
import { card, facts, h, later, table, warnings } from "../dom.js";
import { firstSteps, stepsToAGrade } from "../first-steps.js";
import { choice, form } from "../forms.js";
import { askForFigures, figuresOf, whole } from "../receipt.js";
import { overTime } from "../spend-over-time.js";
import { count, counted, percent } from "../words.js";
import { runsTable } from "./runs.js";

export const title = "Where the money goes";
export const bar = { forSpend: true };

const ROWS = 8,
  LABELS = 3;
// Each key's heading, and its name for the spend that no value of it claims.
const KEYS = {
  service: ["Service", "No service"],
  model: ["Model", "No model"],
  agent: ["Agent", "No named agent"],
  kind: ["Kind", ""],
  tool: ["Tool", "Outside any tool"],
  conversation: ["Conversation", "In no conversation"],
};
const NOTES = {
  agent: "Calls belong to the nearest span that states gen_ai.agent.name.",
  tool: "A tool costs what its spans state or your price file says, and the calls made inside it.",
};
const wordsFor = (key) => KEYS[key] ?? [key.replace(/^label\./, ""), "Not stated"];

export async function draw() {
  // Any split gives the parts of the spend, and this one is read from stored sums.
  const [total, graded, labels] = await Promise.all([
    askForFigures("spend", { ...ofSpend, by: "layer" }),
    ask("total", { ...scope, level: "all" }),
    labelKeys(),
  ]);
  if (total.warnings.some((warning) => warning.code === "empty_store")) return firstSteps();
  if (!total.data.rows.length) return [card("No call passes these filters"), warnings(total)];
  const split = (key) => askForFigures("spend", { ...ofSpend, by: key, limit: ROWS });
  const chosen = own("by").by ?? "model";
  const offered = ["model", "service", ...labels, "agent", "tool", "kind"];
  const chooser = form("Show", choice("Split by", "by", offered));
  if (!offered.includes(chosen))
    throw Object.assign(new Error(`This page splits by one of: ${offered.join(", ")}.`), { parameter: "by" });
  const keys = [
    ...new Set(["service", "model", "agent", "tool", ...labels.slice(0, LABELS), chosen, "conversation"]),
  ];
  const splits = Object.fromEntries(keys.map((key) => [key, split(key)]));
  return [
    !graded.data.decisions && !total.data.graded_usd && stepsToAGrade(),
    h("div.columns", inAll(total), caches(total), trouble(total)),
    warnings(total),
    later(
      overTime(splits[chosen], wordsFor(chosen)[1]).then((chart) => card("Spend over time", chooser, chart)),
    ),
    h(
      "div.columns.halves",
      keys.map((key) => later(splits[key].then((answer) => ranking(key, answer)))),
    ),
    later(dearestRuns()),
  ];
}

/** A customer is what most people want first. */
async function labelKeys() {
  const { values } = (await request("values", { of: "labels" })).data;
  const isCustomer = (name) => Number(/customer|tenant|account/i.test(name));
  return values.toSorted((a, b) => isCustomer(b) - isCustomer(a)).map((name) => `label.${name}`);
}

function inAll(answer) {
  const { data } = answer;
  const figure = figuresOf(answer);
  const parts = { graded: "Graded", ungraded: "Ungraded", grader: "Graders' own" };
  const { spend } = dollarsLike(data.spend_usd, data.graded_usd, data.ungraded_usd, data.grader_usd);
  const isSplit = data.ungraded_usd !== data.spend_usd;
  return h(
    "section.card.lead",
    h("h2", "In all"),
    h("p.big", figure(spend(data.spend_usd, data.unpriced_calls), "spend_usd")),
    facts([
      ["Calls", figure(count(data.calls), "spend_usd")],
      [
        "Of unknown cost",
        data.unpriced_calls > 0 && figure(counted(data.unpriced_calls, "call"), "unpriced_calls"),
      ],
      ...Object.entries(parts).map(([part, name]) => [
        name,
        isSplit && figure(spend(data[`${part}_usd`], data.unpriced_in[part])),
      ]),
    ]),
  );
}

function caches(answer) {
  const { data } = answer;
  const figure = figuresOf(answer);
  const hits = `${count(data.cache_hits)} of ${counted(data.calls + data.cache_hits, "call")}`;
  const tokens = `${count(data.cached_input_tokens)} of ${counted(data.input_tokens, "input token")}`;
  return card(
    "Caches",
    facts([
      ["Prompt cache", figure([percent(data.cached_input_share), h("small", tokens)], "spend_usd")],
      [
        "Response cache",
        figure([percent(data.cache_hit_rate), h("small", hits)], "cache_hits", whole("spend_usd")),
      ],
    ]),
    h(
      "small",
      "The first is what providers say they read from a cache. The second is answers served again for nothing.",
    ),
  );
}

function trouble(answer) {
  const { data } = answer;
  const figure = figuresOf(answer);
  const { spend } = dollarsLike(data.crashed_usd, data.looped_usd);
  function spent(how) {
    const [usd, unpriced] = [data[`${how}_usd`], data.unpriced_in[how]];
    const share = usd > 0 && h("small", `${percent(usd / data.spend_usd)} of the spend`);
    return figure([spend(usd, unpriced), share], `${how}_usd`);
  }
  return card(
    "Runs that went wrong",
    facts([
      ["Crashed", spent("crashed")],
      ["Looped", spent("looped")],
    ]),
    h(
      "small",
      "A run crashed if it ended in an error. It looped if its model asked for the same tools five times in a row.",
    ),
  );
}

function ranking(key, answer) {
  const { rows, rest, spend_usd } = answer.data;
  const [heading, unclaimed] = wordsFor(key);
  const name = key === "conversation" ? "The dearest conversations" : `By ${heading.toLowerCase()}`;
  if (!rest && rows.every((row) => row[key] == null))
    return card(
      name,
      h("p.soft", `None of this spend has a known ${heading.toLowerCase()}.`),
      NOTES[key] && h("small", NOTES[key]),
    );
  const { spend } = dollarsLike([...rows, rest].map((row) => row?.spend_usd));
  function line(label, row, under) {
    const figure = figuresOf(answer, under);
    const share = `${(100 * row.spend_usd) / (spend_usd || 1)}%`;
    return [
      [label, h("div.share", { "--share": share })],
      figure(count(row.calls), "spend_usd"),
      row.input_tokens > 0 ? figure(percent(row.cached_input_share), "spend_usd") : null,
      figure(spend(row.spend_usd, row.unpriced_calls), "spend_usd"),
    ];
  }
  const lines = rows.map((row, at) => line(row[key] ?? h("em.soft", unclaimed), row, `rows/${at}/`));
  const isClaimed = (_, at) => rows[at][key] != null;
  return card(
    name,
    table(
      [heading, "Calls", "Cached", "Spend"],
      [
        ...lines.filter(isClaimed),
        ...(rest ? [line(h("em.soft", "All the rest"), rest, "rest/")] : []),
        ...lines.filter((its, at) => !isClaimed(its, at)),
      ],
      3,
      "ranking",
    ),
    NOTES[key] && h("small", NOTES[key]),
  );
}

async function dearestRuns() {
  const answer = await ask("runs", { ...ofSpend, limit: ROWS });
  const { runs } = answer.data;
  return (
    runs > 0 &&
    card(
      "The dearest runs",
      runsTable(answer.data.rows),
      runs > ROWS && h("a", { href: link("/runs", ofSpend) }, `All ${count(runs)} runs`),
    )
  );
}
