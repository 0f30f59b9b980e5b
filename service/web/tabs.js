// Moving between the tabs, by addresses such as #cases?id=12. A tab keeps its content and its place while hidden.
//
// A tab's module exports what `Tab` in types.d.ts describes.

/** @import { IconName } from "./lib/icons.js" */
import { session } from "./lib/api.js";
import { $, $$, fill, html } from "./lib/dom.js";
import { icon } from "./lib/icons.js";
import { loadSite } from "./lib/site.js";
import { act } from "./lib/status.js";

/** @type {Record<string, { text: string, icon: IconName, role: Api["Role"], load: () => Promise<Tab> }>} */
const TABS = {
  search: { text: "Search", icon: "search", role: "search", load: () => import("./search/tab.js") },
  cases: { text: "Cases", icon: "folder", role: "search", load: () => import("./cases/tab.js") },
  watchlist: { text: "Watchlist", icon: "bell", role: "search", load: () => import("./watchlist/tab.js") },
  gallery: { text: "Gallery", icon: "grid", role: "search", load: () => import("./gallery/tab.js") },
  cameras: { text: "Cameras", icon: "camera", role: "search", load: () => import("./cameras/tab.js") },
  labels: { text: "Labels", icon: "tag", role: "search", load: () => import("./labels/tab.js") },
  add: { text: "Add crops", icon: "upload", role: "ingest", load: () => import("./add/tab.js") },
  adapt: { text: "Adapt", icon: "sliders", role: "admin", load: () => import("./admin/adapt.js") },
  audit: { text: "Audit", icon: "list", role: "admin", load: () => import("./admin/audit.js") },
};
const SITE_MS = 30_000; // so that a new camera is offered without a reload

/** @type {Map<string, { top: number, focus: Element | null }>} */
const places = new Map(); // by address, where the page was scrolled to and what had the focus
/** @type {Tab | undefined} */
let shown;
/** @type {Tab | undefined} */
let checking;
/** @type {string | undefined} */
let pressed; // the address of the tab link that was last pressed

const allowed = () => Object.keys(TABS).filter((name) => session.isAdmin || TABS[name].role === session.role);
const refreshSite = () => session.role !== "ingest" && loadSite().catch(() => {}); // the inbox reports an outage

export function startTabs() {
  /** @param {string} name */
  const link = (name) => html("a", { href: `#${name}` }, icon(TABS[name].icon), TABS[name].text);
  fill($("nav"), allowed().map(link));
  history.scrollRestoration = "manual";
  $("nav").addEventListener("click", ({ target }) => {
    if (target instanceof Element) pressed = target.closest("a")?.hash;
  });
  addEventListener("hashchange", ({ oldURL }) => {
    places.set(new URL(oldURL).hash, { top: scrollY, focus: document.activeElement });
    act(navigate);
    refreshSite();
  });
  for (const type of ["cropmissing", "focus"]) addEventListener(type, recheck);
  setInterval(refreshSite, SITE_MS);
  $("#skip").onclick = () => (shown?.skip ?? focusHeading)();
  act(navigate);
}

async function navigate() {
  const address = location.hash;
  const afresh = pressed === address;
  pressed = undefined;
  const [asked, query] = address.slice(1).split("?");
  const name = allowed().includes(asked) ? asked : allowed()[0];
  const tab = await TABS[name].load().catch(() => {
    throw new Error("This tab could not be loaded. Check the connection, and reload the page.");
  });
  if (location.hash !== address) return;
  if (shown) shown.element.hidden = true;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  shown = tab;
  if (!tab.element.isConnected) $("main").append(tab.element);
  tab.element.hidden = false;
  for (const link of $$("nav a")) link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  $("nav [aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  const place = afresh ? null : places.get(address);
  scrollTo(0, place?.top ?? 0);
  if (place?.focus instanceof HTMLElement && tab.element.contains(place.focus))
    place.focus.focus({ preventScroll: true });
  else focusHeading();
  tab.enter?.(new URLSearchParams(query), afresh);
  recheck();
}

const focusHeading = () => shown?.element.querySelector("h1")?.focus({ preventScroll: true });

// Several missing crops need only one check. One that fails is made again at the next occasion.
function recheck() {
  if (!shown?.recheck || checking === shown) return;
  checking = shown;
  shown
    .recheck()
    .catch(() => {})
    .finally(() => (checking = undefined));
}
