// Requests to the server, in the current namespace and branch unless the query names others.

import { scope } from "./route.js";

const token = new URLSearchParams(location.search).get("token");

export const requests = new EventTarget();

export const get = (path, query) => request("GET", path, query);
export const post = (path, query, body) => request("POST", path, query, body);
export const remove = (path, query) => request("DELETE", path, query);

async function request(method, path, query, body) {
  const given = Object.entries({ ...scope(), ...query }).filter(([, value]) => value != null);
  const response = await fetch(`/api/${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The inspector does not answer. Is `memoryforge ui` still running?");
  });
  if (path !== "sql") requests.dispatchEvent(new Event("answered"));
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The inspector failed with status ${response.status}. See its terminal.`);
}
