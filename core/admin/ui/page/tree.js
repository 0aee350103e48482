// The tree browser. It shows the node whose path follows the # in the page's URL.

import { byId, fetchApi, html, linkTo, note, pill, show, table } from "./dom.js";
import { bytes, count, date, readable } from "./format.js";

const PERMISSIONS = ["read", "write", "create", "delete", "admin"];

let path = "/";
let pages = []; // Each earlier page has an entry, with its last name and the count of names so far.

const childPath = (name) => `${path === "/" ? "" : path}/${name}`;
const card = (title, detail, ...content) =>
  html("section.card", html("h2", title, html("small", detail)), content);

function crumbs() {
  const names = path.split("/").filter(Boolean);
  return [
    linkTo("/"),
    ...names.flatMap((name, index) =>
      [index > 0 && html("span.muted", "/"), linkTo(`/${names.slice(0, index + 1).join("/")}`, name)]),
  ];
}

function button(label, isEnabled, nextPages) {
  const element = html("button", label);
  element.disabled = !isEnabled;
  element.addEventListener("click", () => {
    pages = nextPages;
    refreshTree();
  });
  return element;
}

function children({ items, more, sorted, total }) {
  const skipped = pages.at(-1)?.count ?? 0;
  const row = ({ name, kind, bytes: size, children }) => html("tr",
    html("td.wide", linkTo(childPath(name), name)),
    html("td", kind ? kind !== "persistent" && pill(kind) : pill("no access", "warn")),
    html("td.number", children > 0 && count(children)),
    html("td.number", size > 0 && bytes(size)));
  const headings = [html("th.wide", "Name"), html("th"), html("th.number", "Children"), html("th.number", "Data")];
  const isPaged = more || pages.length > 0;
  const range = `${count(skipped + 1)}–${count(skipped + items.length)} of `;
  return [
    html("h2", "Children",
      html("small", isPaged && items.length > 0 && range, count(total), !sorted && ", too many to sort"),
      isPaged && html("span.pager",
        button("Previous", pages.length > 0, pages.slice(0, -1)),
        button("Next", more, [...pages, { after: items.at(-1)?.name, count: skipped + items.length }]))),
    items.length
      ? html("div.scrolls", table(headings, items.map(row)))
      : note(total ? "There are no more." : "This node has no children."),
  ];
}

function data({ data, size }) {
  if (!data) return card("Data", "", note(data === null ? "Null." : "Empty."));
  const { text, form, length } = readable(data, atob(data).length === size);
  const extent = length < size ? `the first ${bytes(length)} of ${bytes(size)}` : bytes(size);
  return card("Data", `${form}, ${extent}`, html(`pre.${form}`, text));
}

function details({ kind, stat, acl }) {
  const rows = (entries) => html("dl.fields", entries.filter(Boolean).flatMap(
    ([label, ...value]) => [html("dt", label), html("dd", value)]));
  const zxid = (value) => html("span.code.muted", value);
  const granted = (bits) => PERMISSIONS.filter((_, bit) => bits & (1 << bit)).join(", ") || "nothing";
  return [
    card("Stat", kind, rows([
      stat.ctime > 0 && ["Created", date(stat.ctime), zxid(stat.czxid)],
      stat.mtime > 0 && ["Modified", date(stat.mtime), zxid(stat.mzxid)],
      ["Data version", count(stat.version)],
      ["Child version", count(stat.cversion), zxid(stat.pzxid)],
      ["ACL version", count(stat.aversion)],
      kind === "ephemeral" && ["Session", html("span.code", stat.owner)],
    ])),
    card("ACL", "", rows(acl.map(({ scheme, id, permissions }) =>
      [html("bdi.code", `${scheme}:${id}`), granted(permissions)]))),
  ];
}

// Each part is drawn again only when it has changed.
const parts = { children: html("section.card.listing"), data: html("div"), details: html("div.stack") };
const layout = html("div.row.halves", parts.children, html("div.stack", parts.data, parts.details));

let shownPage;

// The list keeps its scroll position when its contents change.
function showChildren(listing) {
  const list = () => parts.children.querySelector(".scrolls");
  const page = JSON.stringify(listing.asked);
  const top = page === shownPage ? list()?.scrollTop : 0;
  show(parts.children, listing, children);
  if (top && list()?.scrollTop === 0) list().scrollTop = top;
  shownPage = page;
}

export async function refreshTree() {
  const wanted = () => ({ path, after: pages.at(-1)?.after ?? "" });
  const asked = wanted();
  const node = await fetchApi("node", asked).catch(() => null); // The banner says why.
  if (!node || JSON.stringify(asked) !== JSON.stringify(wanted())) return;
  show(byId("node"), node.error ?? "", (error) => (error ? html("div.card", note(error)) : layout));
  if (node.error) return;
  const { kind, stat, acl } = node;
  showChildren({ ...node.children, total: stat.children, asked });
  show(parts.data, { data: node.data, size: stat.bytes }, data);
  show(parts.details, { kind, stat, acl }, details);
}

export function openTree(encodedPath) {
  try {
    path = decodeURIComponent(encodedPath);
  } catch {
    path = encodedPath; // Somebody typed a bare %.
  }
  pages = [];
  show(byId("crumbs"), path, crumbs);
  refreshTree();
}

byId("jump").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = linkTo(`/${byId("path").value.trim().replace(/^\/|\/$/g, "")}`).hash;
  event.target.reset();
});
