// Lengths and weights: a fish's own, measuring it again, and the histograms of a catch.
import { answer } from "./answers.js";
import { aboutIt } from "./catch.js";
import { button, byId, faint, fill, make } from "./dom.js";
import { answersTo } from "./keeping.js";
import { still } from "./pictures.js";
import { asCount, counted, ticks } from "./words.js";

const [WIDTH_PX, HEIGHT_PX, AXIS_PX] = [260, 90, 16];
const MOST_BARS = 24;
const KILOS = new Intl.NumberFormat("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });

export function lengthOf({ length_cm: cm, length_error_cm: error, length_method: method }) {
  if (!cm) return method === "reviewer" ? "Measured again, and not in the log yet" : method && `None: ${method}`;
  return `${cm} cm${error ? ` ± ${error}` : ""}, by the ${method}`;
}

export const weightOf = (fish) => fish.weight_kg && `${fish.weight_kg.toPrecision(3)} kg (${fish.weight_method})`;

/** It says so where some have no weight, since the sum is then short. */
export function kilosOf(fish) {
  const weighed = fish.filter((each) => each.weight_kg);
  const sum = weighed.reduce((total, each) => total + each.weight_kg, 0);
  if (weighed.length === fish.length) return KILOS.format(sum);
  return weighed.length ? `${KILOS.format(sum)} for ${asCount(weighed.length)} of ${asCount(fish.length)}` : "";
}

/** Its stills. Where a reviewer has measured it, that line takes the place of the camera's. */
export function withSpines(fish, stills) {
  const said = answersTo(fish).findLast((each) => each.stands && (each.spine || each.length_cm));
  if (!said) return stills;
  const values = said.spine ? said.spine.split(" ").map(Number) : [];
  const points = values.flatMap((x, n) => (n % 2 ? [] : [[x, values[n + 1]]]));
  return stills.map(([path, box, spine]) => [path, box, spine && (path === said.still ? points : [])]);
}

export function measure(fish, stills, revision) {
  const dialog = byId("measuring");
  let [shown, points] = [0, []];
  const done = () => {
    const spine = points.flat().join(" ");
    answer([{ ...aboutIt(fish), action: "length", still: stills[shown][0], spine }], revision);
    dialog.close();
  };
  const begin = (other) => () => {
    [shown, points] = [other, []];
    draw();
  };
  const draw = () => {
    const picture = still([stills[shown][0], null, points], `Fish ${fish.id}`, { withSpine: true });
    picture.firstChild.onclick = ({ currentTarget, clientX, clientY }) => {
      const { left, top, width, height } = currentTarget.getBoundingClientRect();
      const within = (share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4));
      points.push([within((clientX - left) / width), within((clientY - top) / height)]);
      draw();
    };
    fill(
      dialog,
      faint(
        "Take the still in which it looks longest. Click its snout, any bend in its spine, and the end of its tail.",
      ),
      picture,
      make(
        "div",
        { class: "row" },
        stills.length > 1 && button("Another still", begin((shown + 1) % stills.length), { key: "ArrowRight" }),
        button("Start again", begin(shown)),
        button("Cancel", () => dialog.close()),
        button("Log this length", done, { key: "L", verdict: true, class: "main", "aria-disabled": points.length < 2 }),
      ),
    );
  };
  draw();
  dialog.showModal();
}

/** The kept fish stand at the foot of each bar. */
export function histogram(label, fish) {
  const measured = fish.filter((each) => each.length_cm);
  const lengths = measured.map((each) => each.length_cm).sort((a, b) => a - b);
  const step = [1, 2, 5, 10, 20, 50, 100].find((each) => (lengths.at(-1) - lengths[0]) / each < MOST_BARS);
  const [low, high] = [Math.floor(lengths[0] / step) - 1, Math.floor(lengths.at(-1) / step) + 2];
  const bins = Map.groupBy(measured, (each) => Math.floor(each.length_cm / step));
  const tallest = Math.max(...[...bins.values()].map((own) => own.length));
  const x = (bin) => (WIDTH_PX * (bin - low)) / (high - low);
  const bar = (bin, count, kind) => {
    const height = ((HEIGHT_PX - AXIS_PX) * count) / tallest;
    const y = HEIGHT_PX - AXIS_PX - height;
    return make("rect", { class: kind, x: x(bin), y, width: x(bin + 1) - x(bin) - 1, height });
  };
  const bars = [...bins].map(([bin, own]) => {
    const kept = own.filter((each) => each.outcome === "aboard").length;
    const title = `${bin * step} to ${(bin + 1) * step} cm: ${asCount(own.length)} fish, ${asCount(kept)} kept`;
    return make("g", {}, make("title", {}, title), bar(bin, own.length, "all"), bar(bin, kept, "kept"));
  });
  const marks = ticks((low + 0.5) * step, (high - 0.5) * step, [1, 2, 5, 10, 20, 50, 100, 200], 6).map((cm) =>
    make("text", { x: x(cm / step), y: HEIGHT_PX - 3 }, String(cm)),
  );
  return make(
    "figure",
    {},
    make("figcaption", {}, `${label}: ${asCount(measured.length)} of ${counted(fish.length, "fish", "fish")}`),
    make(
      "svg",
      { viewBox: `0 0 ${WIDTH_PX} ${HEIGHT_PX}`, role: "img", "aria-label": `Lengths of ${label}` },
      bars,
      marks,
    ),
  );
}
