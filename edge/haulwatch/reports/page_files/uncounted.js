// What was seen and not counted, likeliest to be a fish first.
import { allAnswers, answer, redraw } from "./answers.js";
import { addFish } from "./cautions.js";
import { button, faint, link, make } from "./dom.js";
import { judge, outcomeButtons } from "./judging.js";
import { still } from "./pictures.js";
import { Screens } from "./screens.js";
import { ask } from "./server.js";
import { addressOf, asLogged, asTime, isServed, trip } from "./trip.js";
import { asCount, asPercent } from "./words.js";

// Nearly all that is seen lies below this chance, and is shown only on request.
const LIKELY = 0.01;
const observationsOf = (sight) => sight.seen.map(([number]) => number).join(" ");
const pictureOf = (sight) => [`glimpses/${sight.best}`, null];
const chanceOf = (sight) => (sight.chance < LIKELY ? "under 1%" : asPercent(sight.chance));
const dismissal = (sight) => ({ action: "not a fish", observations: observationsOf(sight) });
let verdicts = new Map();
const verdictOn = (sight) => sight.seen.map(([number]) => verdicts.get(String(number))).find(Boolean);

function readVerdicts() {
  const standing = allAnswers().filter((each) => each.stands && each.observations);
  const last = standing.toSorted((a, b) => (a.action === "missed") - (b.action === "missed"));
  verdicts = new Map(
    last.flatMap((each) =>
      String(each.observations)
        .split(" ")
        .map((number) => [number, each]),
    ),
  );
}

function subjectOf(sight) {
  readVerdicts();
  const [, camera, time] = sight.seen[0];
  const said = verdictOn(sight);
  const shown = {
    title: said?.action === "missed" ? `Added as ${said.label}` : `Seen, and not ${asLogged()}`,
    state: said
      ? `Answered by ${said.reviewer || "you"}`
      : `The chance that it is a fish is ${chanceOf(sight)}. To add it, name it`,
    stills: [pictureOf(sight)],
    seen: sight.seen,
    details: () => make("p", {}, `${camera}, `, link(asTime(time), addressOf("video", { camera, at: time }))),
  };
  if (said?.action === "missed")
    return { ...shown, runners_up: [], verdicts: () => faint("It is among the fish now.") };
  const choose = (verdict) => (outcome) => verdict(() => Object.assign(sight, { outcome }) && redraw(), false);
  return {
    ...shown,
    runners_up: sight.runners_up,
    name: (label, revision) =>
      addFish(
        { ...dismissal(sight), label, outcome: sight.outcome, camera, trip_s: time },
        [time, sight.seen.at(-1)[3]],
        revision,
      ),
    verdicts: (verdict) => [
      button(
        "No missed fish",
        verdict((revision) => said || answer([dismissal(sight)], revision)),
        { key: "N", verdict: true },
      ),
      outcomeButtons(sight.outcome, choose(verdict)),
    ],
  };
}

function caption(sight) {
  const said = verdictOn(sight);
  const lines = [
    said ? (said.label ?? "no missed fish") : `${chanceOf(sight)} likely`,
    asTime(sight.seen[0][2]).slice(-14),
  ];
  return { lines, look: said ? (said.label ? "done" : "removed") : sight.chance >= 0.1 ? "odd" : "" };
}

export function uncountedView(main) {
  if (!isServed) {
    main.append(
      make("section", {}, "What was seen and not counted is shown from the footage. To see it, run haulwatch review."),
    );
    return {};
  }
  let sights = null;
  let least = LIKELY;
  const unlikely = () => sights.filter((each) => each.chance < least && !verdictOn(each)).length;
  const showAll = () => {
    least = 0;
    screens.start();
  };
  const about = faint("Weighing what was seen…");
  const screens = new Screens({
    list: () => sights.filter((each) => each.chance >= least && !verdictOn(each)),
    picture: (sight) => still(pictureOf(sight), ""),
    caption,
    isOpen: (sight) => !verdictOn(sight),
    open: (shown, place) =>
      judge(
        shown.map((each) => () => subjectOf(each)),
        place,
      ),
    pass: (shown, revision) => answer(shown.map(dismissal), revision),
    passing: () => "None was missed",
    ending: (left) => [
      make("h2", {}, left ? "Some have no answer yet" : `Nothing ${unlikely() ? "likely " : ""}is left here`),
      unlikely() > 0 && button(`Show the ${asCount(unlikely())} that are under ${asPercent(LIKELY)} likely`, showAll),
      !trip.is_of_proposals &&
        faint(
          "A fish that was never seen is not in this queue. The ",
          link("audit", "#audit"),
          " measures how many there are.",
        ),
    ],
  });
  main.append(about, screens.node);
  ask("uncounted").then(
    (found) => {
      sights = found;
      about.textContent = `The likeliest come first, boxed in yellow. A green box was ${asLogged()}.`;
      readVerdicts();
      screens.start();
    },
    (error) => about.replaceChildren(`${error.message}.`),
  );
  return {
    draw() {
      readVerdicts();
      if (sights) screens.draw();
    },
    resize: () => sights && screens.goTo(screens.place),
    keydown: (event) => screens.move(event),
    undone: (answers) =>
      sights && screens.reveal((sight) => answers.some((each) => each.observations === observationsOf(sight))),
  };
}
