// What a decision was asked and answered, and where SigNoz shows it.

import { withToken } from "./access.js";
import { request, settings } from "./api.js";
import { h, onDemand } from "./dom.js";

const { signoz } = settings;
const isId = (id) => /^[0-9a-f]+$/.test(id ?? "");

export const inSignoz = ({ trace_id, span_id }) =>
  signoz &&
  isId(trace_id) &&
  h(
    "a",
    { href: `${signoz.replace(/\/$/, "")}/trace/${trace_id}${isId(span_id) ? `?spanId=${span_id}` : ""}` },
    "Open the trace in SigNoz",
  );

const ROLES = {
  system: "System",
  user: "User",
  assistant: "Assistant",
  tool_call: "Call of the tool",
  tool_result: "The tool's result",
};

const turn = ({ role, content, tool }) =>
  h(
    `li.${role}`,
    h("small", ROLES[role], tool && [" ", h("code", tool)]),
    content && h(role.startsWith("tool") ? "pre" : "p", content),
  );

function conversation({ data: { messages, recorded }, warnings }) {
  const text = (its) => h("div", h("small", `${its.name}, on ${its.on}`), h("pre", its.text));
  const isExpired = warnings.some((warning) => warning.code === "content_expired");
  const none = recorded.length ? "No prompt or answer was recorded in a known form." : "None was recorded.";
  return [
    messages.length > 0 ? h("ol.conversation", messages.map(turn)) : !isExpired && h("p.soft", none),
    warnings.map((warning) => h("p.soft", warning.message)),
    recorded.length > 0 && onDemand("All its content, as recorded", async () => recorded.map(text)),
  ];
}

export const content = (decision) =>
  withToken(async () => conversation(await request(`content/${encodeURIComponent(decision.id)}`)));
