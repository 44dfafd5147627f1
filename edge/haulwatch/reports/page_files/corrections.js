// The reviewer's work: kept in the browser as it is done, and saved as a CSV file for `haulwatch correct`.
const PREFIX = `haulwatch:${trip.trip}:`;
const corrections = new Map();

function notify(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    notify("This browser is not keeping your work. Save your corrections before you close or reload the page.");
    return null;
  }
}

function keep(key, value) {
  withStorage((storage) => (value ? storage.setItem(PREFIX + key, JSON.stringify(value)) : storage.removeItem(PREFIX + key)));
}

const kept = (key) => withStorage((storage) => JSON.parse(storage.getItem(PREFIX + key)));

function setCorrection(each, correction) {
  if (correction) corrections.set(each, correction);
  else corrections.delete(each);
  keep(each.id, correction);
}

function loadCorrections() {
  const keys = new Set(withStorage(Object.keys));
  corrections.clear();
  for (const each of fish) {
    const correction = keys.has(PREFIX + each.id) && kept(each.id);
    // One that has reached the log since is no longer pending.
    if (correction) setCorrection(each, correction.reviewed_utc === each.origin ? null : correction);
  }
}

function saveCorrections() {
  const reviewer = byId("reviewer").value.trim();
  if (!reviewer) {
    notify("Give your name first. It is logged with your corrections.");
    byId("reviewer").focus();
    return;
  }
  const columns = ["id", "action", "label", "outcome", "reviewer", "reviewed_utc", "source", "start_s", "frames"];
  const cell = (value) => `"${String(value ?? "").replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const rows = [...corrections].map(([each, made]) => ({ id: each.id, source: each.source, start_s: each.start_s, frames: each.frames, ...made, reviewer: made.reviewer || reviewer }));
  const lines = [columns.join(","), ...rows.map((row) => columns.map((name) => cell(row[name])).join(","))];
  const name = `corrections-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  make("a", { href: URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" })), download: name }).click();
  notify(`To add them to the log and the totals, run: haulwatch correct TRIP ${name}`);
}
