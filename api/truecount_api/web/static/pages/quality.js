import { ask, link, scope, settings } from "../api.js";
import { badge, card, h, warnings } from "../dom.js";
import { figuresOf } from "../receipt.js";
import { count } from "../words.js";

export const title = "What keeps the number from being trusted";
export const bar = { withSource: false };

export async function draw() {
  const answer = await ask("quality", scope);
  const figure = figuresOf(answer);
  const checks = Object.entries(answer.data).map(([name, finding]) => ({
    name: name.replaceAll("_", " "),
    ...finding,
  }));
  const clean = checks.filter((check) => !check.count);
  function finding(check) {
    const [advice, ...toPaste] = check.cure.split("\n");
    return card(
      null,
      h("div.row", badge(check.severity), h("h2", `${check.name}: `, figure(count(check.count)))),
      h("p", check.meaning),
      h("ul", check.examples.map(example)),
      h("p", h("strong", "Cure: "), withCommands(advice)),
      toPaste.length > 0 && h("pre", toPaste.join("\n")),
    );
  }
  return [
    checks.filter((check) => check.count).map(finding),
    card(
      `${clean.length} of ${checks.length} checks found nothing`,
      h(
        "div.row",
        clean.map((check) => badge("correct", check.name)),
      ),
    ),
    warnings(answer),
  ];
}

/** Commands stand between backticks. `init` must be told where this service is. */
function withCommands(advice) {
  const where = ` --url ${location.origin}${settings.is_open ? "" : " --token YOUR_ADMIN_TOKEN"}`;
  const command = (text) => h("code", text.startsWith("truecount init") ? text + where : text);
  return advice.split("`").map((text, at) => (at % 2 ? command(text) : text));
}

function example(text) {
  const [id] = text.match(/\b[ce][0-9a-f]{24}$/) ?? [];
  return h("li", id ? h("a", { href: link("/decision", { id }) }, text) : text);
}
