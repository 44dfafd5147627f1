// The audit: the reviewer tallies random stretches without seeing the count, and only then are the two compared.
import { allAnswers, answer } from "./answers.js";
import { fishNamed } from "./catch.js";
import { button, byId, faint, fill, labelled, link, make, notify, section } from "./dom.js";
import { openFish } from "./fish.js";
import { Player } from "./player.js";
import { ask, sync } from "./server.js";
import { addressOf, asTime, isServed, trip } from "./trip.js";
import { asCount, asLength, counted } from "./words.js";

const USUAL_STRETCHES = 20;
// Up to this much of a stretch may be jumped over.
const SLACK_S = 1;
const FASTEST = 4;

export function findings() {
  const found = trip.audit.findings;
  const told = (estimate, asText) =>
    estimate
      ? [
          make("b", {}, asText(estimate.value)),
          `, with a 95% interval of ${asText(estimate.low)} to ${asText(estimate.high)}`,
        ]
      : "not known";
  return (
    found &&
    make(
      "div",
      { id: "findings" },
      make(
        "p",
        {},
        "Miss rate: ",
        told(found.miss_rate, (share) => `${(100 * share).toFixed(1)}%`),
        ".",
      ),
      make(
        "p",
        {},
        "False fish in the whole catch: ",
        told(found.false_count, (count) => asCount(Math.round(count))),
        ".",
      ),
      faint(
        `From ${counted(found.stretches, "stretch", "stretches")}, ${asLength(found.seconds)} of ${asLength(found.hauling_s)} of hauling. `,
        `Of ${asCount(found.tallied)} fish that were tallied, `,
        link(`${asCount(found.missed)} were missed`, "#audit"),
        ". ",
        link(`${asCount(found.false)} that were counted`, "#audit"),
        " were not tallied. It is of the catch as it stood at each draw.",
      ),
    )
  );
}

function differences() {
  const items = trip.audit.stretches
    .filter((each) => each.compared)
    .flatMap(({ camera, start_s, compared }) => [
      ...compared.missed_s.map((time) => [
        "Missed: ",
        link(`${camera}, ${asTime(start_s + time)}`, addressOf("video", { camera, at: start_s + time })),
      ]),
      ...compared.false.map((id) => [
        "Not tallied: ",
        fishNamed(id) ? button(`Fish ${id}`, () => openFish([id])) : `fish ${id}`,
      ]),
    ]);
  return (
    items.length > 0 &&
    section(
      "Where the tally and the count differ",
      make(
        "ul",
        { id: "differences" },
        items.map((each) => make("li", {}, each)),
      ),
    )
  );
}

function drawing() {
  if (!isServed) return faint("To draw an audit, run haulwatch review.");
  const count = make("input", { type: "number", min: 1, max: 1000, value: USUAL_STRETCHES, required: "" });
  const onsubmit = (event) => {
    event.preventDefault();
    event.target.inert = true;
    ask("audit", { count: Number(count.value), reviewer: byId("reviewer").value.trim() })
      .then(sync, (error) => notify(`No audit was drawn: ${error.message}.`))
      .finally(() => Object.assign(event.target, { inert: false }));
  };
  return [
    make(
      "p",
      {},
      "You watch random half minutes of hauling, and mark each fish. The count stays hidden until the last is done. ",
      "A draw is logged and cannot be taken back. A further one adds to it.",
    ),
    make(
      "form",
      { class: "row", onsubmit },
      labelled("Stretches", count),
      make("button", { class: "main" }, trip.audit.findings ? "Draw more" : "Draw"),
    ),
  ];
}

function tallying(place, left) {
  const { camera, start_s, first_s, last_s } = trip.audit.stretches[place];
  const [marks, tally, revision] = [[], make("div", { id: "tally" }), trip.history.length];
  let seenTo = start_s + first_s;
  const isWatched = () => seenTo >= start_s + last_s - SLACK_S;
  const finish = () =>
    answer(
      [{ action: "tally", stretch: place, marks_s: marks.map((time) => (time - start_s).toFixed(2)).join(" ") }],
      revision,
    );
  const change = (edit) => () => {
    edit();
    draw();
  };
  const mark = change(() => marks.push(player.pictureTime));
  const onTime = (time) => {
    const was = isWatched();
    if (time <= seenTo + SLACK_S && !player.isBlank) seenTo = Math.max(seenTo, time);
    if (was !== isWatched()) draw();
  };
  const player = new Player({ onPoint: mark, onTime, fastest: FASTEST });
  const draw = () =>
    fill(
      tally,
      make(
        "div",
        { class: "row" },
        button("A fish", mark, { key: "F", verdict: true }),
        button(
          "Take back a mark",
          change(() => marks.pop()),
          { key: "U" },
        ),
        button(isWatched() ? `Done: ${marks.length} fish` : "Watch it to the end", finish, {
          key: "D",
          id: "done",
          verdict: true,
          class: "main",
          "aria-disabled": !isWatched(),
        }),
      ),
      make(
        "div",
        { class: "row" },
        marks.map((time, n) =>
          button(
            `Fish at ${(time - start_s - first_s).toFixed(1)} s ✕`,
            change(() => marks.splice(n, 1)),
          ),
        ),
      ),
    );
  player.show({ camera, first_s: start_s + first_s, last_s: start_s + last_s, is_blind: true }, 0, false);
  draw();
  return make(
    "div",
    { class: "pair" },
    player.node,
    section(
      `${counted(left, "stretch", "stretches")} to go`,
      make(
        "p",
        {},
        "Mark each fish on the line once, while it is in view, whether or not it comes aboard. Click it, or press F. Leave out birds and mammals.",
      ),
      tally,
    ),
  );
}

export function auditView(main) {
  let shown;
  const draw = () => {
    const given = new Set(
      allAnswers()
        .filter((each) => !each.number && each.stands)
        .map((each) => each.stretch),
    );
    const waiting = trip.audit.stretches.flatMap((each, place) => (each.is_tallied || given.has(place) ? [] : [place]));
    const place = isServed ? waiting[0] : undefined;
    if (place === undefined) fill(main, section("Audit", findings(), drawing()), differences());
    else if (place !== shown) fill(main, tallying(place, waiting.length));
    shown = place;
  };
  draw();
  return { draw };
}
