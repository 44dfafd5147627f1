// Setting a haul's bounds and its hooks.
import { answer } from "./answers.js";
import { button, choice, fill, labelled, make, notify } from "./dom.js";
import { asTime, isServed, trip } from "./trip.js";

const NEAR_S = 60;

/** `now` gives the time that is on show. */
export function haulForm(now) {
  const [hauls, ends] = [trip.hauls.filter((each) => each.start_trip_s !== null), make("div")];
  const hooks = make("input", { type: "number", min: 1, max: 1000000 });
  const revision = trip.history.length;
  let bounds;
  const draw = () =>
    fill(
      ends,
      [
        ["Starts here", "["],
        ["Ends here", "]"],
      ].map(([label, key], n) => {
        const set = () => {
          // A start after the chosen haul's end, or an end before its start, is of another haul.
          if (hauls[list.value] && (n ? now() < bounds[0] : now() > bounds[1])) choose(placeNow());
          bounds[n] = now();
          draw();
        };
        return make(
          "p",
          { class: "row bar" },
          button(label, set, { key }),
          bounds[n] === undefined ? "not set" : asTime(bounds[n]),
        );
      }),
    );
  const choose = (place) => {
    list.value = place;
    bounds = [hauls[place]?.start_trip_s, hauls[place]?.end_trip_s];
    hooks.value = hauls[place]?.hooks ?? "";
    draw();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (!(bounds[1] > bounds[0])) return notify("Set where the haul starts, and then where it ends.");
    answer([{ action: "haul", trip_s: bounds[0], end_trip_s: bounds[1], hooks: hooks.value }], revision);
    notify(
      `The haul runs from ${asTime(bounds[0])} to ${asTime(bounds[1])}${isServed ? "" : ", once your corrections are in the log"}.`,
    );
  };
  const placeNow = () =>
    hauls.findIndex((each) => each.start_trip_s - NEAR_S <= now() && now() <= each.end_trip_s + NEAR_S);
  const list = choice([[-1, "A new haul"], ...hauls.map((each, n) => [n, `Haul ${each.haul}`])], -1, choose);
  choose(placeNow());
  return make(
    "form",
    { id: "bounds", onsubmit },
    labelled("Haul", list),
    ends,
    make("div", { class: "row" }, labelled("Hooks", hooks), make("button", {}, "Set the haul")),
  );
}
