// Shows the result of the server's scan of the tree: locks, services and outliers.

import { byId, html, linkTo, note, show, table } from "./dom.js";
import { bytes, count, date, span } from "./format.js";

const INCOMPLETE = "There are more than this page can list.";

function contender({ name, session, queued, shared }, tone) {
  return html(`li.chip.${tone}`, { title: `Session ${session}, queued at ${date(queued)}` },
    html("bdi", name || session), shared && html("small", "shared"), html("time", { "data-since": queued }));
}

const queue = ({ first, count: total }, tone) =>
  html(`ol.chips`, first.map((one) => contender(one, tone)),
    total > first.length && html("li.muted", `and ${count(total - first.length)} more`));

function locks({ items, complete }) {
  if (!items.length && complete) return note("Nobody holds a lock, an election or a semaphore.");
  const row = ({ path, kind, holders, waiters, unread_nodes: unread }) => html("tr",
    html("td.place", linkTo(path), kind !== "lock" && html("small", kind)),
    unread
      ? html("td.muted", { colspan: 2 }, `Its queue of ${count(unread)} nodes is too long to read.`)
      : [html("td.holders", queue(holders, "holding")), html("td.waiters", queue(waiters, "waiting"))]);
  return [
    table([html("th", "Path"), html("th", "Held by"), html("th", "Waiting, in order")], items.map(row)),
    !complete && note(INCOMPLETE),
  ];
}

function instance({ address, id, enabled, meta }) {
  const details = [id, ...Object.entries(meta).map((pair) => pair.join(" = "))];
  return html("li.chip", { title: details.join("\n") },
    html("bdi", address), !enabled && html("small", "disabled"));
}

function services({ items, complete }) {
  if (!items.length && complete) return note("No service is registered.");
  const row = ({ path, instances, unread_nodes: unread }) => html("tr",
    html("td.place", linkTo(path, path.replace(/^\/services\//, ""))),
    html("td", html("ul.chips", instances.map(instance),
      unread > 0 && html("li.muted", `and ${count(unread)} more`))));
  return [
    table([html("th", "Name"), html("th", "Instances")], items.map(row)),
    !complete && note(INCOMPLETE),
  ];
}

const ranking = (format, nothing) => (items) => {
  const row = ({ path, value }) => {
    const entry = html("li", linkTo(path), html("span.number", format(value)));
    entry.style.setProperty("--share", `${(100 * value) / items[0].value}%`);
    return entry;
  };
  return items.length ? html("ol.ranking", items.map(row)) : note(nothing);
};

const SECTIONS = {
  locks,
  services,
  watched: ranking(count, "No node has many watchers."),
  largest: ranking(bytes, "No node has data."),
  widest: ranking(count, "No node has children."),
};

// `now` comes from the server's clock.
export function showSurvey(survey, now) {
  for (const [name, render] of Object.entries(SECTIONS)) {
    if (survey.error) show(byId(name), survey.error, note);
    else show(byId(name), survey[name], render);
  }
  for (const time of document.querySelectorAll("time[data-since]")) {
    time.textContent = span(now - time.dataset.since);
  }
}
