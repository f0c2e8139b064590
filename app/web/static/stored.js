// The forms for stored users: becoming one, looking at one, and picking for a group.
import { address, go } from "./address.js";
import { call, keyForm } from "./api.js";
import { catalogue } from "./catalogue.js";
import { byId, tell } from "./dom.js";
import { inTurn, me, visitor } from "./me.js";
import { StoredHistory } from "./stored-history.js";
import { clearToast } from "./toast.js";
import { idsIn, lookUp, onViewerChange, refreshViewer, viewerShown } from "./viewer.js";

const LARGEST_GROUP = 20;
const NOBODY_ELSE = { user: null, group: null, with: null };
const status = byId("stored-status");

/** Only an address that can be shown is visited. */
async function show(changes) {
  await lookUp({ ...address(), ...NOBODY_ELSE, ...changes });
  go({ ...NOBODY_ELSE, ...changes });
  await viewerShown;
  byId("picks-title").focus();
}

/** The ratings move, since a copy left in the browser would go stale. */
async function save({ id }) {
  const userId = id.trim();
  const taken = await call("users", { user_id: userId }).then(
    () => false,
    (error) => error.status === 409 || Promise.reject(error),
  );
  const { self: stored } = taken ? await lookUp({ as: userId }) : { self: new StoredHistory(userId) };
  if (taken && !confirm(`${userId} already exists. Add your ratings to theirs?`)) return "Nothing was saved.";
  await inTurn(async () => {
    const { entries } = visitor;
    await stored.change({ put: stored.newer(entries) });
    visitor.change({ remove: entries });
    clearToast(); // Its Undo would act on the history that the ratings have left.
  });
  await show({ as: userId });
  return `Saved as ${userId}. From now on each change is stored at once.`;
}

function group({ ids, me: withMe }) {
  const size = new Set([...idsIn(ids), ...(withMe ? [me.userId] : [])]).size;
  if (size < 2 || size > LARGEST_GROUP) throw new Error(`A group has 2 to ${LARGEST_GROUP} people.`);
  return show({ group: idsIn(ids).join(), with: withMe && "me" });
}

const ACTIONS = { save, group, resume: ({ id }) => show({ as: id.trim() }), look: ({ id }) => show({ user: id.trim() }) };

function sayWhoIAm() {
  const { userId } = me;
  byId("kept").textContent = userId ? `You are ${userId}, and each change is stored at once.` : "Your ratings stay in this browser.";
  byId("leave").textContent = `Stop being ${userId}`;
  byId("leave").hidden = !userId;
  byId("save").hidden = Boolean(userId);
}

export function startStored() {
  byId("key").append(keyForm(() => refreshViewer((catalogue.has_key = true))));
  byId("leave").addEventListener("click", () => show({ as: null }));
  let busy = false;
  for (const [id, action] of Object.entries(ACTIONS)) {
    byId(id).addEventListener("submit", async (event) => {
      event.preventDefault();
      if (busy) return;
      busy = true;
      try {
        tell(status, (await action(Object.fromEntries(new FormData(event.target)))) ?? "");
      } catch (error) {
        tell(status, error);
      }
      busy = false;
    });
  }
  onViewerChange(sayWhoIAm);
  sayWhoIAm();
}
