// Signing in, and the frame around the tabs.

import { isRefusal, session } from "./lib/api.js";
import { button } from "./lib/controls.js";
import { $, fill, html } from "./lib/dom.js";
import { loadSite } from "./lib/site.js";
import { attempt, say } from "./lib/status.js";
import { ZONE } from "./lib/words.js";
import { startTabs } from "./tabs.js";
import { pollAlerts } from "./watchlist/alerts.js";

const NOT_VALID = "That key is not valid. It may be mistyped, or revoked.";

/** @type {HTMLFormElement} */
const form = $("#sign-in");
const status = $(".status", form);

/** @type {(key: string) => Promise<Api["Holder"]>} */
async function holderOf(key) {
  if (!/^[ -~]+$/.test(key)) throw new Error(NOT_VALID);
  sessionStorage.setItem("key", key);
  try {
    return (await loadSite()).key;
  } catch (error) {
    const role = isRefusal(error, "wrong-role") && error.problem.role;
    if (role === "ingest") return { name: "Adding crops", role }; // it may read nothing
    sessionStorage.removeItem("key");
    if (role) throw new Error(`A ${role} key can't use this page.`);
    throw isRefusal(error, "invalid-key") ? new Error(NOT_VALID) : error;
  }
}

/** @param {string} key */
async function signIn(key) {
  const { name, role } = await holderOf(key);
  session.role = role;
  sessionStorage.setItem("accepted", "yes"); // from now on, a refusal means that the key has been revoked
  fill(
    $("#account"),
    html("p", {}, html("strong", {}, name), html("span", {}, role)),
    button("", switchTheme, { icon: "theme", "aria-label": "Switch between light and dark" }),
    button("", () => session.end(), { icon: "leave", "aria-label": "Sign out" }),
  );
  form.parentElement?.remove();
  $("#app").hidden = false;
  startTabs();
  if (role !== "ingest") pollAlerts();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

/** @param {string} key */
const tryKey = (key) => attempt(status, "Signing in…", () => signIn(key));

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
$("#zone").textContent = ZONE;
// A file that is dropped where nothing takes it must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
form.onsubmit = (event) => {
  event.preventDefault();
  tryKey(form.key.value.trim());
};
form.hidden = Boolean(session.key);
const reason = sessionStorage.getItem("reason");
if (session.key) await tryKey(session.key);
else if (reason) {
  say(status, reason, "error");
  sessionStorage.removeItem("reason");
}
form.hidden = false;
form.key.focus();
