// Stills and stored clips, with the fish in question marked.
import { make } from "./dom.js";
import { isServed } from "./trip.js";
import { asLink } from "./words.js";

function place(mark, box) {
  mark.hidden = !box;
  for (const [n, side] of ["left", "top", "right", "bottom"].entries()) {
    if (box) mark.style[side] = `${100 * (n < 2 ? box[n] : 1 - box[n])}%`;
  }
}

function drawn(spine) {
  const line = (points) => make("polyline", { points: points.join(" ") });
  const ends = spine.map((point) => line([point, point]));
  return make(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", class: "spine" },
    line(spine),
    make("g", {}, ends),
  );
}

/** Fitted into a square. Only one that can be measured has a `spine`, which may be empty. */
export function still([path, box, spine], alt, { withSpine = false } = {}) {
  const [mark, image] = [make("i"), make("img", { src: asLink(path), alt })];
  const framed = make("span", { class: "framed" }, image, mark, withSpine && spine?.length > 0 && drawn(spine));
  image.onload = () => framed.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  image.onerror = () => framed.replaceChildren("No picture");
  place(mark, box);
  return make("span", { class: "still" }, framed);
}

/** For a fish that has none of its own, the server cuts one from the footage. */
export function stillOf(fish) {
  const name = fish.id.startsWith("M") ? fish.id : fish.seen[0]?.[0];
  return fish.still ?? (isServed && name ? [`glimpses/${name}`, null] : null);
}

export function firstStill(fish) {
  const first = stillOf(fish);
  return first ? still(first, "") : make("span", { class: "still" }, "No picture");
}

/** From rows of a time and a box. Null where the time is not within `slack` of them. */
export function boxAt(rows, time, slack = 0.1) {
  if (!rows?.length || time < rows[0][0] - slack || time > rows.at(-1)[0] + slack) return null;
  const next = rows.findIndex(([own]) => own > time);
  if (next < 1) return rows.at(next).slice(1);
  const [before, after] = [rows[next - 1], rows[next]];
  return before.map((side, n) => side + ((after[n] - side) * (time - before[0])) / (after[0] - before[0])).slice(1);
}

/** In the browser's own player, for a page with no server. */
export function clip([path, marks]) {
  const [mark, video] = [make("i"), make("video", { src: asLink(path), controls: "", autoplay: "", loop: "" })];
  const framed = make("div", { class: "framed clip" }, video, mark);
  const follow = () => {
    place(mark, boxAt(marks, video.currentTime));
    if (video.isConnected) requestAnimationFrame(follow);
  };
  video.muted = true;
  video.onloadedmetadata = () => framed.style.setProperty("--shape", video.videoWidth / video.videoHeight || 16 / 9);
  video.onerror = () => framed.replaceChildren("This browser cannot play the clip. haulwatch review can.");
  requestAnimationFrame(follow);
  return framed;
}
