// The trip at a glance. Every figure leads to its fish.
import { findings } from "./audit.js";
import { allFish, isCaught, isChecked, isRemoved } from "./catch.js";
import { faint, fill, link, make, section, table } from "./dom.js";
import { histogram, kilosOf } from "./lengths.js";
import { trackMap } from "./map.js";
import { aboutProposals } from "./proposals.js";
import { Timeline } from "./timeline.js";
import { addressOf, asTime, trip } from "./trip.js";
import { asClock, asCount, asLength, asPlace, asShare } from "./words.js";

const OUTCOMES = { aboard: "Kept aboard", dropped: "Dropped", discarded: "Discarded", unknown: "Outcome unknown" };
const OUTCOME_HEADINGS = Object.values(OUTCOMES).map((text) => `#${text}`);
const toFish = (filter) => addressOf("review", { show: "catch", ...filter });
const figure = (fish, filter) => (fish.length ? link(asCount(fish.length), toFish(filter)) : "0");
const withOutcome = (fish, outcome) => fish.filter((each) => each.outcome === outcome);
const sum = (rows, name) => rows.reduce((total, row) => total + row[name], 0);

function figures(fish, filter) {
  return [
    figure(fish, filter),
    ...Object.keys(OUTCOMES).map((outcome) => figure(withOutcome(fish, outcome), { ...filter, outcome })),
  ];
}

/** Species first, then groups, each by count. */
function byLabel(fish) {
  const rank = ([, [first]]) => ["species", "group", "unknown"].indexOf(first.level);
  return [...Map.groupBy(fish, (each) => each.label)].sort((a, b) => rank(a) - rank(b) || b[1].length - a[1].length);
}

function tiles(caught) {
  const tile = (text, meaning, href) => make("a", { href }, make("b", {}, text), meaning);
  const counting = (fish, meaning, filter) => tile(asCount(fish.length), meaning, toFish(filter));
  return make(
    "div",
    { id: "tiles" },
    counting(caught, "Fish caught", {}),
    Object.entries(OUTCOMES).map(([outcome, meaning]) => counting(withOutcome(caught, outcome), meaning, { outcome })),
    counting(
      caught.filter((each) => each.level !== "species"),
      "With no species",
      { show: "nameless" },
    ),
    counting(
      allFish().filter((each) => !isChecked(each)),
      "Not checked yet",
      { show: "" },
    ),
    tile(asShare(sum(trip.cameras, "watched_s") / sum(trip.cameras, "seconds")) || "None", "Watched", "#video"),
  );
}

/** Headings, and a function that gives a row's cells. There are none for a catch with no weights. */
function weights(caught) {
  if (!caught.some((each) => each.weight_kg)) return [[], () => []];
  const isLost = (each) => ["dropped", "discarded"].includes(each.outcome);
  return [
    ["#Kept, kg", "#Not kept, kg"],
    (fish) => [kilosOf(withOutcome(fish, "aboard")), kilosOf(fish.filter(isLost))],
  ];
}

function warnings() {
  const warning = (...text) => make("p", { class: "warning" }, text);
  const flagged = allFish().filter((each) => each.flag && !isRemoved(each));
  return [
    Object.entries(trip.unfamiliar).map(([camera, count]) =>
      warning(
        `The picture from ${camera} was unlike the model's training for `,
        link(`${asCount(count)} fish`, toFish({ show: "unfamiliar", camera })),
        ". Their species are left to review, and the count may be wrong.",
      ),
    ),
    Object.entries(trip.moved).map(([camera, count]) =>
      warning(`The view from ${camera} was not the calibrated one, so ${asCount(count)} fish have no length.`),
    ),
    [...Map.groupBy(flagged, (each) => `${each.label}, ${each.flag}`)].map(([what, own]) =>
      warning(`${what}: `, link(asCount(own.length), toFish({ show: "flagged", label: own[0].label }))),
    ),
  ];
}

function histograms(caught) {
  const measured = byLabel(caught).filter(([, own]) => own.some((each) => each.length_cm));
  const figures = make(
    "div",
    { id: "histograms" },
    measured.map(([label, own]) => histogram(label, own)),
  );
  return measured.length > 0 && section("Lengths in cm", figures, faint("The darker part of a bar was kept."));
}

function totals(id, fish, filter) {
  const [weightHeadings, weightCells] = weights(fish);
  return table(
    id,
    ["Label", "Group", "#Fish", ...OUTCOME_HEADINGS, ...weightHeadings],
    byLabel(fish).map(([label, own]) => [
      [
        link(label, toFish({ ...filter, label })),
        " ",
        make("small", { class: "faint" }, Object.values(trip.named.get(label)?.codes ?? {}).join(" ")),
      ],
      own[0].level === "species" ? own[0].group : make("span", { class: "faint" }, "no species"),
      ...figures(own, { ...filter, label }),
      ...weightCells(own),
    ]),
  );
}

