// Moving between the tabs, by addresses such as #cases?id=12. A tab keeps its content and its place while hidden.
//
// A tab's module exports its `element`, and may export:
//   enter(params, afresh)  called each time that the tab is shown; `afresh` if by its own link, and not by Back
//   recheck()              called whenever crops on show may have been deleted or labelled elsewhere
//   skip()                 moves the focus to its main content

import { session } from "./lib/api.js";
import { $, $$, fill, html } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { loadSite } from "./lib/site.js";
import { act } from "./lib/status.js";

const TABS = {
  search: { text: "Search", icon: "search", role: "search", module: "./search/tab.js" },
  cases: { text: "Cases", icon: "folder", role: "search", module: "./cases/tab.js" },
  watchlist: { text: "Watchlist", icon: "bell", role: "search", module: "./watchlist/tab.js" },
  gallery: { text: "Gallery", icon: "grid", role: "search", module: "./gallery/tab.js" },
  cameras: { text: "Cameras", icon: "camera", role: "search", module: "./cameras/tab.js" },
  labels: { text: "Labels", icon: "tag", role: "search", module: "./labels/tab.js" },
  add: { text: "Add crops", icon: "upload", role: "ingest", module: "./add/tab.js" },
  adapt: { text: "Adapt", icon: "sliders", role: "admin", module: "./admin/adapt.js" },
  audit: { text: "Audit", icon: "list", role: "admin", module: "./admin/audit.js" },
};
const SITE_MS = 30_000; // so that a new camera is offered without a reload

const places = new Map(); // by address, where the page was scrolled to and what had the focus
let [shown, checking, pressed] = [null, null, null]; // two tabs' modules, and the tab link that was last pressed

const allowed = () => Object.keys(TABS).filter((name) => session.isAdmin || TABS[name].role === session.role);
const refreshSite = () => session.role !== "ingest" && loadSite().catch(() => {}); // the inbox reports an outage

export function startTabs() {
  const link = (name) => html("a", { href: `#${name}` }, icon(TABS[name].icon), TABS[name].text);
  fill($("nav"), allowed().map(link));
  history.scrollRestoration = "manual";
  $("nav").addEventListener("click", ({ target }) => (pressed = target.closest("a")?.hash));
  addEventListener("hashchange", ({ oldURL }) => {
    places.set(new URL(oldURL).hash, { top: scrollY, focus: document.activeElement });
    act(navigate);
    refreshSite();
  });
  for (const type of ["cropmissing", "focus"]) addEventListener(type, recheck);
  setInterval(refreshSite, SITE_MS);
  $("#skip").onclick = () => (shown.skip ?? focusHeading)();
  act(navigate);
}

async function navigate() {
  const address = location.hash;
  const afresh = pressed === address;
  pressed = null;
  const [asked, query] = address.slice(1).split("?");
  const name = allowed().includes(asked) ? asked : allowed()[0];
  const tab = await import(TABS[name].module).catch(() => {
    throw new Error("This tab could not be loaded. Check the connection, and reload the page.");
  });
  if (location.hash !== address) return;
  if (shown) shown.element.hidden = true;
  for (const dialog of $$("dialog")) dialog.close();
  shown = tab;
  if (!tab.element.isConnected) $("main").append(tab.element);
  tab.element.hidden = false;
  for (const link of $$("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  $("nav [aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  const place = afresh ? null : places.get(address);
  scrollTo(0, place?.top ?? 0);
  if (tab.element.contains(place?.focus)) place.focus.focus({ preventScroll: true });
  else focusHeading();
  tab.enter?.(new URLSearchParams(query), afresh);
  recheck();
}

const focusHeading = () => $("h1", shown.element)?.focus({ preventScroll: true });

// Several missing crops need only one check. One that fails is made again at the next occasion.
function recheck() {
  if (!shown?.recheck || checking === shown) return;
  checking = shown;
  shown
    .recheck()
    .catch(() => {})
    .finally(() => (checking = null));
}
