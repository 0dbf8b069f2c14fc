// The REST API, and the filters that live in the URL.

import { OF_VERDICTS, SCOPE } from "./parameters.js";

export const here = new URLSearchParams(location.search);

function picked(names) {
  const wanted = [...here.keys()].filter((name) => names.includes(name) || name.startsWith("label."));
  return Object.fromEntries(wanted.map((name) => [name, here.getAll(name)]));
}

/** The filters that every route takes; and those that a route about verdicts takes. */
export const scope = picked(SCOPE);
export const filters = picked([...SCOPE, ...OF_VERDICTS]);
export const own = (...names) => Object.fromEntries(names.map((name) => [name, here.get(name) ?? undefined]));

/** A null selects what states no value, and an undefined is left out. */
export function link(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value !== undefined)
      .map((value) => [name, value ?? ""]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => (value ? sessionStorage.setItem("token", value) : sessionStorage.removeItem("token")),
};

/** @param {{body?: string, type?: string, method?: string}} [sent] */
export async function ask(route, parameters = {}, sent = {}) {
  const { body, type, method = body ? "POST" : "GET" } = sent;
  const headers = {
    ...(token.get() && { authorization: `Bearer ${token.get()}` }),
    ...(type && { "content-type": type }),
  };
  const response = await fetch(link(`/api/v1/${route}`, parameters), { method, headers, body }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const answer = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { code: answer.code });
  return answer;
}

export const sql = (text) =>
  ask("sql", {}, { body: JSON.stringify({ sql: text }), type: "application/json" });
