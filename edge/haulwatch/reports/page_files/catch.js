// The catch as the reviewer has it: the log's, with the pending answers laid over it.
import { allAnswers, onChange, pending } from "./answers.js";
import { trip } from "./trip.js";

const REMOVALS = ["duplicate", "not a fish"];
// A fish with no species is shown under its likeliest one, if that has this score.
const WORTH_SUGGESTING = 0.5;
let cached = {};
onChange(() => {
  cached = {};
});

function revised(fish, row) {
  const { label, level, group, catch: isCatch } = trip.named.get(row.label) ?? fish;
  const isRemark = ["outcome", "note", "length"].includes(row.action);
  // Only the log can work these out again.
  const remeasured = row.spine ? { length_cm: null, length_error_cm: null, length_method: "reviewer" } : {};
  const outdated = row.spine || label !== fish.label ? { weight_kg: null, weight_method: null, flag: null } : {};
  return {
    ...fish,
    ...remeasured,
    ...outdated,
    label,
    level,
    group,
    catch: isCatch,
    is_named_by_reviewer: fish.is_named_by_reviewer || Boolean(row.label),
    outcome: row.outcome || fish.outcome,
    note: row.note || fish.note,
    review: (isRemark && fish.review) || row.action,
    reviewer: row.reviewer || "you",
  };
}

function added(row, id, like) {
  const time = row.trip_s ?? like?.trip_s ?? null;
  const haul = trip.hauls.find((each) => each.start_trip_s <= time && time <= each.end_trip_s)?.haul ?? null;
  const box = row.box?.split(" ").map(Number);
  const place = { camera: row.camera ?? like?.camera, trip_s: time, haul, box };
  return { id, is_pending: true, draft: row.is_out ? null : row.correction, ...place, seen: [], unlikeness: 0 };
}

function overlaid() {
  const fish = new Map(trip.logged);
  const rows = pending.length ? allAnswers().filter((each) => !each.number && each.stands) : [];
  for (const [n, row] of rows.entries()) {
    const id = row.action === "missed" ? `new ${n + 1}` : row.id;
    const was = row.action === "missed" ? added(row, id, fish.get(row.split_from)) : fish.get(id);
    if (was) fish.set(id, revised(was, row));
  }
  return fish;
}

export function fishNamed(id) {
  cached.byId ??= overlaid();
  return cached.byId.get(id);
}

/** With those that were removed. */
export function allFish() {
  cached.byId ??= overlaid();
  cached.all ??= [...cached.byId.values()];
  return cached.all;
}

/** A fish that was split off takes its observations with it. */
export function fishSeenIn(observation) {
  cached.owners ??= new Map(allFish().flatMap((each) => each.seen.map(([number]) => [number, each])));
  return cached.owners.get(observation);
}

export const isRemoved = (fish) => REMOVALS.includes(fish.review);
export const isCaught = (fish) => fish.catch && !isRemoved(fish);
export const aboutIt = (fish) => ({ id: fish.id, frames: fish.frames });

const isToBeNamed = (fish) => fish.review === "missed" && fish.level === "unknown" && (fish.draft || !fish.is_pending);
export const isChecked = (fish) => isRemoved(fish) || (fish.is_named_by_reviewer && !isToBeNamed(fish));

/** No still can settle a doubt about its count or its outcome, and one that was added may have none. */
export const needsItsVideo = (fish) =>
  !isChecked(fish) && (["count", "outcome"].includes(fish.doubt) || isToBeNamed(fish));

/** The label that it gets if the reviewer passes it. */
export function offered(fish) {
  const [species, score] = fish.best ?? [];
  const isOpen = fish.level !== "species" && fish.catch && !isChecked(fish) && fish.doubt !== "unfamiliar picture";
  const fits = score >= WORTH_SUGGESTING && (!fish.group || trip.named.get(species)?.group === fish.group);
  return isOpen && fits ? species : fish.label;
}

/** The higher, the likelier it is that its label is wrong. */
export function oddness(fish) {
  return Number(Boolean(fish.flag)) + Number(fish.level !== "species") + 1 - (fish.best?.[1] ?? 0) + fish.unlikeness;
}

export const naming = (fish, label) => ({
  ...aboutIt(fish),
  action: label === fish.label ? "confirm" : "relabel",
  label,
});
