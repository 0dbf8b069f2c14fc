// Elements are made here alone, from nodes and text. No string is ever parsed as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

export const present = (nodes) => [nodes].flat(Infinity).filter((node) => node != null && node !== false);

/** `tag` may end in classes, as in "p.soft". The attributes may be left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(document.createElement(name), { class: classes.join(" ") || null, ...attributes }, rest);
}

export const svg = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);

export const facts = (pairs) =>
  h(
    "dl",
    present(
      pairs.map(([name, value]) =>
        value != null && value !== false ? [h("dt", name), h("dd", value)] : null,
      ),
    ),
  );

/** The last `figures` columns align right. On a phone a `wide` row stands alone, so each cell knows its heading. */
export function table(header, rows, figures = 0, kind = header.length > 2 ? "wide" : "narrow") {
  const aligned = (tag, at) => (at >= header.length - figures ? `${tag}.right` : tag);
  const headings = header.map((heading, at) => h(aligned("th", at), heading));
  const cell = (content, at) => h(aligned("td", at), { "data-heading": headings[at]?.textContent }, content);
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h(
    "div.scroll",
    { tabindex: 0 },
    h(`table.${kind}`, h("thead", h("tr", headings)), h("tbody", body)),
  );
}

const TONES = {
  good: ["better", "no_worse", "switch", "correct", "fixed"],
  bad: [
    "worse",
    "incorrect",
    "high",
    "drifted",
    "failed",
    "own_family_favoured",
    "reopened",
    "rising",
    "prune",
    "repair",
    "crashed",
  ],
  caution: [
    "inconclusive",
    "promising",
    "medium",
    "error",
    "moved",
    "estimate",
    "stabilise",
    "review",
    "looped",
  ],
};

export function badge(word, text = word.replaceAll("_", " ")) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
  return h(`span.badge.${tone}`, text);
}

export function warnings(...answers) {
  const messages = new Set(answers.flatMap((answer) => answer.warnings.map((warning) => warning.message)));
  const items = [...messages].map((message) => h("li", message));
  return items.length > 0 && h("section.card.warnings", h("h2", "Read with care"), h("ul", items));
}

export const failure = (error) => h("section.card.failure", { role: "alert" }, h("p", error.message));

/** The parts of the page that are still being fetched. */
export const pending = [];

/** Stands in for content until that comes, so that one slow answer does not hold up a whole page. */
export function later(content) {
  const place = card(null, h("small", "Counting…"));
  pending.push(content.catch(failure).then((nodes) => place.replaceWith(...present(nodes))));
  return place;
}

/** Folded content that is fetched when it is first opened. */
export function onDemand(summary, load) {
  const details = h("details", h("summary", summary));
  const open = async () => details.append(h("div.stack", await load().catch(failure)));
  details.addEventListener("toggle", open, { once: true });
  return details;
}
