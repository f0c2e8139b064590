// What the server stores: saving the visitor as a user, looking at one, and picking for a group.
import { call, keyForm } from "./api.js";
import { byId, counted, tell } from "./dom.js";
import { showPicksFor } from "./picks.js";
import { inlineHistory } from "./ratings.js";
import { groupOf, storedUser } from "./viewer.js";

const BATCH = 10000;

async function save({ id }) {
  const user_id = id.trim();
  const ratings = inlineHistory().map((row) => ({ ...row, user_id }));
  if (!ratings.length) throw new Error("Rate a film first.");
  const taken = await call("users", { user_id }).then(
    () => false,
    (error) => error.status === 409 || Promise.reject(error),
  );
  if (taken && !confirm(`${user_id} already exists. Add your ratings to theirs?`)) return "Nothing was saved.";
  for (let start = 0; start < ratings.length; start += BATCH) {
    await call("ratings", { ratings: ratings.slice(start, start + BATCH) });
  }
  return `Saved ${counted(ratings.length, "rating")} as ${user_id}.`;
}

const look = async ({ id }) => showPicksFor(await storedUser(id.trim()));

function pick({ ids, me }) {
  const members = ids.split(",").map((id) => id.trim()).filter(Boolean);
  if (members.length + Boolean(me) < 2) throw new Error("A group needs at least two people.");
  return showPicksFor(groupOf(members, me));
}

export function startStored() {
  const status = byId("stored-status");
  byId("key").append(keyForm(() => tell(status, "The key is kept until this tab closes.")));
  for (const [id, action] of Object.entries({ save, look, group: pick })) {
    byId(id).addEventListener("submit", async (event) => {
      event.preventDefault();
      try {
        tell(status, (await action(Object.fromEntries(new FormData(event.target)))) ?? "");
      } catch (error) {
        tell(status, error);
      }
    });
  }
}
