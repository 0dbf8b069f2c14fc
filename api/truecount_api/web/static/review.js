// What a reviewer can do with a candidate.

import { withToken } from "./access.js";
import { ask } from "./api.js";
import { badge, facts, failure, h, warnings } from "./dom.js";
import { counted } from "./words.js";

// The queue is drawn again after each review. Its fields are kept, so that nothing typed in them is lost.
const kept = new Map();

function keep(row, name, make) {
  const key = `${row.id} ${name}`;
  if (!kept.has(key)) kept.set(key, make());
  return kept.get(key);
}

const input = (row, label, name, attributes = {}) =>
  keep(row, name, () => h("label", label, h("input", { name, autocomplete: "off", ...attributes })));

const filled = (labels) =>
  Object.fromEntries(
    labels.map(({ control }) => [control.name, control.value.trim()]).filter(([, value]) => value),
  );

/** `redraw` is called once a review has changed the queue. */
export function review(row, redraw) {
  const status = keep(row, "status", () => h("div.stack", { role: "status" }));
  const note = input(row, "Note", "note");
  async function post(route, parameters = {}, id = row.id) {
    const asked = { expect: row.status, ...filled([note]), ...parameters };
    const answer = await ask(`candidates/${id}/${route}`, asked, { method: "POST" });
    note.control.value = ""; // It is in the log now, and is not about the next review.
    return answer;
  }

  function button(text, act) {
    function alone() {
      const buttons = [...controls.querySelectorAll("button")];
      for (const its of buttons) its.disabled = true;
      return act().finally(() => {
        for (const its of buttons) its.disabled = false;
      });
    }
    // The second half of a double click could land on whatever has taken this button's place.
    const onclick = (event) => event.detail > 1 || status.replaceChildren(withToken(alone));
    return h("button", { type: "button", onclick }, text);
  }
  const doing = (text, action, fields = []) =>
    button(text, () => post("review", { action, ...filled(fields) }).then(redraw));
  async function promote() {
    const saved = drafts(await post("promote"));
    await redraw();
    return saved;
  }
  const apart = (id) =>
    button(`Set ${id} apart`, () => post("review", { action: "reopen", expect: "merged" }, id).then(redraw));

  const fix = [
    input(row, "Went live at", "at", { placeholder: "now, 2d, or a time in UTC" }),
    input(row, "Or with the revision", "agent_revision"),
  ];
  const into = keep(row, "into", () => h("label", "Merge into", h("select", { name: "into" })));
  const factors = Object.keys(row.factors).map((name) =>
    input(row, name.replace("_", " "), name, { type: "number", step: "any" }),
  );
  const more = keep(row, "more", () => {
    const offer = () =>
      more.open && offerOthers(row, into.control).catch((error) => status.replaceChildren(failure(error)));
    return h("details", { ontoggle: offer });
  });
  more.replaceChildren(
    h("summary", "Merge, or override factors"),
    h(
      "div.stack",
      line(into, doing("Merge", "merge", [into])),
      row.merged.length > 0 && line(row.merged.map(apart)),
      line(factors, doing("Override", "override", factors)),
    ),
  );
  const isClosed = row.status === "dismissed" || row.status === "fixed";
  const controls = h(
    "div.stack",
    line(
      note,
      (row.cases.length === 0 || row.status === "reopened") && button("Promote", promote),
      row.cases.length > 0 && button("Download again", () => ask(`candidates/${row.id}/cases`).then(drafts)),
      isClosed ? doing("Reopen", "reopen") : doing("Dismiss", "dismiss"),
    ),
    !isClosed && line(fix, doing("Mark as fixed", "fixed", fix)),
    more,
  );
  return [controls, status];
}

const line = (...controls) => h("form", { onsubmit: (event) => event.preventDefault() }, controls);

/** All the candidates of its type, whatever this page's filters leave out. */
async function offerOthers(row, select) {
  const rows = [];
  let cursor;
  do {
    const { data } = await ask("candidates", { status: "all", limit: 1000, cursor });
    rows.push(...data.rows.filter((its) => its.decision_type === row.decision_type && its.id !== row.id));
    cursor = data.next;
  } while (cursor);
  const option = (its) =>
    h(
      "option",
      { value: its.id, selected: its.id === select.value },
      `${(its.reason ?? "No reason is stated").slice(0, 60)} (${[its.evaluation, counted(its.size, "decision"), its.status].filter(Boolean).join(", ")})`,
    );
  const prompt = rows.length ? "Choose a candidate" : "This type has no other";
  select.replaceChildren(h("option", { value: "" }, prompt), ...rows.map(option));
}

const drafts = (answer) => [answer.data.rows.map(drafted), warnings(answer)];

function drafted(draft) {
  const name = `${draft.case}.case.yaml`;
  const file = h(
    "a",
    { href: URL.createObjectURL(new Blob([draft.text], { type: "application/yaml" })), download: name },
    name,
  );
  file.click();
  return [
    draft.runs
      ? h("p", "Save ", file, ` among your cases. It has ${counted(draft.turns, "turn")} of the user's.`)
      : h("p", "The draft ", file, " cannot run until it has what the trace lacked."),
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
