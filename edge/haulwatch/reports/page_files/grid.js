// The fish, by label, with the odd ones first.
import { answer } from "./answers.js";
import {
  allFish,
  fishNamed,
  isCaught,
  isChecked,
  isRemoved,
  naming,
  needsItsVideo,
  oddness,
  offered,
} from "./catch.js";
import { button, choice, faint, fill, labelled, link, make, notify } from "./dom.js";
import { openFish } from "./fish.js";
import { firstStill } from "./pictures.js";
import { Screens } from "./screens.js";
import { addressOf, asTime, trip } from "./trip.js";
import { asCount } from "./words.js";

const SHOWS = {
  "": ["Not checked yet", (fish) => !isChecked(fish)],
  doubtful: [
    "In doubt, or with no species",
    (fish) => !isChecked(fish) && fish.catch && (fish.doubt || fish.level !== "species"),
  ],
  catch: ["The whole catch", isCaught],
  nameless: ["The catch with no species", (fish) => isCaught(fish) && fish.level !== "species"],
  unfamiliar: ["In an unfamiliar picture", (fish) => isCaught(fish) && fish.doubt === "unfamiliar picture"],
  flagged: ["Protected, or outside a size limit", (fish) => fish.flag && !isRemoved(fish)],
  others: ["Birds and others", (fish) => !fish.catch && !isRemoved(fish)],
  checked: ["Checked", (fish) => isChecked(fish) && !isRemoved(fish)],
  removed: ["Removed", isRemoved],
};
const FIELDS = { group: "Group", label: "Label", outcome: "Outcome", haul: "Haul", camera: "Camera" };
const cellOf = (fish, field) => String(fish[field] ?? "none");
const byText = new Intl.Collator("en", { numeric: true }).compare;

function matching(filter) {
  const [, isShown] = SHOWS[filter.show ?? ""] ?? SHOWS[""];
  const fields = Object.keys(FIELDS).filter((field) => filter[field]);
  const isThen = (fish) =>
    !filter.to || (fish.trip_s !== null && fish.trip_s >= Number(filter.from) && fish.trip_s < Number(filter.to));
  return allFish().filter(
    (fish) => isShown(fish) && isThen(fish) && fields.every((field) => cellOf(fish, field) === filter[field]),
  );
}

function ordered(fish, order) {
  if (order === "time") return fish.toSorted((a, b) => a.trip_s - b.trip_s);
  const labels = [...Map.groupBy(fish, offered)].sort(([a], [b]) => byText(a, b));
  return labels.flatMap(([, alike]) => alike.sort((a, b) => oddness(b) - oddness(a)));
}

function caption(id, before) {
  const [fish, last] = [fishNamed(id), fishNamed(before)];
  if (!fish) return { lines: ["Gone", id], look: "removed" };
  if (isRemoved(fish)) return { lines: [fish.review, id], look: "removed" };
  const label = offered(fish);
  const look = [
    isChecked(fish) ? "done" : label !== fish.label || fish.level !== "species" || fish.doubt || fish.flag ? "odd" : "",
    last && offered(last) === label ? "" : "first",
    fish.outcome === "aboard" ? "" : "lost",
  ];
  const outcome = fish.outcome === "unknown" ? "outcome unknown" : fish.outcome;
  return {
    lines: [
      label === fish.label ? label : `${label}?`,
      `${id} · ${needsItsVideo(fish) ? "watch it" : (fish.flag ?? outcome)}`,
    ],
    look: look.join(" "),
  };
}

function finder() {
  const field = make("input", { size: 6, "aria-keyshortcuts": "/", placeholder: "( / )" });
  const onsubmit = (event) => {
    event.preventDefault();
    const id = field.value.trim().toUpperCase();
    field.value = "";
    field.blur();
    if (fishNamed(id)) openFish([id]);
    else notify(`This trip has no fish ${id}.`);
  };
  return make("form", { onsubmit }, labelled("Fish by id", field));
}

function filters(filter, change) {
  const lists = Object.entries(FIELDS).map(([field, title]) => {
    const values = new Set([...allFish().map((fish) => cellOf(fish, field)), filter[field]].filter(Boolean));
    return labelled(
      title,
      choice([["", "All"], ...[...values].sort(byText)], filter[field], (value) => change({ [field]: value })),
    );
  });
  const shows = Object.entries(SHOWS).map(([value, [text]]) => [value, text]);
  const orders = [
    ["", "Odd ones first"],
    ["time", "By time"],
  ];
  return [
    labelled(
      "Show",
      choice(shows, filter.show, (show) => change({ show })),
    ),
    lists,
    labelled(
      "Order",
      choice(orders, filter.order, (order) => change({ order })),
    ),
    finder(),
  ];
}

export function gridView(main, filter) {
  const isWaiting = () => !filter.show;
  const isOpen = (id) => fishNamed(id) && !isChecked(fishNamed(id)) && !needsItsVideo(fishNamed(id));
  const toWatch = () =>
    matching(filter)
      .filter(needsItsVideo)
      .sort((a, b) => a.trip_s - b.trip_s)
      .map((each) => each.id);
  const screens = new Screens({
    list: () =>
      ordered(
        matching(filter).filter((fish) => !(isWaiting() && needsItsVideo(fish))),
        filter.order,
      ).map((each) => each.id),
    picture: (id) => (fishNamed(id) ? firstStill(fishNamed(id)) : null),
    caption,
    isOpen,
    open: (ids, place) => openFish(ids, place),
    pass: (ids, revision) =>
      answer(
        ids.map((id) => naming(fishNamed(id), offered(fishNamed(id)))),
        revision,
      ),
    passing: (count) => (count === 1 ? "This one is right" : `All ${count} are right`),
    ending: (left) => [
      make(
        "h2",
        {},
        left ? "Some fish are not checked yet" : screens.items.length ? "That was the last screen" : "No fish here",
      ),
      isWaiting() &&
        !matching(filter).length &&
        faint(
          "Every fish of this kind has been checked. ",
          link("See them all", addressOf("review", { ...filter, show: "catch" })),
          ", or go on to ",
          link("what was not counted", "#uncounted"),
          ".",
        ),
    ],
  });
  const extras = make("span", { class: "row" });
  const draw = () => {
    const doubts = toWatch();
    fill(
      extras,
      filter.to &&
        button(`${asTime(Number(filter.from))} to ${asTime(Number(filter.to))} ✕`, () => change({ from: "", to: "" })),
      button(`Watch ${asCount(doubts.length)} in doubt`, () => openFish(doubts, 0, { series: true }), {
        key: "W",
        id: "doubts",
        class: doubts.length ? "odd" : null,
        "aria-disabled": !doubts.length,
      }),
    );
  };
  const change = (changes) => {
    history.replaceState(null, "", addressOf("review", Object.assign(filter, changes)));
    draw();
    screens.start();
  };
  const panel = make(
    "details",
    { class: "filters", open: innerWidth > 700 ? "" : null, ontoggle: () => screens.goTo(screens.place) },
    make("summary", {}, "Choose fish"),
    make("div", { class: "row" }, filters(filter, change)),
  );
  main.append(make("div", { class: "row bar" }, panel, extras), screens.node);
  draw();
  screens.start();
  let hauls = trip.hauls;
  return {
    draw() {
      draw();
      if (hauls === trip.hauls || !filter.haul) screens.draw();
      else screens.start();
      hauls = trip.hauls;
    },
    resize: () => screens.goTo(screens.place),
    keydown: (event) => screens.move(event),
    undone: (answers) => screens.reveal((id) => answers.some((each) => each.id === id)),
  };
}
