// The HTTP API. The key is sent as a header, never as a cookie, so no other site can borrow it.

import { html } from "./dom.js";

export const session = {
  get key() {
    return sessionStorage.getItem("key");
  },
  start: (key) => sessionStorage.setItem("key", key),
  end() {
    sessionStorage.clear();
    location.reload(); // nothing of what was shown stays in the page
  },
  role: null,
};

export class Refusal extends Error {
  constructor(status, problem) {
    super(problem.detail ?? `The server answered ${status}.`);
    Object.assign(this, { status, problem });
  }
}

export async function call(method, path, fields = {}, signal = null) {
  const inBody = method === "POST";
  const data = inBody ? new FormData() : new URLSearchParams();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) data.append(name, value);
  }
  const headers = { Authorization: `Bearer ${session.key}` };
  const request = { method, headers, signal, body: inBody ? data : null };
  const reply = await fetch(inBody ? `.${path}` : `.${path}?${data}`, request).catch(() => {
    throw new Error("The server can't be reached. Try again.");
  });
  if (reply.status === 401 && session.role) session.end();
  if (!reply.ok) throw new Refusal(reply.status, await reply.json().catch(() => ({})));
  return reply;
}

export const json = async (...request) => (await call(...request)).json();

export const imageOf = async (record) => (await call("GET", record.image_url)).blob();

// A crop is fetched once it scrolls into view, as each fetch is a viewing in the audit trail.
const records = new WeakMap();
const fetched = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) {
      watcher.unobserve(target);
      load(target, records.get(target));
    }
  }
});

async function load(image, record) {
  if (!fetched.has(record)) fetched.set(record, imageOf(record));
  try {
    image.src = URL.createObjectURL(await fetched.get(record));
    image.onload = () => URL.revokeObjectURL(image.src);
  } catch (error) {
    image.alt = error.status === 404 ? "Deleted" : "Not loaded";
  }
}

export function cropImage(record) {
  const image = html("img", { class: "crop", alt: "" });
  records.set(image, record);
  watcher.observe(image);
  return image;
}

// A link to the recorder's own page for a crop. It names its host, as any camera's key may set it.
export function sourceLink({ metadata }) {
  const url = typeof metadata.url === "string" && URL.parse(metadata.url);
  if (!url || !["http:", "https:"].includes(url.protocol)) return null;
  return html("a", { href: url.href, target: "_blank", rel: "noreferrer" }, `Open on ${url.hostname}`);
}
