// Answers that may well double a fish or lose one are put to the reviewer again first.
import { allAnswers, answer } from "./answers.js";
import { allFish, fishNamed, isRemoved } from "./catch.js";
import { trip } from "./trip.js";

// A fish is in view for about this long.
export const NEAR_S = 5;
export const isAdded = (fish) => fish.is_pending || fish.id.startsWith("M");
const isNear = (fish, first, last = first) =>
  fish.trip_s !== null && fish.trip_s > first - NEAR_S && fish.trip_s < last + NEAR_S;
const standingDuplicates = () =>
  allAnswers().filter(
    (each) => each.stands && each.action === "duplicate" && fishNamed(each.id)?.review === "duplicate",
  );

export const mergedInto = (fish) =>
  standingDuplicates()
    .filter((each) => each.same_as === fish.id)
    .map((each) => each.id);

/** A missed fish that was in view from `first` to `last`. Returns whether it was added at once. */
export function addFish(row, [first, last], revision) {
  const isAlike = (fish) => (trip.named.get(row.label).catch ? fish.catch : fish.label === row.label);
  const other =
    first !== null &&
    allFish().find((fish) => isAdded(fish) && !isRemoved(fish) && isAlike(fish) && isNear(fish, first, last));
  const text =
    other && `Fish ${other.id} (${other.label}) was added at about this time, by ${other.reviewer}. Is this another?`;
  answer([{ ...row, action: "missed", held: other ? { kind: "caution", text } : null }], revision);
  return !other;
}

/** With no word of which fish it is the same as. */
export function markDuplicate(row, revision) {
  const fish = fishNamed(row.id);
  const twin = standingDuplicates().find(
    (each) => each.same_as === fish.id || (!each.same_as && isNear(fishNamed(each.id), fish.trip_s)),
  );
  const text =
    twin &&
    `Fish ${twin.id}, beside it, has been removed as a duplicate too. If they are one fish, neither would be counted.`;
  answer([{ ...row, action: "duplicate", held: twin && { kind: "caution", text } }], revision);
}
