import { dollarsLike } from "../amounts.js";
import { ask, fetchFile, here, link, own } from "../api.js";
import { badge, card, facts, failure, h, present, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { breakdown } from "../statement/breakdown.js";
import { bridge } from "../statement/bridge.js";
import * as prose from "../statement/prose.js";
import { counted, outOf, percent, SOURCES } from "../words.js";

const { name } = own("name");

export const title = `Statement ${name ?? ""}`;

const by = here.getAll("by");
const route = `statements/${encodeURIComponent(name || "-")}`;

export async function draw() {
  const answer = await ask(route, { by });
  const { data } = answer;
  // With two digits more than usual, since a change is smaller than the figure.
  const each = dollarsLike([data.then, data.now].map((its) => its.cost_per_correct_usd / 100));
  const closed = `closed on ${prose.when(data.closed_at, data.tz)}`;
  const stood = prose.worthAdding(data.warnings_then);
  return [
    h(
      "div.row.apart",
      h("div", h("p", `${prose.period(data)}, ${closed}`), h("small", prose.selection(data))),
      downloads(),
    ),
    h(
      "div.columns",
      headline(
        "lead",
        ["Reported ", data.provisional && badge("review", "provisional")],
        data.then,
        each,
        data.receipt,
      ),
      headline("beside", "Today", data.now, each, answer.query),
    ),
    data.outlook &&
      h("section.card.warnings", h("h2", "Provisional"), h("p", prose.outlook(data, each.money))),
    bridge(route, answer, each),
    stood.length > 0 &&
      h(
        "section.card.warnings",
        h("h2", "Warnings at closing"),
        h(
          "ul",
          stood.map((its) => h("li", its.message)),
        ),
      ),
    warnings({ warnings: prose.worthAdding(answer.warnings, stood) }),
    card("The providers' bills", h("p", prose.bill(data))),
    keys(data.labels),
    data.breakdowns.filter((its) => its.rows.length).map((its) => breakdown(data, its)),
    h(
      "small",
      "The breakdowns are as reported, and each line opens its decisions as they stand today. ",
      "All spend adds ungraded work and graders to the graded decisions' spend, so it is the amount to charge back.",
    ),
  ];
}

function headline(kind, heading, its, { money, perCorrect }, receipt) {
  const figure = figuresOf({ query: receipt });
  const [low, high] = its.cost_per_correct_ci ?? [];
  const reason = prose.whyNoFigure(its);
  return h(
    `section.card.${kind}`,
    h("div", h("h2", heading), h("small", `By ${its.source}: ${SOURCES[its.source].toLowerCase()}`)),
    h(
      "div",
      h("p.big", figure(reason ? "None" : perCorrect(its))),
      h("small", reason ?? "per correct decision, wrong answers included"),
    ),
    its.decisions > 0 &&
      facts([
        ["95% CI", low != null && (high > 1000 * low ? "too few cases" : `${money(low)} to ${money(high)}`)],
        ["Correct", `${outOf(its.correct, its.decisions)} (${percent(its.correct_rate)})`],
        ["Spend", dollarsLike(its.spend_usd / 10).spend(its.spend_usd, its.unpriced)],
        ["Unpriced", its.unpriced > 0 && counted(its.unpriced, "decision")],
        ["Coverage", its.coverage != null && `${percent(its.coverage)} of the agents' priced spend`],
      ]),
  );
}

function keys(labels) {
  const options = new Set(["", "decision_type", "model", "service", ...labels, ...by]);
  const option = (value) =>
    h("option", { value, selected: value === (by[0] ?? "") }, value || "the keys it was closed with");
  function submit(event) {
    event.preventDefault();
    location.href = link("/statement", { name, by: new FormData(event.target).get("by") || undefined });
  }
  return h(
    "form",
    { onsubmit: submit },
    h("label", "Break down by", h("select", { name: "by" }, [...options].map(option))),
    h("button", { type: "submit" }, "Show"),
  );
}

function downloads() {
  const fault = h("div");
  async function save(button, format) {
    button.disabled = true;
    fault.replaceChildren();
    try {
      const file = await fetchFile(`${route}/export`, { format, by });
      h("a", { href: URL.createObjectURL(file), download: file.name }).click();
    } catch (error) {
      fault.append(...present(failure(error)));
    }
    button.disabled = false;
  }
  const button = (text, format) => h("button", { onclick: (event) => save(event.target, format) }, text);
  return h(
    "div",
    h("div.row", button("Download to print", "html"), button("Download for Excel", "xlsx")),
    fault,
  );
}
