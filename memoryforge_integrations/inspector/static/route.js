// Where the user is: the panel, namespace, branch and search. It lives in the address, so Back works.

export const defaults = { panel: "overview" };

export function route() {
  return { ...defaults, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

export function scope() {
  const { namespace, branch } = route();
  return { namespace, branch };
}

export const isCurrent = ({ namespace, branch }) => namespace === route().namespace && branch === route().branch;

export function link(changes) {
  const entries = Object.entries({ ...route(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

// A link that keeps only the panel, namespace and branch.
export function freshLink(changes) {
  const { panel, namespace, branch, ...rest } = route();
  return link({ ...Object.fromEntries(Object.keys(rest).map((key) => [key, ""])), ...changes });
}

export function go(address) {
  if (address === location.hash) reload();
  else location.hash = address;
}

// Notes in the address what the page shows already, so that Back returns to it.
export function note(changes) {
  history.replaceState(null, "", link(changes));
}

export function reload() {
  dispatchEvent(new Event("hashchange"));
}
