// Each address is one page, drawn once from the REST API.

import { filters, link, token } from "./api.js";
import { failure, h, present } from "./dom.js";
import { filterBar, needsToken, tokenForm } from "./forms.js";

const NAVIGATION = {
  "": "Overview",
  grid: "Models",
  compare: "Compare",
  drift: "Drift",
  judges: "Judges",
  quality: "Quality",
  candidates: "Candidates",
  suite: "Suite",
  decisions: "Decisions",
  sql: "SQL",
};

const name = location.pathname.slice(1);
const main = document.querySelector("main");
const page = await import(`./pages/${name || "overview"}.js`);

function forgetToken(event) {
  event.preventDefault();
  token.set(null);
  location.reload();
}

const links = Object.entries(NAVIGATION).map(([path, text]) =>
  h("a", { href: link(`/${path}`, filters), "aria-current": path === name && "page" }, text),
);
document
  .querySelector("nav")
  .append(...present([links, token.get() && h("a", { href: "/", onclick: forgetToken }, "Sign out")]));
document.title = `${page.title} · Truecount`;

main.append(...present([h("h1", page.title), page.bar && filterBar(page.bar), page.controls?.()]));
try {
  main.append(...present(await page.draw()));
} catch (error) {
  if (needsToken(error)) main.replaceChildren(h("h1", page.title), tokenForm(error.message));
  else main.append(failure(error));
}
main.setAttribute("aria-busy", "false");
