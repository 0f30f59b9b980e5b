// The HTTP API. The key is sent as a header, never as a cookie, so no other site can borrow it.

import { sentence } from "./words.js";

const KEY_REFUSED = "You were signed out, because your key was revoked or changed. Ask your admin for a new one.";

export const session = {
  /** @type {Api["Role"] | null} */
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

// A proxy's own error has no problem details, and so only a status.
export class Refusal extends Error {
  /** @param {number} status @param {Partial<Problem>} problem */
  constructor(status, problem) {
    // The API starts with the name of the field at fault, which the operator never sees.
    const cause = problem.detail?.replace(/^[a-z_]+( \d+)?: /, "");
    super(sentence(cause ?? `the server answered ${status}`));
    this.status = status;
    this.problem = problem;
  }
}

/** @param {unknown} error @param {ProblemKind[]} kinds @returns {error is Refusal} */
export const isRefusal = (error, ...kinds) =>
  error instanceof Refusal && kinds.some((kind) => error.problem.type === `urn:passerby:problem:${kind}`);

/** @type {(address: string, request?: RequestInit) => Promise<Response>} */
export async function send(address, request = {}) {
  const headers = { Authorization: `Bearer ${session.key}` };
  const reply = await fetch(`.${address}`, { ...request, headers }).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (reply.ok) return reply;
  const refusal = new Refusal(reply.status, await reply.json().catch(() => ({})));
  if (isRefusal(refusal, "invalid-key") && sessionStorage.getItem("accepted")) session.end(KEY_REFUSED);
  if (isRefusal(refusal, "unknown-crop")) {
    dispatchEvent(new Event("cropmissing")); // the tab on show then checks its crops
    // Only in a file of labels are the ids the operator's own.
    if (address !== "/labels") refusal.message = "That crop has been deleted.";
  }
  throw refusal;
}

// A field that the path names, as in /cases/{id}, goes into the path.
/**
 * @template {Method} M
 * @template {Path<M>} P
 * @template {Fields<M, P>} Given
 * @param {M} method @param {P} path @param {Known<Given, M, P>} [fields] @param {AbortSignal} [signal]
 */
export function call(method, path, fields, signal) {
  /** @type {string} */
  let address = path;
  const [query, form] = [new URLSearchParams(), new FormData()];
  for (const [name, values] of Object.entries(fields ?? {})) {
    for (const value of [values].flat().filter((each) => each != null)) {
      if (path.includes(`{${name}}`)) address = address.replace(`{${name}}`, encodeURIComponent(`${value}`));
      else if (method === "POST") form.append(name, value instanceof Blob ? value : `${value}`);
      else query.append(name, `${value}`);
    }
  }
  const body = form.keys().next().done ? null : form;
  return send(query.size ? `${address}?${query}` : address, { method, signal, body });
}

/**
 * @template {Method} M
 * @template {Path<M>} P
 * @template {Fields<M, P>} Given
 * @param {M} method @param {P} path @param {Known<Given, M, P>} [fields] @param {AbortSignal} [signal]
 * @returns {Promise<Reply<M, P>>}
 */
export async function json(method, path, fields, signal) {
  const body = await (await call(method, path, fields, signal)).json();
  signal?.throwIfAborted();
  return body;
}

export const IDS_IN_A_URL = 50;

/** @type {<T>(items: T[], size: number) => T[][]} */
export function inChunks(items, size) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size));
}

// By id, the present records of those crops that have not been deleted.
/** @param {string[]} ids */
export async function stillStored(ids) {
  const chunks = inChunks([...new Set(ids)], IDS_IN_A_URL);
  const pages = await Promise.all(chunks.map((id) => json("GET", "/gallery", { id })));
  return new Map(pages.flatMap((page) => page.items).map((record) => [record.id, record]));
}
