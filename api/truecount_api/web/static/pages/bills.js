import { withToken } from "../access.js";
import { dollarsLike } from "../amounts.js";
import { ask, link, own, request, scope } from "../api.js";
import { badge, card, facts, h, later, onDemand, table, warnings } from "../dom.js";
import { chip, field, form } from "../forms.js";
import { figuresOf } from "../receipt.js";
import { count, counted, moment } from "../words.js";

export const title = "The bill against the count";

const FIELDS = ["from", "to"];

export const controls = () => [
  form(
    "Apply",
    field("From", "from", "30d, or a date"),
    field("To", "to", "now"),
    field("Provider", "provider", "any"),
  ),
  // Filters that came from another page narrow only the counted side, so they can be removed but not added.
  Object.keys(scope)
    .filter((name) => !FIELDS.includes(name))
    .map(chip),
];

const HARMLESS = ["not_calls", "midnight", "partial_day", "filtered_out"];
const words = (code) => code.replaceAll("_", " ");
const causeOf = ({ cause }) =>
  badge(cause === "agrees" ? "correct" : HARMLESS.includes(cause) ? cause : "review", words(cause));

export async function draw() {
  const answer = await ask("reconciliation", { ...scope, ...own("provider") });
  const { rows, price_rows } = answer.data;
  // A bill is read in cents, so a fraction of a cent in one row does not set the places of all.
  const dollars = dollarsLike(answer.data.billed_usd);
  const differs = (row) => row.billed_only_calls || row.counted_only_calls || row.other_cost_calls;
  return [
    rows.length > 0 && totals(answer, dollars),
    warnings(answer),
    price_rows.length > 0 &&
      card(
        "Prices that close the gap",
        h("p.soft", "Put these in your price file, in place of any row with the same model and date."),
        h("pre", price_rows.join("\n")),
      ),
    rows.length > 0 &&
      card(
        "By day, provider and model",
        cells(answer, dollars),
        rows.some(differs) && onDemand("The calls that differ", unmatched),
      ),
    importing(),
    later(imported()),
  ];
}

function totals(answer, dollars) {
  const { billed_usd, counted_usd, gap_usd, unbilled_usd, causes, other_charges } = answer.data;
  const { money } = dollars;
  const sums = `Billed ${money(billed_usd)} · counted ${money(counted_usd)} · a gap of ${money(gap_usd)}`;
  const apart = other_charges.map((its) => [`${its.provider}: ${its.category}`, money(its.billed_usd)]);
  if (unbilled_usd) apart.push(["Counted, with no bill", money(unbilled_usd)]);
  return card(
    null,
    h("div.total", figuresOf(answer)(sums)),
    table(
      ["Likely cause", "Rows", "Gap"],
      causes.map((its) => [causeOf(its), count(its.rows), money(its.gap_usd)]),
      2,
    ),
    apart.length > 0 && [h("p.soft", "These are in no row:"), facts(apart)],
  );
}

function cells(answer, dollars) {
  const figure = figuresOf(answer);
  const line = (row) => [
    row.day,
    [row.model ?? "(no model)", h("small", [row.provider, row.billed_model].filter(Boolean).join(" · "))],
    [causeOf(row), h("small", row.reason)],
    dollars.money(row.billed_usd),
    [
      figure(dollars.spend(row.counted_usd, row.unpriced_calls)),
      h("small", counted(row.calls, "call")),
      row.matched_calls != null && h("small", `${count(row.matched_calls)} matched by id`),
    ],
    dollars.money(row.gap_usd),
  ];
  return table(["Day", "Model", "Likely cause", "Billed", "Counted", "Gap"], answer.data.rows.map(line), 3);
}

async function unmatched() {
  const answer = await request("reconciliation/calls", own("from", "to", "tz", "provider"));
  const { rows } = answer.data;
  const { money } = dollarsLike(rows.map((row) => [row.billed_usd, row.counted_usd]));
  const line = (row) => [
    moment(row.time),
    words(row.match),
    row.model,
    row.trace_id ? h("a", { href: link("/run", { id: row.trace_id }) }, row.response_id) : row.response_id,
    row.match !== "counted_only" && money(row.billed_usd),
    row.match !== "billed_only" && money(row.counted_usd),
  ];
  return [
    table(["Time", "Match", "Model", "Response id", "Billed", "Counted"], rows.map(line), 2),
    warnings(answer),
  ];
}

/** A file is first tried as a dry run, so that what it would replace is seen before it does. */
function importing() {
  const file = h("input", { type: "file", name: "bill", required: true });
  const account = h("input", { name: "account", placeholder: "only if you have several" });
  const keep = h("select", { name: "untraced" }, h("option", "refuse it"), h("option", "keep it"));
  const newest = h("select", { name: "unlike" }, h("option", "refuse it"), h("option", "replace that one"));
  const place = h("div.stack", { "aria-live": "polite" });
  const show = (load) => place.replaceChildren(withToken(load, h("small", "Reading…")));
  function check(event) {
    event.preventDefault();
    const [body] = file.files;
    const asked = {
      account: account.value,
      keep_untraced: keep.value === "keep it",
      as_newest: newest.value === "replace that one",
    };
    const send = (dry_run) => request("bills", { ...asked, dry_run }, { body });
    const store = () => show(() => send(false).then(() => location.reload()));
    show(async () => {
      const answer = await send(true);
      const { already_imported, lines, rows } = answer.data;
      return [
        h(
          "p",
          already_imported ? "This file has been imported already." : `It has ${counted(lines, "line")}.`,
        ),
        exportsTable(rows),
        warnings(answer),
        !already_imported && h("div.row", h("button", { onclick: store }, "Import it")),
      ];
    });
  }
  return card(
    "Import a bill",
    h("p.soft", "Take an export from OpenAI, Anthropic or OpenRouter, or a cloud's FOCUS file."),
    h(
      "form",
      { onsubmit: check, onchange: () => place.replaceChildren() },
      h("label", "File", file),
      h("label", "Account", account),
      h("label", "If its days have no traces", keep),
      h("label", "If it is unlike an earlier bill", newest),
      h("button", { type: "submit" }, "Check it"),
    ),
    place,
  );
}

function exportsTable(rows, action = (_) => null) {
  const { money } = dollarsLike(Math.max(...rows.map((row) => row.billed_usd ?? 0)));
  const line = (row) => [
    [h("code", row.id), action(row)],
    [row.provider, h("small", [row.account, words(row.format)].filter(Boolean).join(" · "))],
    `${row.first_day} to ${row.last_day}`,
    `${count(row.standing_days)} of ${count(row.days)}`,
    row.billed_usd == null ? "tokens only" : money(row.billed_usd),
  ];
  return table(["Id", "Provider", "Period", "Days in force", "Billed"], rows.map(line), 2);
}

async function imported() {
  const { rows } = (await request("bills")).data;
  function withdrawal({ id }) {
    const send = () => request(`bills/${id}/withdraw`, {}, { method: "POST" }).then(() => location.reload());
    const button = h("button", { onclick: () => button.replaceWith(withToken(send)) }, "Withdraw this file");
    return h("details", h("summary", "Withdraw"), button);
  }
  return rows.length > 0 && card("Imported bills", exportsTable(rows, withdrawal));
}
