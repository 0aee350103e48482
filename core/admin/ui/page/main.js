import { byId, fetchApi } from "./dom.js";
import { showBanner, showStatus } from "./status.js";
import { showSurvey } from "./survey.js";
import { openTree, refreshTree } from "./tree.js";

const REFRESH_INTERVAL = 1000;

const isBrowsing = () => location.hash.startsWith("#/");

async function refresh() {
  const status = await fetchApi("status").catch(() => ({ error: "This server is not answering." }));
  document.body.classList.toggle("stale", Boolean(status.error));
  if (status.error) return showBanner(status.error);
  showStatus(status);
  if (isBrowsing()) return refreshTree();
  const survey = await fetchApi("survey").catch(() => null);
  if (survey) showSurvey(survey, status.time);
}

async function keepRefreshing() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepRefreshing, REFRESH_INTERVAL);
  }
}

function showViewForUrl() {
  for (const [view, isShown] of [["overview", !isBrowsing()], ["tree", isBrowsing()]]) {
    byId(view).hidden = !isShown;
    byId(`${view}-tab`).ariaCurrent = isShown ? "page" : null;
  }
  if (isBrowsing()) openTree(location.hash.slice(1));
}

addEventListener("hashchange", showViewForUrl);
showViewForUrl();
keepRefreshing();
