// Signing in, and moving between the sections that a key's role may use.

import { showAdaptation } from "./adapt.js";
import "./add.js";
import { json, session } from "./api.js";
import { showAudit } from "./audit.js";
import { $, $$, attempt, html, onSubmit } from "./dom.js";
import { showGallery } from "./gallery.js";
import { offerCameras } from "./search.js";

const ENTER = { "#gallery": showGallery, "#adapt": showAdaptation, "#audit": showAudit };
const form = $("#sign-in");

async function signIn(key) {
  if (!/^[ -~]+$/.test(key)) throw new Error("That key is not valid.");
  session.start(key);
  let holder;
  try {
    holder = (await json("GET", "/info")).key;
  } catch (error) {
    if (error.problem?.role === "ingest") holder = { name: "", role: "ingest" };
    else {
      sessionStorage.clear();
      if (error.status === 403) throw new Error(`A ${error.problem.role} key can't use this page.`);
      throw error.status === 401 ? new Error("That key is not valid.") : error;
    }
  }
  session.role = holder.role;
  for (const part of $$("[data-roles]")) part.hidden = !part.dataset.roles.includes(holder.role);
  $("#holder").textContent = `${holder.name} (${holder.role})`;
  $("nav").hidden = $("#account").hidden = false;
  form.hidden = true;
  form.reset();
  navigate();
}

function navigate() {
  if (!session.role) return;
  const links = $$("nav a:not([hidden])");
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    $(link.hash).hidden = link !== chosen;
  }
  scrollTo(0, 0);
  ENTER[chosen.hash]?.();
  if (session.role !== "ingest") json("GET", "/info").then(listCameras, () => {});
}

function listCameras(info) {
  const names = Object.keys(info.counts.cameras).sort(new Intl.Collator([], { numeric: true }).compare);
  $("#camera-names").replaceChildren(...names.map((value) => html("option", { value })));
  offerCameras(names);
}

const tryKey = (key) => attempt($(".status", form), "Signing in…", () => signIn(key));

$("#zone").textContent = Intl.DateTimeFormat().resolvedOptions().timeZone;
$("#sign-out").onclick = session.end;
onSubmit(form, () => tryKey(form.key.value.trim()));
addEventListener("hashchange", navigate);
if (session.key) await tryKey(session.key);
form.hidden = Boolean(session.role);
form.key.focus();
