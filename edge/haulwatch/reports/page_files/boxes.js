// The boxes over the video: the fish in question, those that were counted, and what else was seen.
import { redraw } from "./answers.js";
import { allFish, fishSeenIn, isRemoved } from "./catch.js";
import { isAdded, NEAR_S } from "./cautions.js";
import { notify } from "./dom.js";
import { boxAt } from "./pictures.js";
import { ask } from "./server.js";
import { isServed } from "./trip.js";

const COLOURS = { marked: "#ffd23c", counted: "#5ae678", other: "#d0d8de" };
// Where a fish is shown that was added with no click.
const CORNER = [0.01, 0.06, 0.03, 0.09];

const followed = new Map();

/** The path that the server finds from a click. It is empty until that has come, and where none is found. */
function pathOf(fish) {
  if (isServed && fish.box && !fish.is_pending && !followed.has(fish.id)) {
    followed.set(fish.id, []);
    const take = (path) => {
      followed.set(fish.id, path);
      if (!path.length) notify(`Fish ${fish.id} is logged, but cannot be followed from there, so it will not teach.`);
      redraw();
    };
    ask(`followed/${fish.id}`).then(take, () => {});
  }
  return followed.get(fish.id) ?? [];
}

function clickedBox(fish, time) {
  const [path, apart] = [pathOf(fish), Math.abs(fish.trip_s - time)];
  if (path.length > 1) return boxAt(path, time);
  return apart < NEAR_S / 2 ? (fish.box ?? CORNER) : null;
}

/** `paths` are by observation. Each box is in fractions, with its `kind`, and its `fish` and `observation` if any. */
export function boxesAt(time, paths, { camera, marks, marked = [] }) {
  const isClicked = (fish) =>
    isAdded(fish) &&
    !fish.seen.length &&
    fish.camera === camera &&
    fish.trip_s !== null &&
    Math.abs(fish.trip_s - time) < NEAR_S;
  const seen = Object.keys(paths)
    .map(Number)
    .map((observation) => ({ observation, box: boxAt(paths[observation], time), fish: fishSeenIn(observation) }));
  const clicked = allFish()
    .filter(isClicked)
    .map((fish) => ({ box: clickedBox(fish, time), fish }));
  const found = [...seen, ...clicked].map((each) => {
    const isMarked = marked.includes(each.observation ?? each.fish.id);
    return { ...each, kind: isMarked ? "marked" : each.fish && !isRemoved(each.fish) ? "counted" : "other" };
  });
  return [...found, { box: boxAt(marks, time), kind: "marked" }].filter(({ box }) => box);
}

/** Unless it `namesAll`, only the marked one has more than its id. */
export function drawBoxes(canvas, boxes, namesAll) {
  const pen = canvas.getContext("2d");
  const unit = canvas.width / (canvas.clientWidth || canvas.width);
  pen.font = `${14 * unit}px system-ui`;
  for (const { box, kind, fish } of boxes) {
    const [left, top, right, bottom] = box.map((side, n) => side * (n % 2 ? canvas.height : canvas.width));
    Object.assign(pen, { strokeStyle: COLOURS[kind], lineWidth: (kind === "marked" ? 3 : 1.5) * unit });
    pen.setLineDash(kind === "other" ? [5 * unit] : []);
    pen.strokeRect(left, top, right - left, bottom - top);
    if (!fish) continue;
    const name = isRemoved(fish) ? fish.review : `${fish.label}, ${fish.outcome}`;
    const text = namesAll || kind === "marked" ? `${fish.id} ${name}` : fish.id;
    const [x, y] = [Math.min(left, canvas.width - pen.measureText(text).width), Math.max(top - 5 * unit, 14 * unit)];
    Object.assign(pen, { fillStyle: COLOURS[kind], strokeStyle: "#000", lineWidth: 3 * unit }).setLineDash([]);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
