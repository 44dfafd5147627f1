// Keeping in step with `haulwatch review`. An answer stays pending until the log is seen to have it.
import { onChange, pending, setPending } from "./answers.js";
import { take, trip } from "./trip.js";

const POLL_MS = 2000;
const MOST_ROWS = 500;
/** Why the last try failed, or nothing. */
export let trouble = "";
let turn = Promise.resolve();

/** Throws an error that is fit to show. */
export async function ask(address, content) {
  const posting = content && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(content),
  };
  const response = await fetch(address, posting).catch(() => null);
  if (response?.ok) return response.json();
  throw new Error(response?.status === 400 ? await response.text() : "haulwatch review is not answering");
}

function asCells({ held, is_out, ...row }) {
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, String(value ?? "")]));
}

async function exchange() {
  const [rows, link, troubleWas] = [pending.filter((row) => !row.held).slice(0, MOST_ROWS), trip.link, trouble];
  let held = {};
  try {
    if (rows.length) held = await ask("answers", { rows: rows.map(asCells) });
    take(await ask(`trip?link=${link}&revision=${trip.history.length}`));
    trouble = "";
  } catch (error) {
    trouble = error.message;
    if (trouble !== troubleWas) setPending(pending);
    return;
  }
  const sent = new Set(rows.map((row) => row.correction));
  const left = pending.filter((row) => !sent.has(row.correction) || held[row.correction]);
  if (rows.length || link !== trip.link || troubleWas) {
    setPending(left.map((row) => ({ ...row, held: row.held ?? held[row.correction] })));
  }
}

export function sync() {
  turn = turn.then(exchange);
  return turn;
}

export function keepInStep() {
  onChange(() => !trouble && pending.some((row) => !row.held) && sync());
  const poll = () => sync().then(() => setTimeout(poll, POLL_MS));
  poll();
}
