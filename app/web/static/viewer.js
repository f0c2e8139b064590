// Whose picks are shown, as the address says: mine, a stored user's or a group's.
import { address, onAddressChange } from "./address.js";
import { latestOnly } from "./api.js";
import { catalogue } from "./catalogue.js";
import { countKinds, inWords } from "./history.js";
import { become, me, visitor } from "./me.js";
import { StoredHistory } from "./stored-history.js";

const listeners = [];

/** Its `members` are histories. */
export let viewer;
/** An Error, if the address names someone who cannot be shown. */
export let viewerProblem;
/** Settles once the viewer is the one that the address names. */
export let viewerShown;

export const onViewerChange = (listener) => listeners.push(listener);

export const nameOf = (history) => history.userId ?? "you";

const person = (history) => ({
  members: [history],
  isMe: history === me,
  heading: history.userId ? `Picks for ${history.userId}` : "Your picks",
  caption: history.userId && `for ${history.userId}`,
  figure: `The figure is the chance that ${nameOf(history)} will like it.`,
  request: () => history.request(),
  summary() {
    const counts = inWords(countKinds(history.entries));
    return counts ? `From ${history.userId ? `${history.userId}'s` : "your"} ${counts}.` : "What most people like, until a film is rated.";
  },
});

const group = (members) => ({
  members,
  isGroup: true,
  heading: `Picks for ${new Intl.ListFormat("en").format(members.map(nameOf))}`,
  caption: "lowest",
  figure: "The figure is the least keen member's chance of a like.",
  request: () => ({ group: members.map((member) => member.request()) }),
  summary: () => "Films that none of them has seen.",
});

export const idsIn = (text) => [...new Set(text.split(",").map((id) => id.trim()).filter(Boolean))];

/** Return who I am and who is shown at an address, or throw why not. */
export async function lookUp({ as, user, group: ids, with: withMe }) {
  const open = (id) => (id === me.userId ? me : new StoredHistory(id).open());
  if (as && !catalogue.has_key) throw new Error(`Carrying on as ${as} needs the API key.`);
  const self = as ? await open(as) : visitor;
  if (self.readOnly) throw new Error(`${as} belongs to the published data, and cannot be changed.`);
  const named = await Promise.all((ids ? idsIn(ids) : user ? [user] : []).map((id) => (id === as ? self : open(id))));
  const members = [...new Set([...named, ...(withMe || !named.length ? [self] : [])])];
  return { self, members };
}

function show({ self, members }, problem) {
  become(self);
  viewer = members.length > 1 ? group(members) : person(members[0]);
  viewerProblem = problem;
  for (const listener of listeners) listener();
}

async function load() {
  try {
    return [await lookUp(address())];
  } catch (problem) {
    return [await lookUp({ as: address().as }).catch(() => lookUp({})), problem];
  }
}

export const refreshViewer = latestOnly(load, (found) => show(...found), reportError);

export function startViewer() {
  onAddressChange(["as", "user", "group", "with"], () => (viewerShown = refreshViewer()));
  return refreshViewer();
}
