// Whoever is at the page: a visitor, or the stored user that they carry on as.
import { BrowserHistory } from "./browser-history.js";
import { toast } from "./toast.js";

const listeners = [];
let lastTask = Promise.resolve();

export let visitor;
export let me;

export const onMyChange = (listener) => listeners.push(listener);

function announce() {
  for (const listener of listeners) listener();
}

export async function openVisitor(dataset) {
  me = visitor = await new BrowserHistory().open(dataset, announce);
}

export function become(history) {
  me = history;
}

/** Run a task that changes a history. Tasks take turns, so the server gets them in order. */
export function inTurn(task) {
  const result = lastTask.then(task).finally(announce);
  lastTask = result.catch(() => {});
  return result;
}

/** Make the change that `plan` gives for my history, say so, and offer to undo it. Return whether it was made. */
export async function change(plan, history = me) {
  try {
    await inTurn(async () => {
      const { said, final, ...changes } = plan(history);
      const undo = await history.change(changes);
      const onUndo = () => change(() => ({ ...undo, said: "Undone.", final: true }), history);
      if (history.warning) toast(history.warning);
      else toast(said, !final && onUndo);
    });
    return true;
  } catch (error) {
    toast(new Error(`That was not stored. ${error.message}`));
    return false;
  }
}
