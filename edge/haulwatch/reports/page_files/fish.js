// One fish, as a subject to be judged.
import { answer, pending, setPending, told, withdraw } from "./answers.js";
import { aboutIt, allFish, fishNamed, isChecked, isRemoved, naming, offered } from "./catch.js";
import { addFish, markDuplicate, mergedInto } from "./cautions.js";
import { detailsOf, loadDetails } from "./details.js";
import { button, labelled, link, make, notify } from "./dom.js";
import { judge, outcomeButtons } from "./judging.js";
import { answersTo, withdrawButton } from "./keeping.js";
import { lengthOf, measure, weightOf, withSpines } from "./lengths.js";
import { firstStill, stillOf } from "./pictures.js";
import { addressOf, asTime, isServed, trip } from "./trip.js";
import { asClock, asLink, asPercent, asPlace } from "./words.js";

const NEIGHBOURS = 3;
const MAX_NOTE = 2000;

function stateOf(fish) {
  if (isChecked(fish)) return `${isRemoved(fish) ? `Removed as ${fish.review}` : "Checked"} by ${fish.reviewer}`;
  if (trip.is_of_proposals) return "It may be a fish. If so, name it";
  const doubt = {
    "unfamiliar picture": "The picture is unlike the model's training",
    count: `Only ${asPercent(fish.count_confidence)} sure that it is one fish, counted once`,
    outcome: `Only ${asPercent(fish.outcome_confidence)} sure of the outcome`,
  }[fish.doubt];
  return (
    doubt ??
    (fish.level === "unknown" ? "It has no name yet" : `${asPercent(fish.confidence)} sure of the ${fish.level}`)
  );
}

/** Takes the place of an earlier remark of its kind that has not left the page, so changing it back leaves nothing. */
function remark(id, action, value, revision) {
  setPending(pending.filter((row) => row.is_out || row.id !== id || row.action !== action));
  if (value !== fishNamed(id)[action]) answer([{ ...aboutIt(fishNamed(id)), action, [action]: value }], revision);
}

function verdicts(fish, verdict) {
  const give = (row) => verdict((revision) => answer([row], revision));
  const label = offered(fish);
  const reject = button("Not a fish", give({ ...aboutIt(fish), action: "not a fish" }), { key: "N", verdict: true });
  if (trip.is_of_proposals) return !isRemoved(fish) && reject;
  return [
    make(
      "div",
      { class: "row" },
      button(isRemoved(fish) ? "Put back" : `Right: ${label}`, give(naming(fish, label)), {
        key: "C",
        verdict: true,
        class: "main",
      }),
      label !== fish.label && button(`Only ${fish.label}`, give(naming(fish, fish.label)), { key: "G", verdict: true }),
    ),
    !isRemoved(fish) &&
      make(
        "div",
        { class: "row" },
        reject,
        button(
          "Duplicate",
          verdict((revision) => markDuplicate(aboutIt(fish), revision)),
          { key: "D", verdict: true },
        ),
        button("Two fish", split(fish, null, verdict), { key: "S", verdict: true }),
      ),
    outcomeButtons(fish.outcome, (outcome) =>
      verdict((revision) => remark(fish.id, "outcome", outcome, revision), false),
    ),
  ];
}

function measurer(fish, stills, verdict) {
  const fit = stills.filter(([, , spine]) => spine);
  const open = verdict((revision) => measure(fish, fit, revision), false);
  const text = `${fish.length_cm ? `${fish.length_cm} cm. Measure it again` : "Measure it"}`;
  return fit.length > 0 && !isRemoved(fish) && button(text, open, { key: "M", verdict: true });
}

/** The new fish has no name, so that it is checked in its turn. */
function split(fish, observation, verdict) {
  return verdict((revision) => {
    const row = { split_from: fish.id, observations: observation, label: "unknown", outcome: fish.outcome };
    if (!addFish(row, [fish.trip_s], revision)) return;
    notify(`A second fish was added beside fish ${fish.id}. It waits for its name among the fish in doubt.`);
  }, false);
}

function neighbours(fish, verdict) {
  const timed =
    fish.trip_s === null ? [] : allFish().filter((each) => each.trip_s !== null && !isRemoved(each) && each !== fish);
  const nearest = (side) =>
    timed
      .filter((each) => each.trip_s >= fish.trip_s === side > 0)
      .sort((a, b) => side * (a.trip_s - b.trip_s))
      .slice(0, NEIGHBOURS);
  return [...nearest(-1).reverse(), ...nearest(1)].map((other) => {
    const apart = other.trip_s - fish.trip_s;
    const merge = verdict((revision) =>
      answer([{ ...aboutIt(fish), action: "duplicate", same_as: other.id }], revision),
    );
    const caption = `${apart < 0 ? "−" : "+"}${asClock(Math.abs(apart))} ${other.label}`;
    return make(
      "div",
      {},
      button([firstStill(other), make("span", {}, caption)], () => openFish([other.id]), {
        class: "cell",
        name: `open ${other.id}`,
      }),
      !other.is_pending &&
        !isRemoved(fish) &&
        !trip.is_of_proposals &&
        button(`Same as ${other.id}`, merge, { verdict: true }),
    );
  });
}

