// The reviewer's answers that have not reached the log yet. Each is a row, as `haulwatch correct` takes it.
import { byId, notify } from "./dom.js";
import { isServed, trip } from "./trip.js";

const listeners = [];
/** In the order that they were given. The log would not take one that is `held`, and one that `is_out` may be in it. */
export let pending = [];
// An identity begins with the mark of its page. A served page takes a new one at each load, as a tab may be copied.
let marks = [];
let lastAction = 0;

function withStorage(action) {
  try {
    // Two tabs of a served page may be two reviewers.
    return action(isServed ? sessionStorage : localStorage, `haulwatch:${trip.trip || location.pathname}:`);
  } catch {
    if (!isServed) notify("This browser is not keeping your work. Save your corrections before you leave the page.");
    return null;
  }
}

export const keep = (key, value) =>
  withStorage((storage, prefix) => storage.setItem(prefix + key, JSON.stringify(value)));
export const kept = (key) => withStorage((storage, prefix) => JSON.parse(storage.getItem(prefix + key)));
export const onChange = (listener) => listeners.push(listener);

export function redraw() {
  for (const listener of listeners) listener();
}

/** Drops what the log has by now. */
export function setPending(rows) {
  const logged = new Set(rows.length ? trip.history.map((each) => each.correction) : []);
  pending = rows.filter((row) => !logged.has(row.correction));
  redraw();
  keep("pending", pending);
}

export function loadPending() {
  marks = kept("marks") ?? [];
  if (isServed || !marks.length) marks.push(crypto.getRandomValues(new BigUint64Array(1))[0].toString(36));
  keep("marks", marks);
  setPending(kept("pending") ?? []);
}

/** The rows of one action, given by a reviewer who had seen `revision` revisions. */
export function answer(rows, revision = trip.history.length) {
  lastAction = Math.max(Date.now(), lastAction + 1);
  const common = { reviewer: byId("reviewer").value.trim(), reviewed_utc: new Date().toISOString(), trip: trip.trip };
  const made = rows.map((row, n) => ({
    ...row,
    ...common,
    revision,
    correction: `${marks.at(-1)}/${lastAction.toString(36)}.${n}`,
    is_out: isServed,
  }));
  setPending([...pending, ...made]);
}

/** Logged and pending alike, oldest first. Each has whether it `stands`, and a withdrawal has its `target`. */
export function allAnswers() {
  const all = [...trip.history, ...pending.filter((row) => !row.held)].map((each) => ({ ...each, stands: true }));
  const named = new Map(all.map((each) => [each.correction, each]));
  for (const each of all.toReversed().filter(({ action }) => action === "withdraw")) {
    each.target = typeof each.withdraws === "number" ? all[each.withdraws - 1] : named.get(each.withdraws);
    if (each.stands && each.target) each.target.stands = false;
  }
  return all;
}

/** One that has never left the page is simply forgotten. */
export function withdraw(answers) {
  const isOut = (each) => each.number || each.is_out;
  const forgotten = new Set(answers.filter((each) => !isOut(each)).map((each) => each.correction));
  pending = pending.filter((row) => !forgotten.has(row.correction));
  answer(answers.filter(isOut).map((each) => ({ action: "withdraw", withdraws: each.number ?? each.correction })));
}

const isOwn = (each) => !each.number || marks.includes(each.correction.split("/")[0]);

/** Others' answers on a pending one's fish, which have reached the log since it was given. */
export function saidMeanwhile(row) {
  return row.id ? trip.history.slice(row.revision).filter((other) => other.id === row.id && !isOwn(other)) : [];
}

/** The standing answers of this tab's last action. */
export function lastAnswers() {
  const own = allAnswers().filter((each) => each.stands && each.action !== "withdraw" && isOwn(each));
  const actionOf = (each) => each.correction.split(".")[0];
  return own.filter((each) => actionOf(each) === actionOf(own.at(-1)));
}

export function told(each) {
  if (each.action === "withdraw") return `withdraw ${each.target ? `"${told(each.target)}"` : "an answer"}`;
  const gist = {
    haul: `a haul's bounds${each.hooks ? `, with ${each.hooks} hooks` : ""}`,
    duplicate: each.same_as ? `the same fish as ${each.same_as}` : "duplicate",
    thresholds: "new thresholds",
    names: "a wider list of names",
    audit: "an audit's draw",
    length: each.length_cm ? `${each.length_cm} cm` : "a new length",
    outcome: "",
    note: "",
  }[each.action];
  return [gist ?? each.action, each.label, each.outcome, each.note && `"${each.note}"`].filter(Boolean).join(", ");
}
