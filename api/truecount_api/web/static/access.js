// Asking for a token.

import { settingsFor } from "./api.js";
import { failure, h, present } from "./dom.js";
import { token } from "./tokens.js";

export const needsToken = (error) => ["unauthorized", "forbidden"].includes(error.code);

/** A token is kept only once the service has accepted it, so a wrong one locks nobody out. */
export function tokenForm(message, then = () => location.reload()) {
  const input = h("input", { name: "token", type: "password", required: true, pattern: "[ -~]+" });
  const fault = h("p.fault", { "aria-live": "assertive" });
  async function save(value) {
    const { roles } = await settingsFor(value);
    if (!roles.length) throw new Error("That token will not do: the service does not know it.");
    if (!roles.includes("read") && !token.get())
      throw new Error("That token will not do: it can write, and the pages need one that reads.");
    token.keep(value, roles);
    then();
  }
  function submit(event) {
    event.preventDefault();
    save(input.value.trim()).catch((error) => fault.replaceChildren(error.message));
  }
  requestAnimationFrame(() => input.focus());
  return h(
    "section.card",
    h("h2", token.get() ? "This needs another token" : "This needs a token"),
    h("p.soft", `${message} It is kept in this tab alone.`),
    h("form", { onsubmit: submit }, h("label", "Token", input), h("button", { type: "submit" }, "Use it")),
    fault,
  );
}

/**
 * The place where what `load` gives will stand. If that needs a token, the form stands there, and then it is
 * tried again. Each call has its own place, so a slow answer cannot replace a later one.
 */
export function withToken(load, meanwhile) {
  const place = h("div.stack", meanwhile);
  const refused = (error) => (needsToken(error) ? tokenForm(error.message, fill) : failure(error));
  const fill = async () => place.replaceChildren(...present(await load().catch(refused)));
  fill();
  return place;
}
