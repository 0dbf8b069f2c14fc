import { ask, link, own, scope } from "../api.js";
import { badge, card, facts, failure, h, present, table, warnings } from "../dom.js";
import { choice, form, needsToken, tokenForm } from "../forms.js";
import { figuresOf } from "../receipt.js";
import { count, counted, moment, money, percent, spend, stated } from "../words.js";

export const title = "What deserves a test case";
export const bar = { withSource: false };

const QUEUES = ["", "failure", "negative_feedback", "rare_path", "cost_outlier", "drift"];
const STATUSES = ["", "open", "promoted", "reopened", "fixed", "dismissed", "all"];

export const controls = () =>
  form("Show", choice("Queue", "queue", QUEUES), choice("Status", "status", STATUSES));

export async function draw() {
  const asked = { ...scope, ...own("queue", "status") };
  const answer = await ask("candidates", { ...asked, ...own("cursor") });
  const { rows, next, decisions } = answer.data;
  return [
    rows.length
      ? rows.map((row) => cluster(answer, row))
      : card(`No candidate among ${counted(decisions, "decision")}`),
    next && h("a", { href: link("/candidates", { ...asked, cursor: next }) }, "Further candidates"),
    warnings(answer),
  ];
}

function cluster(answer, row) {
  const narrowed = {
    decision_type: row.decision_type,
    ...(row.evaluation && { evaluation: row.evaluation, source: row.sources[0], verdict: "incorrect" }),
  };
  const figure = figuresOf(answer, { ...scope, ...narrowed });
  const factor = ([name, value]) => [
    name.replace("_", " "),
    [figure(value.toPrecision(3)), " ", row.overridden.includes(name) && badge("overridden")],
  ];
  const example = (its) => [
    h("a", { href: link("/decision", { id: its.decision_id }) }, moment(its.time)),
    stated(its.model),
    its.reason,
    money(its.cost_usd),
  ];
  const { earlier_rate, recent_rate, direction } = row.trend;
  return card(
    null,
    h(
      "div.row",
      h("h2", `${row.rank}. ${row.reason ?? "No reason is stated"}`),
      badge(row.status),
      row.queues.map((queue) => badge(queue)),
    ),
    h(
      "small",
      [stated(row.decision_type), row.evaluation, row.sources.join(", "), row.id].filter(Boolean).join(" · "),
    ),
    h(
      "div.columns",
      facts([
        ["Size", figure(`${counted(row.size, "decision")}, ${percent(row.rate)}`)],
        ["Spend", figure(spend(row))],
        [
          "Trend",
          [
            figure(`${percent(earlier_rate)}, then ${percent(recent_rate)}`),
            " ",
            direction && badge(direction),
          ],
        ],
        ["Last seen", moment(row.last_seen)],
        ["Cases", row.cases.length > 0 && row.cases.join(", ")],
        ["Merged", row.merged.length > 0 && row.merged.join(", ")],
      ]),
      facts([["Score", figure(row.score.toPrecision(3))], ...Object.entries(row.factors).map(factor)]),
    ),
    row.tool_paths.length > 0 &&
      table(
        ["Tool path", "Size"],
        row.tool_paths.map((its) => [h("code", its.path), count(its.size)]),
        1,
      ),
    h(
      "details",
      h("summary", "Examples"),
      table(["Time", "Model", "Reason", "Cost"], row.examples.map(example), 1),
    ),
    review(row),
  );
}

function review(row) {
  const status = h("div.stack", { role: "status" });
  const input = (label, name, type) =>
    h("label", label, h("input", { name, type, step: type && "any", autocomplete: "off" }));
  const note = input("Note", "note");
  const filled = (controls) =>
    Object.fromEntries(
      controls
        .map((label) => label.lastChild)
        .filter((its) => its.value)
        .map((its) => [its.name, its.value]),
    );
  const post = (route, parameters) =>
    ask(`candidates/${row.id}/${route}`, { ...filled([note]), ...parameters }, { method: "POST" });
  const refused = (error) => (needsToken(error) ? tokenForm(error.message) : failure(error));
  const button = (text, act) =>
    h(
      "button",
      { type: "button", onclick: async () => status.replaceChildren(...present(await act().catch(refused))) },
      text,
    );
  const doing = (text, action, controls = []) =>
    button(text, () => post("review", { action, ...filled(controls) }).then(() => location.reload()));
  const into = input("Merge into", "into");
  const factors = Object.keys(row.factors).map((name) => input(name.replace("_", " "), name, "number"));
  const stay = { onsubmit: (event) => event.preventDefault() };
  return [
    h(
      "form",
      stay,
      note,
      button("Promote", async () => (await post("promote")).data.rows.map(drafted)),
      row.status === "dismissed" || row.status === "fixed"
        ? doing("Reopen", "reopen")
        : [doing("Dismiss", "dismiss"), doing("Fixed now", "fixed")],
    ),
    h(
      "details",
      h("summary", "Merge, or override factors"),
      h(
        "div.stack",
        h("form", stay, into, doing("Merge", "merge", [into])),
        h("form", stay, factors, doing("Override", "override", factors)),
      ),
    ),
    status,
  ];
}

function drafted(draft) {
  const name = `${draft.case}.case.yaml`;
  const file = h(
    "a",
    { href: URL.createObjectURL(new Blob([draft.text], { type: "application/yaml" })), download: name },
    name,
  );
  file.click();
  return [
    h("p", "Save ", file, " among your cases."),
    facts([
      [
        "The trace lacked",
        h(
          "ul",
          draft.lacked.map((line) => h("li", line)),
        ),
      ],
      [
        "How to run it",
        h(
          "ul",
          draft.modes.map((its) => h("li", badge(its.mode), " ", its.why)),
        ),
      ],
    ]),
  ];
}