function hauls(caught) {
  const members = Map.groupBy(caught, (each) => each.haul ?? "none");
  const all = [...trip.hauls, ...(members.has("none") ? [{ haul: "none", start_trip_s: null }] : [])];
  const [weightHeadings, weightCells] = weights(caught);
  const headings = [
    "Haul",
    "When and where",
    "#Watched",
    "#Hooks",
    "#Fish",
    ...OUTCOME_HEADINGS,
    ...weightHeadings,
    "By label",
  ];
  return table(
    "hauls",
    headings,
    all.map(({ haul, start_trip_s: first, end_trip_s: last, ...more }) => {
      const fish = members.get(haul) ?? [];
      const when = first !== null && [
        link(asTime(first), addressOf("video", { at: first })),
        make("div", { class: "faint" }, `for ${asLength(last - first)}`),
      ];
      return [
        link(haul === "none" ? "No haul" : `Haul\u00a0${haul}`, toFish({ haul })),
        [when, make("div", { class: "faint" }, asPlace(more.start_latitude, more.start_longitude))],
        asShare(more.watched),
        more.hooks && asCount(more.hooks),
        ...figures(fish, { haul }),
        ...weightCells(fish),
        byLabel(fish).map(([label, own], n) => [
          n ? ", " : "",
          link(`${asCount(own.length)}\u00a0${label}`, toFish({ haul, label })),
        ]),
      ];
    }),
  );
}

function cameras() {
  return table(
    "cameras",
    ["Camera", "#Time", "#Watched", "#Of that, key frames only", "Not watched"],
    trip.cameras.map((each) => {
      const causes = Object.entries(each.unwatched).map(([cause, seconds]) => `${cause}: ${asLength(seconds)}`);
      return [
        link(each.camera, toFish({ camera: each.camera })),
        asLength(each.seconds),
        asLength(each.watched_s),
        each.skimmed_s ? asLength(each.skimmed_s) : "",
        [...causes, ...(each.unmeasured ? [`${each.unmeasured} of unknown length`] : [])].join(", "),
      ];
    }),
  );
}

function gaps() {
  const inOrder = trip.gaps.toSorted((a, b) => (a.start_trip_s ?? trip.end_s) - (b.start_trip_s ?? trip.end_s));
  return table(
    "gaps",
    ["From", "Camera", "Cause", "#Length", "Source"],
    inOrder.map((gap) => {
      const source =
        gap.source && !gap.start_boot_id && gap.start_s !== null
          ? `${gap.source} at ${asClock(gap.start_s)}`
          : gap.source;
      return [
        gap.start_trip_s !== null &&
          link(asTime(gap.start_trip_s), addressOf("video", { camera: gap.camera, at: gap.start_trip_s })),
        gap.camera,
        gap.cause,
        gap.is_open ? "still open" : gap.seconds === null ? "unknown" : asLength(gap.seconds),
        [source, gap.detail].filter(Boolean).join(": "),
      ];
    }),
  );
}

const watching = () => [
  section("Cameras", cameras()),
  section("Not watched", trip.gaps.length ? gaps() : faint("No gaps.")),
];

export function overviewView(main) {
  if (trip.is_of_proposals) {
    const draw = () => fill(main, aboutProposals(), watching());
    draw();
    return { draw };
  }
  const [timeline, map] = [new Timeline(), make("div", { id: "track" })];
  const draw = () => {
    const caught = allFish().filter(isCaught);
    const others = allFish().filter((each) => !each.catch && !isRemoved(each));
    fill(
      main,
      tiles(caught),
      warnings(),
      section("Timeline", timeline.node),
      make(
        "div",
        { class: "pair" },
        section(
          "Catch",
          caught.length ? totals("totals", caught, {}) : faint("No fish."),
          others.length > 0 && [make("h3", {}, "Seen, and no catch"), totals("others", others, { show: "others" })],
        ),
        section("Vessel's track", map),
      ),
      section("Hauls", trip.hauls.length || caught.length ? hauls(caught) : faint("No hauls.")),
      histograms(caught),
      section(
        "Audit",
        findings() ??
          faint("No ", link("audit", "#audit"), " has been finished, so nothing says how many fish were missed."),
      ),
      watching(),
    );
    timeline.draw();
    fill(map, trackMap(map.clientWidth));
  };
  draw();
  return { draw, resize: draw };
}
