// Calls to the API. The token leaves the browser only in the Authorization header.

import { notice } from "./notices.js";
import { dropToken, storedToken } from "./token.js";

const IDS_IN_A_URL = 25;
const SLOW_MS = 4000;
const TIMEOUT_MS = 30_000;

export class ApiError extends Error {
  /** A `status` of 0 means that no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** path`memories/${id}` encodes each value, as an id or a session may hold a slash. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
}

let slowCalls = 0;

/** Fetches the response and its text. A slow call shows a notice, and one that takes too long is aborted. */
async function answerTo(address, options) {
  const timeout = new AbortController();
  let slow = false;
  const timers = [
    setTimeout(() => timeout.abort(), TIMEOUT_MS),
    setTimeout(() => {
      slow = true;
      slowCalls += 1;
      notice("slow", "The server is slow to answer. Still waiting…");
    }, SLOW_MS),
  ];
  try {
    const response = await fetch(address, { ...options, signal: timeout.signal });
    return [response, await response.text()];
  } catch {
    const fault = timeout.signal.aborted
      ? `did not answer in ${TIMEOUT_MS / 1000} seconds`
      : "does not answer";
    throw new ApiError(0, `The memdesk server ${fault}. Check that it is still running.`);
  } finally {
    timers.forEach(clearTimeout);
    if (slow) slowCalls -= 1;
    if (!slowCalls) notice("slow");
  }
}

function problemIn(text) {
  try {
    return JSON.parse(text).error;
  } catch {
    return null; // It is not JSON, such as a proxy's error page.
  }
}

export async function request(method, route, { query = {}, body, token } = {}) {
  const sent = token ?? storedToken() ?? "";
  const headers = { Authorization: `Bearer ${sent}` };
  if (body) headers["Content-Type"] = "application/json";
  const [response, text] = await answerTo(`v1/${route}?${queryString(query)}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  if (response.status === 204) return null;
  if (response.ok) return JSON.parse(text);
  if (response.status === 401 && !token) {
    dropToken(sent);
    dispatchEvent(new Event("memdesk:refused"));
  }
  const problem = problemIn(text);
  throw new ApiError(response.status, problem?.message ?? `The server answered ${response.status}.`);
}

/** Calls within one scope. */
export function scoped(scope) {
  return {
    get: (route, query) => request("GET", route, { query: { scope, ...query } }),
    post: (route, body) => request("POST", route, { query: { scope }, body }),
    patch: (route, body) => request("PATCH", route, { query: { scope }, body }),
    delete: (route) => request("DELETE", route, { query: { scope } }),
    /** The rows that exist among these ids. */
    async rows(ids) {
      const pages = [];
      for (let at = 0; at < ids.length; at += IDS_IN_A_URL)
        pages.push(this.get("memories", { id: ids.slice(at, at + IDS_IN_A_URL) }));
      return (await Promise.all(pages)).flatMap((page) => page.items);
    },
  };
}
