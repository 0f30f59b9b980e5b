// The HTTP API. The key is sent as a header, never as a cookie, so no other site can borrow it.

import { sentence } from "./words.js";

const KEY_REFUSED = "You were signed out, because your key was revoked or changed. Ask your admin for a new one.";

export const session = {
  role: null,
  get key() {
    return sessionStorage.getItem("key");
  },
  get isAdmin() {
    return this.role === "admin";
  },
  end(reason = "") {
    sessionStorage.clear();
    sessionStorage.setItem("reason", reason);
    location.reload(); // nothing of what was shown stays in the page
  },
};

class Refusal extends Error {
  constructor(status, problem) {
    // The API starts with the name of the field at fault, which the operator never sees.
    const cause = problem.detail?.replace(/^[a-z_]+( \d+)?: /, "");
    super(sentence(cause ?? `the server answered ${status}`));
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
  const request = { method, headers, signal, body: inBody && !data.keys().next().done ? data : null };
  const reply = await fetch(data.size ? `.${path}?${data}` : `.${path}`, request).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && sessionStorage.getItem("accepted")) session.end(KEY_REFUSED);
  const problem = await reply.json().catch(() => ({}));
  if (reply.status === 404 && problem.detail?.startsWith("no crop has")) {
    dispatchEvent(new Event("cropmissing")); // the tab on show then checks its crops
    problem.detail = path === "/labels" ? problem.detail : "that crop has been deleted";
  }
  throw new Refusal(reply.status, problem);
}

export async function json(method, path, fields, signal) {
  const body = await (await call(method, path, fields, signal)).json();
  signal?.throwIfAborted();
  return body;
}

export const IDS_IN_A_URL = 50;

export function inChunks(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size));
}

// By id, the present records of those crops that have not been deleted.
export async function stillStored(ids) {
  const chunks = inChunks([...new Set(ids)], IDS_IN_A_URL);
  const pages = await Promise.all(chunks.map((id) => json("GET", "/gallery", { id })));
  return new Map(pages.flatMap((page) => page.items).map((record) => [record.id, record]));
}
