// The HTTP API. The address is relative, so that a proxy may serve the page below a prefix.

const ROOT = "api/v1";

export class ApiError extends Error {
  /** Status 0 means that no answer came. */
  constructor(status, message, { code, fields } = {}) {
    super(message);
    Object.assign(this, { status, code, fields });
  }
}

/** Fires "signed-out" when the gateway wants its token. */
export const access = new EventTarget();

export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const url = (path, query = {}) => ROOT + path + queryString(query);

export async function call(method, path, { query, body, signal } = {}) {
  const isJson = body && !(body instanceof FormData);
  let reply, text;
  try {
    reply = await fetch(url(path, query), {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : body,
      headers: isJson ? { "Content-Type": "application/json" } : {},
    });
    text = await reply.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, "Patchseek does not answer. Check that it is still running.");
  }
  const answer =
    text && reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
  if (reply.ok) return answer;
  if (reply.status === 401 && path !== "/login") access.dispatchEvent(new Event("signed-out"));
  throw new ApiError(
    reply.status,
    answer?.message ?? `The server answered ${reply.status}.`,
    answer ?? {},
  );
}

export const get = (path, query, signal) => call("GET", path, { query, signal });
export const post = (path, body = {}) => call("POST", path, { body });
export const patch = (path, body) => call("PATCH", path, { body });
export const remove = (path) => call("DELETE", path);

export const MOST_PER_REQUEST = 1000;

/** Every item of a list, however many requests it takes. */
export async function getAll(path, query, signal) {
  const items = [];
  for (;;) {
    const page = await get(
      path,
      { ...query, offset: items.length, limit: MOST_PER_REQUEST },
      signal,
    );
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

export function upload(path, file) {
  const body = new FormData();
  body.append("file", file);
  return post(path, body);
}

export const thumbnailUrl = (image) => url(`/images/${image.id}/thumbnail`);
export const previewUrl = (image) => url(`/images/${image.id}/preview`);