function facts(fish) {
  const video = trip.videos.find((each) => each.id === fish.video);
  const place = video && `${video.source} at ${asClock(fish.start_s ?? 0)}`;
  const isTimed = fish.trip_s !== null;
  const rows = [
    ["Flagged as", fish.flag],
    ["Length", lengthOf(fish)],
    ["Weight", weightOf(fish)],
    ["Haul", fish.haul],
    ["Camera", fish.camera],
    ["Position", asPlace(fish.latitude, fish.longitude)],
    [
      "Time",
      isTimed && link(asTime(fish.trip_s), addressOf("video", { camera: fish.camera, at: fish.trip_s, fish: fish.id })),
    ],
    [
      "Video",
      video &&
        (isServed || !video.path
          ? place
          : make("a", { href: `${asLink(video.path)}#t=${fish.start_s ?? 0}`, target: "_blank" }, place)),
    ],
    ["Merged into it", mergedInto(fish).join(", ")],
    ["Model said", fish.model_label !== fish.label && fish.model_label],
  ];
  return make(
    "dl",
    { id: "facts" },
    rows.filter(([, value]) => value).map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );
}

function details(fish, verdict) {
  const parts = fish.seen.length > 1 && !isRemoved(fish) ? fish.seen : [];
  const answers = answersTo(fish);
  return [
    make(
      "div",
      {},
      make("h3", {}, "Before and after it"),
      make("div", { id: "neighbours" }, neighbours(fish, verdict)),
    ),
    make(
      "div",
      {},
      facts(fish),
      parts.length > 0 && make("h3", {}, "It was seen in parts"),
      parts.map(([number, camera, first, last]) =>
        make(
          "p",
          { class: "row bar" },
          `${camera}, ${asTime(first)}, for ${(last - first).toFixed(1)} s`,
          button("Another fish", split(fish, number, verdict), { verdict: true, name: `split ${number}` }),
        ),
      ),
      answers.length > 0 && make("h3", {}, "Answers"),
      answers.map((each) =>
        make(
          "p",
          { class: "row bar" },
          make(each.stands ? "span" : "s", {}, `${each.reviewer || "You"}: ${told(each)}`),
          withdrawButton(each),
        ),
      ),
    ),
  ];
}

function noteForm(fish, revision) {
  const field = make("input", {
    maxlength: MAX_NOTE,
    value: fish.note,
    "aria-keyshortcuts": "T",
    placeholder: "( T )",
  });
  let note = fish.note ?? "";
  field.onblur = () => {
    const typed = field.value.trim();
    if (typed === note) return;
    note = typed;
    if (note) remark(fish.id, "note", note, revision);
    else withdraw(answersTo(fish).filter((each) => each.stands && each.action === "note"));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    field.closest("dialog").focus();
  };
  return make("form", { onsubmit }, labelled("Note", field));
}

/** A fish that was added here can be changed until its row has left the page. */
function pendingParts({ draft, outcome: current }) {
  if (!draft)
    return { state: "It can be changed once it is in the log, or withdrawn under History", verdicts: () => null };
  const change = (cells) => setPending(pending.map((row) => (row.correction === draft ? { ...row, ...cells } : row)));
  return {
    state: "It is not in the log yet",
    name: (label) => change({ label }),
    verdicts: (verdict) => outcomeButtons(current, (outcome) => verdict(() => change({ outcome }), false)),
  };
}

function subjectOf(id) {
  const fish = fishNamed(id);
  if (!fish) return null;
  const moment = fish.camera && fish.trip_s !== null ? [[0, fish.camera, fish.trip_s - 1, fish.trip_s + 1]] : [];
  const { stills, clip, runnersUp } = detailsOf(id);
  const shown = {
    id,
    title: `Fish ${id}: ${fish.label}`,
    state: stateOf(fish),
    stills: withSpines(fish, [stillOf(fish), ...stills].filter(Boolean)),
    clip,
    runners_up: [fish.best, ...runnersUp].filter(Boolean),
    ...(fish.seen.length ? { seen: fish.seen } : { seen: moment, marked: [id] }),
  };
  if (fish.is_pending) return { ...shown, ...pendingParts(fish), details: () => facts(fish) };
  return {
    ...shown,
    name: (label, revision) => answer([naming(fish, label)], revision),
    verdicts: (verdict) => [verdicts(fish, verdict), measurer(fish, shown.stills, verdict)],
    details: (verdict) => details(fish, verdict),
    form: (revision) => noteForm(fish, revision),
  };
}

export async function openFish(ids, place = 0, options = {}) {
  await loadDetails();
  judge(
    ids.map((id) => () => subjectOf(id)),
    place,
    options,
  );
}
