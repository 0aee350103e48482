// Builds elements. A string only ever becomes a text node, so a user's text cannot become markup.

export const byId = (id) => document.getElementById(id);

const withoutBlanks = (children) => children.flat().filter((child) => child || child === 0);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...withoutBlanks(children));
  return element;
}

// html("td.number", {title}, ...children). The attributes are optional; false children are dropped.
export function html(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  return filled(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shown = new WeakMap();

// Redraws the element only if its data has changed, so that the user's selection survives.
export function show(element, data, render) {
  const key = JSON.stringify(data);
  if (shown.get(element) !== key) element.replaceChildren(...withoutBlanks([render(data)]));
  shown.set(element, key);
}

export const note = (text) => html("p.note", text);
export const pill = (text, tone = "plain") => html(`span.pill.${tone}`, text);

export const table = (headings, rows) =>
  html("table", html("thead", html("tr", headings)), html("tbody", rows));

export const linkTo = (path, label = path) =>
  html("a.path", { href: `#${path.split("/").map(encodeURIComponent).join("/")}`, title: path },
    html("bdi", label));

// Throws if the server does not answer. If the server refuses, the result has an `error`.
export async function fetchApi(resource, parameters = {}) {
  const response = await fetch(`api/${resource}?${new URLSearchParams(parameters)}`,
    { signal: AbortSignal.timeout(5000) });
  const isJson = response.headers.get("Content-Type") === "application/json";
  return isJson ? response.json() : { error: await response.text() };
}
