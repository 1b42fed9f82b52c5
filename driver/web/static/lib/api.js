// Requests to the driver, as this page's role.
import { sentence } from "./words.js";

export const role = document.body.dataset.role;
export const base = `/api/${role}`;
/** Tells of "signedout", and of the live connection's "online" and "offline". */
export const events = new EventTarget();
/** The name, the site's zone and the driver's version, once signed in. */
export const session = {};

/** The driver's reason, as a sentence. */
export class ApiError extends Error {
  constructor(reason, code) {
    super(sentence(reason));
    this.code = code;
  }
}

export const UNREACHABLE = `The ${role === "client" ? "building" : "driver"} cannot be reached.`;
export const unreachable = () => new ApiError(UNREACHABLE, "unreachable");

/** The data of a response, or else throws. */
export function outcome(path, status, type, text) {
  const isJson = type?.startsWith("application/json");
  if (status < 400) return isJson ? JSON.parse(text) : text;
  if (status === 401 && path !== "/session") events.dispatchEvent(new Event("signedout"));
  const plain = type?.startsWith("text/plain") && text.trim();
  const { error, code } = isJson ? JSON.parse(text) : { error: plain || `the server answered ${status}` };
  throw new ApiError(error, code);
}

async function request(method, path, data, signal) {
  const query = method === "GET" && data ? `?${new URLSearchParams(data)}` : "";
  const headers = { "content-type": "application/json" };
  const json = method !== "GET" && { body: JSON.stringify(data ?? {}), headers };
  let response, text;
  try {
    response = await fetch(base + path + query, { method, signal, ...json });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : unreachable();
  }
  return outcome(path, response.status, response.headers.get("content-type"), text);
}

/** Each takes (path, data, signal). */
export const api = Object.fromEntries(
  ["get", "post", "put", "patch", "delete"].map((verb) => [verb, request.bind(null, verb.toUpperCase())]),
);
