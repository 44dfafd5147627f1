// Whether the answers are safe: saving them as a file, and putting to the reviewer any that the log would not take.
import { allAnswers, lastAnswers, pending, setPending, told, withdraw } from "./answers.js";
import { button, byId, fill, make, notify } from "./dom.js";
import { sync, trouble } from "./server.js";
import { isServed } from "./trip.js";
import { counted } from "./words.js";

const COLUMNS = [
  "id",
  "action",
  "label",
  "outcome",
  "note",
  "reviewer",
  "reviewed_utc",
  "correction",
  "revision",
  "trip",
  "frames",
  "same_as",
  "withdraws",
  "observations",
  "split_from",
  "camera",
  "trip_s",
  "end_trip_s",
  "hooks",
  "box",
  "stretch",
  "marks_s",
  "still",
  "spine",
];

// The heading, and the words for giving way and for going on.
const HELD = {
  refusal: ["Your answer was not logged", "Drop it"],
  conflict: ["Your answer was not logged", "Keep theirs", "Log mine over it"],
  caution: ["Are you sure?", "Cancel", "Yes, log it"],
};

/** Each file has all that is not yet known to be in the log, so the last one is enough. */
function saveFile() {
  const reviewer = byId("reviewer").value.trim();
  if (!reviewer) {
    notify("Give your name first. It is logged with your corrections.");
    byId("reviewer").focus();
    return;
  }
  const rows = pending.map((row) => ({ ...row, reviewer: row.reviewer || reviewer, is_out: true }));
  const cell = (value) =>
    `"${String(value ?? "")
      .replace(/^[=+\-@\t\r]/, "'$&")
      .replaceAll('"', '""')}"`;
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((name) => cell(row[name])))].map((line) => `${line}\r\n`);
  const stamp = new Date()
    .toISOString()
    .replace(/\D/g, "")
    .replace(/(.{8})(.{6})/, "$1-$2-");
  const name = `corrections-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 40)}-${stamp}.csv`;
  make("a", {
    href: URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" })),
    download: name,
  }).click();
  setPending(rows);
  notify("To add them to the log, run: ", make("code", {}, `haulwatch correct TRIP ${name}`));
}

async function undo() {
  const answers = lastAnswers();
  if (!answers.length) return notify("You have nothing to undo.");
  withdraw(answers);
  const [first] = answers;
  const what = answers.length > 1 ? counted(answers.length, "answer") : `"${told(first)}"`;
  notify(`Undone: ${what}${answers.length === 1 && first.id ? `, of fish ${first.id}` : ""}.`);
  if (isServed) await sync();
  dispatchEvent(new CustomEvent("undone", { detail: answers }));
}

export const undoButton = () => button("Undo", undo, { key: "U", verdict: true });

function drawHeld() {
  const row = pending.find((each) => each.held);
  const dialog = byId("held");
  if (!row) return dialog.close();
  const replace = (...rows) =>
    setPending(pending.flatMap((each) => (each.correction === row.correction ? rows : each)));
  const { kind, text } = row.held;
  const [heading, no, yes] = HELD[kind];
  const insist = () => replace({ ...row, held: null, overrules: kind === "conflict" ? "yes" : null });
  fill(
    dialog,
    make("h2", {}, row.id && `Fish ${row.id}: `, heading),
    make("p", {}, text),
    make(
      "div",
      { class: "row" },
      button(no, () => replace(), { verdict: true }),
      yes && button(yes, insist, { verdict: true }),
    ),
  );
  dialog.onclose = drawHeld;
  if (!dialog.open) dialog.showModal();
}

export function drawKeeping() {
  const unsaved = pending.filter((row) => isServed || !row.is_out).length;
  const save = button(
    unsaved ? `Save ${counted(unsaved, "correction")}` : pending.length ? "Save again" : "Nothing to save",
    saveFile,
    { id: "save", name: "save", class: unsaved ? "main" : null, disabled: pending.length ? null : "" },
  );
  const lost = pending.length ? `${counted(pending.length, "answer")} not saved: ${trouble}` : trouble;
  const state = make(
    "span",
    { id: "saved", role: "status", class: trouble ? "bad" : null },
    trouble ? lost : pending.length ? "Saving…" : "All saved",
  );
  fill(byId("keeping"), undoButton(), isServed && state, (!isServed || (trouble && pending.length > 0)) && save);
  drawHeld();
}

export function answersTo(fish) {
  const isOwn = (each) => each.id === fish.id || (each.target && isOwn(each.target));
  return allAnswers().filter(isOwn);
}

export function withdrawButton(each) {
  const options = { verdict: true, name: `withdraw ${each.correction || each.number}` };
  return each.stands && each.action !== "audit" && button("Withdraw", () => withdraw([each]), options);
}
