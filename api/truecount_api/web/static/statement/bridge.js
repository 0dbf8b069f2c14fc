// From what was reported to what is true today, by cause. Each cause opens its decisions.

import { dollarsLike } from "../amounts.js";
import { link, request } from "../api.js";
import { card, failure, h, present, table } from "../dom.js";
import { CAUSES } from "../parameters.js";
import { open as openReceipt } from "../receipt.js";
import { waterfall } from "../waterfall.js";
import { count, moment } from "../words.js";
import { rounding } from "./prose.js";

const TITLE = "What has changed since closing";
const FIGURES = ["decisions", "correct", "spend_usd", "unpriced", "change_usd"];
const signed = (number) => (number > 0 ? "+" : number < 0 ? "−" : "") + count(Math.abs(number));

/** `each` writes a cost per correct decision. */
export function bridge(route, answer, each) {
  const { then, now, causes: all } = answer.data;
  const causes = all.filter((its) => FIGURES.some((name) => its[name]));
  const spent = dollarsLike(Math.max(then.spend_usd, now.spend_usd) / 10);
  const hasUnpriced = [then, now, ...causes].some((its) => its.unpriced);
  const counts = (its) => [its.decisions, its.correct, ...(hasUnpriced ? [its.unpriced] : [])];
  const end = (name, its) =>
    [name, ...counts(its).map(count), spent.spend(its.spend_usd, its.unpriced), each.perCorrect(its)].map(
      (text) => h("strong", text),
    );
  const opened = h("div.stack.changed", { "aria-live": "polite" });
  function open(cause) {
    opened.replaceChildren(decisions(route, cause));
    opened.scrollIntoView({ block: "nearest" });
  }
  function opener({ cause }) {
    function onclick(event) {
      event.preventDefault();
      open(cause);
    }
    return h("a", { href: "#", onclick }, CAUSES[cause].title);
  }
  const step = (its) => [
    [opener(its), h("small", CAUSES[its.cause].meaning)],
    ...counts(its).map(signed),
    spent.signedMoney(its.spend_usd),
    each.signedMoney(its.change_usd),
  ];
  // Changes may cancel each other, so these can be opened too.
  const idle = all.filter((its) => !causes.includes(its)).map((its, at) => [at ? " · " : "", opener(its)]);
  const header = ["", "Decisions", "Correct", ...(hasUnpriced ? ["Unpriced"] : []), "Spend", "Per correct"];
  const note =
    rounding(
      spent.money,
      [then, ...causes].map((its) => its.spend_usd),
      now.spend_usd,
    ) ||
    rounding(
      each.money,
      [then.cost_per_correct_usd, ...causes.map((its) => its.change_usd)],
      now.cost_per_correct_usd,
    );
  return card(
    TITLE,
    drawing(answer, causes, each, open),
    causes.length
      ? table(header, [end("Reported", then), ...causes.map(step), end("Today", now)], header.length - 1)
      : h("p", "No figure has changed since closing."),
    idle.length > 0 && h("small", "No change on balance: ", idle),
    note && h("small", note),
    opened,
  );
}

/** There is none unless both ends have a figure. `open` lists a cause's decisions. */
function drawing(answer, causes, each, open) {
  const { then, now, receipt } = answer.data;
  const total = (name, { cost_per_correct_usd: value }, query) => ({
    name,
    value,
    text: each.money(value),
    open: () => openReceipt({ query }),
  });
  const bars = [
    total("Reported", then, receipt),
    ...causes.map(({ cause, change_usd: value }) => ({
      name: CAUSES[cause].title,
      value,
      text: each.signedMoney(value),
      open: () => open(cause),
    })),
    total("Today", now, answer.query),
  ];
  const canBeDrawn = causes.length > 0 && bars.every((bar) => bar.value != null);
  return canBeDrawn && waterfall("The cost per correct decision, from reported to today", bars);
}

/** Each call has its own place, so a slow answer cannot replace a later one. */
function decisions(route, cause) {
  const place = h("div.stack", h("small", "Counting…"));
  const rows = [];
  async function load(cursor) {
    const { data } = await request(`${route}/decisions`, { cause, cursor, limit: 25 });
    rows.push(...data.rows);
    const { signedMoney } = dollarsLike(rows.map((row) => row.spend_usd));
    const line = (row) => [
      row.id ? h("a", { href: link("/decision", { id: row.id }) }, row.id) : "No longer counted",
      moment(row.time),
      signed(row.decisions),
      signed(row.correct),
      signedMoney(row.spend_usd),
    ];
    function more(event) {
      event.target.disabled = true;
      show(data.next);
    }
    return [
      h("h2", `${CAUSES[cause].title}, by decision`),
      cause === "erased" &&
        h("p.soft", "Erased decisions are gone, so only those that lost a part are listed."),
      rows.length
        ? table(["Decision", "Time", "Decisions", "Correct", "Spend"], rows.map(line), 3)
        : h("p.soft", "There is no decision to list."),
      data.next && h("div", h("button", { onclick: more }, "Show more")),
    ];
  }
  const show = async (cursor) => place.replaceChildren(...present(await load(cursor).catch(failure)));
  show();
  return place;
}
