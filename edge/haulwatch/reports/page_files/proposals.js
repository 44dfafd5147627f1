// A trip with no model: what was proposed, in groups that look alike, to be named or rejected many at once.
import { answer } from "./answers.js";
import { aboutIt, allFish, fishNamed, isChecked, isRemoved, naming } from "./catch.js";
import { button, byId, choice, faint, fill, labelled, link, make, notify } from "./dom.js";
import { openFish } from "./fish.js";
import { namePicker } from "./name_picker.js";
import { firstStill } from "./pictures.js";
import { Screens } from "./screens.js";
import { addressOf, trip } from "./trip.js";
import { asCount, counted } from "./words.js";

const SHOWS = {
  "": ["Not answered yet", (fish) => !isChecked(fish)],
  named: ["Named", (fish) => isChecked(fish) && !isRemoved(fish)],
  rejected: ["Rejected", isRemoved],
};
// One that was added by hand is in no group.
const alikeOf = (fish) => fish.alike ?? [-1, 0];
const said = (fish) => `${fish?.review} ${fish?.label}`;
const surest = (fish) => fish.reduce((sum, each) => sum + (each.confidence ?? 0), 0) / fish.length;

/** The groups that are likeliest to be fish come first. Named ones are grouped by name, so that a mistake shows. */
function inGroups(show) {
  const fish = allFish()
    .filter((SHOWS[show] ?? SHOWS[""])[1])
    .sort((a, b) => alikeOf(a)[0] - alikeOf(b)[0] || alikeOf(a)[1] - alikeOf(b)[1]);
  const groups = Map.groupBy(fish, (each) => (show === "named" ? each.label : alikeOf(each)[0]));
  return [...groups.values()].map((own) => [own, surest(own)]).sort((a, b) => b[1] - a[1]);
}

export function proposalsView(main, { show = "" }) {
  const picked = new Set();
  let [groupOf, lastPicked] = [new Map(), null];
  const isOpen = (id) => fishNamed(id) && !isChecked(fishNamed(id));
  const rows = (toRow) => (ids, revision) => {
    picked.clear();
    answer(ids.map(fishNamed).map(toRow), revision);
  };
  const screens = new Screens({
    list() {
      groupOf = new Map(inGroups(show).flatMap(([own], n) => own.map((each) => [each.id, n])));
      return [...groupOf.keys()];
    },
    groupOf: (id) => groupOf.get(id),
    picture: (id) => (fishNamed(id) ? firstStill(fishNamed(id)) : null),
    caption(id) {
      const fish = fishNamed(id);
      const [text, look] =
        !fish || isRemoved(fish) ? ["not a fish", "removed"] : isOpen(id) ? [""] : [fish.label, "done"];
      return { lines: [text, id], look: picked.has(id) ? "picked" : look, isPressed: picked.has(id) };
    },
    isOpen,
    picked,
    open(shown, place, event) {
      const from = event.shiftKey ? shown.indexOf(lastPicked) : -1;
      const run = shown.slice(Math.min(from, place), Math.max(from, place) + 1);
      if (from >= 0) for (const id of run.filter((each) => show || isOpen(each))) picked.add(id);
      else if (!picked.delete(shown[place])) picked.add(shown[place]);
      lastPicked = shown[place];
      screens.draw();
    },
    pass: rows((fish) => ({ ...aboutIt(fish), action: "not a fish" })),
    passKey: "N",
    passing: (count) =>
      `Not a fish: ${picked.size ? `the ${count} picked` : count === 1 ? "this one" : `all ${count}`}`,
    ending: (left) => [
      make("h2", {}, left ? "Some have no answer yet" : "Nothing is left here"),
      faint("To add a fish that was never proposed, click it in the ", link("video", "#video"), "."),
    ],
  });
  const names = make("div", { id: "naming" });
  const name = (label) => {
    if (!picked.size && !screens.shown.some(isOpen)) return notify("Pick those that are to have this name.");
    screens.give(rows((fish) => naming(fish, label)));
    if (names.querySelector("input").value) names.replaceChildren(...namePicker(name, "Find a name"));
  };
  names.append(...namePicker(name, "Find a name"));
  const lookCloser = () => {
    const ids = picked.size ? [...picked] : screens.shown;
    const before = ids.map((id) => said(fishNamed(id)));
    const unpick = () => {
      for (const [n, id] of ids.entries()) if (said(fishNamed(id)) !== before[n]) picked.delete(id);
      screens.pause();
    };
    if (!ids.length) return;
    byId("judging").addEventListener("close", unpick, { once: true });
    openFish(ids, 0, { series: true });
  };
  const shows = Object.entries(SHOWS).map(([value, [text]]) => [value, text]);
  const turnTo = (other) => location.assign(addressOf("review", { show: other }));
  const tally = make("span", { id: "tally", class: "faint" });
  const draw = () => {
    const [waiting, named, rejected] = Object.values(SHOWS).map(([, is]) => asCount(allFish().filter(is).length));
    fill(tally, `${named} named, ${rejected} rejected, ${waiting} to go`);
  };
  main.append(
    make(
      "div",
      { class: "row bar" },
      labelled("Show", choice(shows, show, turnTo)),
      tally,
      button("Look closer", lookCloser, { key: "L" }),
    ),
    faint("A name goes to all that have no answer yet, or to those that you pick. Shift picks a run."),
    names,
    screens.node,
  );
  draw();
  screens.start();
  return {
    draw() {
      draw();
      screens.draw();
    },
    resize: () => screens.goTo(screens.place),
    keydown: (event) => screens.move(event),
    undone: (answers) => screens.reveal((id) => answers.some((each) => each.id === id)),
  };
}

/** What the overview has in place of a catch. */
export function aboutProposals() {
  const named = Map.groupBy(allFish().filter(SHOWS.named[1]), (each) => each.label);
  const hasNames = trip.names.some((each) => each.level === "species");
  return [
    make(
      "p",
      { class: "warning" },
      "These are proposals, not counts. Some are no fish, and one fish may be proposed many times, or never. ",
      link("Name or reject them", "#review"),
      ", and then train a first model on this trip.",
    ),
    !hasNames && make("p", { class: "warning" }, "There are no species to choose from yet. Give them with --taxonomy."),
    named.size > 0 &&
      faint(
        [...named]
          .sort((a, b) => b[1].length - a[1].length)
          .map(([label, own]) => `${label}: ${counted(own.length, "proposal")}`)
          .join(" · "),
      ),
  ];
}
