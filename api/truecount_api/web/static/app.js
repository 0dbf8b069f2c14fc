// Each address is one page, drawn once from the REST API.

import { needsToken, tokenForm } from "./access.js";
import { CARRIED, filters, here, link, unused } from "./api.js";
import { failure, h, pending, present } from "./dom.js";
import { checkFilters, hasControl, report } from "./faults.js";
import { chip, field, filterBar, fitsAField, form } from "./forms.js";
import { token } from "./tokens.js";

const NAVIGATION = {
  "": "Overview",
  spend: "Spend",
  runs: "Runs",
  grid: "Models",
  compare: "Compare",
  explain: "Explain",
  drift: "Drift",
  judges: "Judges",
  quality: "Quality",
  bills: "Bills",
  candidates: "Candidates",
  suite: "Suite",
  decisions: "Decisions",
  statements: "Statements",
  sql: "SQL",
};

const name = location.pathname.slice(1);
const main = document.querySelector("main");
const page = await import(`./pages/${name || "overview"}.js`);

function forgetToken(event) {
  event.preventDefault();
  token.forget();
  location.reload();
}

const links = Object.entries(NAVIGATION).map(([path, text]) =>
  h("a", { href: link(`/${path}`, filters), "aria-current": path === name && "page" }, text),
);
document
  .querySelector("nav")
  .append(...present([links, token.get() && h("a", { href: link("/"), onclick: forgetToken }, "Sign out")]));
document.title = `${page.title} · Truecount`;

/** With a value refused, the page keeps its forms, and gains whatever is needed to mend that value. */
function refused(error) {
  const { parameter, code } = error;
  if (!here.has(parameter) && !hasControl(parameter)) return main.append(failure(error));
  main.append(...present(page.whenRefused?.()));
  if (!hasControl(parameter)) {
    const canBeTyped = code !== "unknown_parameter" && fitsAField(parameter);
    main.append(canBeTyped ? form("Try again", field(parameter, parameter)) : chip(parameter));
  }
  report(parameter, error.message);
  main.append(h("p.soft", "No figure is shown until that is corrected or removed."));
}

/** Another page's filter must not seem to have narrowed this page's figures. */
function unapplied() {
  const names = unused().filter((its) => !CARRIED.includes(its) && its !== "source");
  return (
    names.length > 0 &&
    main.querySelector(".figure, table") &&
    h("p.unapplied", `This page does not apply these parts of its address: ${names.join(", ")}.`)
  );
}

document.querySelector(".brand").setAttribute("href", link("/"));
main.append(...present([h("h1", page.title), page.bar && filterBar(page.bar), page.controls?.()]));
const checked = page.bar && checkFilters();
try {
  const top = main.lastChild;
  main.append(...present(await page.draw()));
  top.after(...present(unapplied()));
} catch (error) {
  if (needsToken(error)) main.replaceChildren(h("h1", page.title), tokenForm(error.message));
  else refused(error);
}
await Promise.all([checked, ...pending]);
main.setAttribute("aria-busy", "false");
