// What is shown lives in the address, so Back, a reload and a shared link all work.
import { query } from "./api.js";

const listeners = [];

export const address = () => Object.fromEntries(new URLSearchParams(location.search));

let shown = address();

function announce() {
  const before = shown;
  shown = address();
  for (const [names, listener] of listeners) {
    if (names.some((name) => before[name] !== shown[name])) listener();
  }
}

addEventListener("popstate", announce);

export const onAddressChange = (names, listener) => listeners.push([names, listener]);

/** Change some of the address. With `replace`, as while typing, Back skips the change. */
export function go(changes, { replace = false, state = null } = {}) {
  const search = String(query({ ...address(), ...changes }));
  const isNew = !replace && search !== location.search.slice(1);
  history[isNew ? "pushState" : "replaceState"](state, "", location.pathname + (search && `?${search}`));
  announce();
}

/** `depth` counts the films opened one from another, so that closing can step back over them. */
export function openFilm(movieId) {
  const depth = address().film ? history.state?.depth && history.state.depth + 1 : 1;
  go({ film: String(movieId) }, { state: { depth } });
}

export function closeFilm() {
  if (history.state?.depth) history.go(-history.state.depth);
  else go({ film: null }, { replace: true });
}
