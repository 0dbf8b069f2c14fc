// What a store shows that is empty, or has no grades: steps that work as they are pasted, on this service.

import { settings } from "./api.js";
import { card, h } from "./dom.js";

const CODE = `import truecount
from truecount import checkers

with truecount.decision("triage") as d:
    answer = "billing"  # Call your model here.
    d.record_response(model="gpt-4o-mini", input_tokens=412, output_tokens=3)
    d.check(checkers.exact("billing"), answer)`;

export function firstSteps() {
  const { origin } = location;
  const { is_open, obtainable } = settings;
  const endpoint = `export OTEL_EXPORTER_OTLP_ENDPOINT=${origin}`;
  const withToken = `export TRUECOUNT_TOKEN=YOUR_WRITE_TOKEN
export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$TRUECOUNT_TOKEN"`;
  const aboutToken = obtainable.includes("write")
    ? "Sending needs the write token, or the administrator's. Put it in place of YOUR_WRITE_TOKEN."
    : "This service has no token that can send. Start it again with --write-token, and put that in place of YOUR_WRITE_TOKEN.";
  return [
    card(
      "Nothing has been received yet",
      h("p", "Set this in a shell, and any OpenTelemetry exporter started there will send here:"),
      h("pre", is_open ? endpoint : `${endpoint}\n${withToken}`),
      !is_open && h("p", aboutToken),
    ),
    h(
      "div.columns",
      card("Record a decision, and grade it", h("p", "Run this in that shell:"), h("pre", CODE)),
      card(
        "Or try it with no agent",
        h("p", "From that shell, send a simulated run, or saved OTLP:"),
        h("pre", `python -m toyworld\ntruecount send PATH --url ${origin}`),
      ),
    ),
  ];
}

export function stepsToAGrade() {
  const where = ` --url ${location.origin}${settings.is_open ? "" : " --token YOUR_ADMIN_TOKEN"}`;
  const step = (heading, words, command, guide) =>
    h(
      "div.stack.step",
      h("strong", heading),
      h("p", words),
      h("pre", command),
      h("small", `Guide: docs/${guide}`),
    );
  return h(
    "section.card.lead",
    h("h2", "Nothing here is graded yet"),
    h("p", "This page shows what your agents cost. To see what a correct decision costs, add outcomes."),
    h(
      "div.columns",
      step(
        "Start with what has arrived",
        "This writes a config file, and proposes your tickets, customers and graders.",
        `truecount init${where}`,
        "start/quickstart.md",
      ),
      step(
        "Then import outcomes",
        "An export from your helpdesk or CRM will do, with a ticket and its outcome in each row. Give your own words for it.",
        `truecount import grades outcomes.csv --source reality --correct Solved --incorrect Escalated${where}`,
        "guides/outcome-files.md",
      ),
      step(
        "Or find them in your telemetry",
        "A SQL grader can turn a later span, such as a reopened ticket, into a verdict. Try one that init wrote:",
        `truecount graders test graders/NAME.sql${where}`,
        "guides/graders.md",
      ),
    ),
  );
}
