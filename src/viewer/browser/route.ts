// Where the reader is. It lives in the address, so that Back works and a place can be bookmarked.

const KEYS = ["view", "at", "open", "line", "file", "machine", "session", "q"] as const;

/** `at` is a snapshot's id and `open` a file's name; `file`, `machine` and `session` filter; `q` is the search. */
export type Route = Partial<Record<(typeof KEYS)[number], string>>;

export interface View {
  root: HTMLElement;
  show(route: Route): void;
}

export function currentRoute(): Route {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.flatMap((key) => (parameters.has(key) ? [[key, parameters.get(key)]] : [])));
}

export function hrefOf(route: Route): string {
  return `#${new URLSearchParams(KEYS.flatMap((key) => (route[key] ? [[key, route[key]]] : [])))}`;
}

export function go(route: Route): void {
  location.hash = hrefOf(route);
}

/** For typing and sliding, which must not fill the browser's history. */
export function amend(route: Route): void {
  location.replace(hrefOf({ ...currentRoute(), ...route }));
}
