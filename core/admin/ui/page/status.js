// Shows this server and its ensemble: the header, the totals, the members and the charts.

import { Chart } from "./chart.js";
import { byId, html, pill, show, table } from "./dom.js";
import { bytes, compact, count, latency, span } from "./format.js";

const charts = [
  new Chart(byId("rate"), {
    series: [
      { key: "reads", label: "Reads", colour: "reads" },
      { key: "writes", label: "Writes", colour: "writes" },
    ],
    format: compact, least: 10, filled: true,
  }),
  new Chart(byId("latency"), {
    series: [
      { key: "read_p99", label: "Read p99", colour: "reads" },
      { key: "write_p50", label: "Write p50", colour: "writes" },
      { key: "write_p99", label: "Write p99", colour: "tail" },
    ],
    format: latency, least: 1000,
  }),
];

const TONES = { leader: "strong", standalone: "strong", "not serving": "bad", "read-only": "warn" };

export function showBanner(text) {
  byId("banner").textContent = text;
  byId("banner").hidden = !text;
}

function bannerText({ mode, rebuilding, stale }) {
  if (rebuilding) return "This server has lost its data, and has no vote until it has copied the leader's.";
  if (stale && mode === "read-only") return "This server is far behind. It serves only reads, which may be stale.";
  if (stale) return "This server's data may be too old. It is not serving clients until it has caught up.";
  if (mode === "not serving") return "This server has no leader, and is not serving clients.";
  return mode === "read-only" ? "This server has no leader. It serves only reads, which may be stale." : "";
}

// `covey status` has the same limit.
const isLagging = (member) => member.lag_ms > 2000;

function lagOf(member) {
  return isLagging(member) ? `${count(member.lag)} (${span(member.lag_ms)})` : count(member.lag);
}

function roleOf(member, { id, leader, mode }) {
  if (member.id === id) return pill(mode, TONES[mode]);
  if (!member.linked) return pill("unreachable", "bad");
  if (member.id === leader) return pill("leader", "strong");
  if (member.synced === false) return pill("catching up", "warn");
  if (isLagging(member)) return pill("lagging", "warn");
  if (leader === null) return pill("reachable");
  return pill(member.observer ? "observer" : "follower");
}

function members(status) {
  const knowsLag = status.members.some(({ lag }) => lag !== null);
  const lagHeading = html("th.number", { title: "Transactions that are not yet on its disk" }, "Lag");
  return table(
    [html("th", "Id"), html("th.wide", "Address"), html("th", "Role"), knowsLag && lagHeading],
    status.members.map((member) => html(member.id === status.id ? "tr.own" : "tr",
      html("td", html("b", member.id)),
      html("td.wide.code", { title: member.address }, member.address),
      html("td", roleOf(member, status)),
      knowsLag && html("td.number", member.lag !== null && lagOf(member)))));
}

function quorum({ members, mode }) {
  const voters = members.filter(({ observer }) => !observer);
  const reachable = voters.filter(({ linked }) => linked).length;
  const spare = reachable - (Math.floor(voters.length / 2) + 1);
  if (mode === "standalone") return "";
  const lagging = voters.filter(isLagging).length;
  if (spare >= 0 && lagging > 0) return html("span.warn", `${reachable} of ${voters.length} voters, ${lagging} lagging`);
  const tone = spare < 0 ? "bad" : spare === 0 && reachable < voters.length ? "warn" : "good";
  return html(`span.${tone}`, `${reachable} of ${voters.length} voters`,
    { bad: ", no quorum", warn: ", none to spare" }[tone]);
}

const pairs = (entries) =>
  entries.map(([label, value]) => html("div", html("dt", label), html("dd", value)));

export function showStatus(status) {
  const { id, leader, mode, uptime } = status;
  document.title = `Server ${id}, ${mode} · Covey`;
  showBanner(bannerText(status));
  show(byId("identity"), [id, mode, span(uptime), status.version], () => [
    html("span.muted", `${status.version} · up ${span(uptime)}`),
    html("b", `Server ${id}`),
    pill(mode, TONES[mode]),
  ]);
  show(byId("totals"), [
    ["Znodes", count(status.nodes)],
    ["Data", bytes(status.data_bytes)],
    ["Sessions", count(status.sessions)],
    ["Connections", count(status.connections)],
    ["Watches", count(status.watches)],
    ["Disk free", bytes(status.disk_free)],
    ["Last zxid", status.zxid],
  ], pairs);
  show(byId("members"), { id, leader, mode, members: status.members }, members);
  show(byId("quorum"), { mode, members: status.members }, quorum);
  for (const chart of charts) chart.show(status.history);
}
