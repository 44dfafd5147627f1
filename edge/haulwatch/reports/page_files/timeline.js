// Each camera's time: its fish, its gaps and the hauls. It is drawn at its true size, so that its text can be read.
import { allFish, isCaught } from "./catch.js";
import { button, choice, faint, fill, labelled, make } from "./dom.js";
import { addressOf, asTime, dateOffsetAt, trip } from "./trip.js";
import { asCount, asLength, ticks } from "./words.js";

const [TOP_PX, LANE_PX, NAME_PX, BAR_PX, LEAST_WIDTH_PX, LEAST_S] = [20, 54, 16, 8, 125, 10];
const STEPS_S = [1, 5, 15, 60, 300, 900, 3600, 10800, 43200, 86400, 604800];

/** With `onSeek`, a click gives that its camera and time. Without, each bar leads to its fish. */
export class Timeline {
  #chart = make("div", { id: "timeline" });
  #cursor = make("line", { class: "cursor", y2: "100%" });
  #time = null;

  constructor(onSeek) {
    Object.assign(this, { onSeek, first: 0, last: trip.end_s });
    const middle = () => (this.first + this.last) / 2;
    const zoom = (factor) => () => this.showAround(this.#time ?? middle(), factor * (this.last - this.first));
    const pan = (side) => () =>
      this.showAround(middle() + (side * (this.last - this.first)) / 2, this.last - this.first);
    const hauls = trip.hauls.filter((each) => each.start_trip_s !== null);
    const toHaul = (place) => {
      const { start_trip_s: first = 0, end_trip_s: last = trip.end_s } = hauls[place] ?? {};
      this.showAround((first + last) / 2, 1.1 * (last - first));
    };
    this.node = make(
      "div",
      {},
      this.#chart,
      make(
        "div",
        { class: "row controls" },
        button("Zoom in", zoom(0.25), { key: "+" }),
        button("Zoom out", zoom(4), { key: "-" }),
        button("Earlier", pan(-1)),
        button("Later", pan(1)),
        labelled("Span", choice([["", "Whole trip"], ...hauls.map((each, n) => [n, `Haul ${each.haul}`])], "", toHaul)),
      ),
    );
  }

  showAround(middle, length) {
    const seconds = Math.min(Math.max(length, LEAST_S), trip.end_s);
    this.first = Math.min(Math.max(middle - seconds / 2, 0), trip.end_s - seconds);
    this.last = this.first + seconds;
    this.draw();
  }

  pointAt(time) {
    this.#time = time;
    if (time < this.first || time > this.last + 0.01) this.showAround(time, this.last - this.first);
    for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, this.#x(time) || 0);
  }

  #x(time) {
    return (this.width * (time - this.first)) / (this.last - this.first);
  }

  #span(kind, [first, last], y, height, title) {
    if (last < this.first || first > this.last) return null;
    const x = Math.max(this.#x(first), 0);
    const width = Math.max(Math.min(this.#x(last), this.width) - x, 1.5);
    return make("rect", { class: kind, x, y, width, height }, title && make("title", {}, title));
  }

  #leading(query, ...shapes) {
    const href = this.onSeek ? null : addressOf("review", { show: "catch", order: "time", ...query });
    return make(href ? "svg:a" : "g", { href, tabindex: href && -1 }, shapes);
  }

  #lane({ camera, watched }, counts, tallest, step) {
    const height = LANE_PX - NAME_PX - 4;
    const gaps = trip.gaps.filter((each) => each.camera === camera && each.start_trip_s !== null);
    return [
      make("text", { y: NAME_PX - 4 }, camera),
      watched.map((span) => this.#span("watched", span, NAME_PX, height)),
      gaps.map((each) =>
        this.#span(
          "gap",
          [each.start_trip_s, each.is_open ? trip.end_s : (each.end_trip_s ?? each.start_trip_s)],
          NAME_PX,
          height,
          each.cause,
        ),
      ),
      [...counts].map(([n, fish]) => {
        const [from, to, own] = [this.first + n * step, this.first + (n + 1) * step, (height * fish.length) / tallest];
        return this.#leading(
          { camera, from, to },
          this.#span("caught", [from, to - step / BAR_PX], NAME_PX + height - own, own, `${fish.length} fish`),
        );
      }),
    ];
  }

  #axis(y) {
    const [offset, seconds] = [dateOffsetAt(this.first) ?? 0, this.last - this.first];
    const text = (time) =>
      dateOffsetAt(time) === null ? asTime(time) : asTime(time).slice(...(seconds < 900 ? [11] : [5, 16]));
    return ticks(this.first + offset, this.last + offset, STEPS_S, this.width / 125).map((tick) => {
      const x = this.#x(tick - offset);
      const anchor = x < 40 ? "start" : x > this.width - 40 ? "end" : "middle";
      return [
        make("line", { class: "tick", x1: x, x2: x, y1: y - 4, y2: y + 2 }),
        make("text", { x, y: y + 14, "text-anchor": anchor }, text(tick - offset)),
      ];
    });
  }

  draw() {
    if (!(this.last > this.first)) return fill(this.#chart, faint("Nothing has been watched yet."));
    // One that is not in view has no width.
    this.width = Math.max(this.#chart.clientWidth, LEAST_WIDTH_PX);
    const step = (this.last - this.first) / Math.floor(this.width / BAR_PX);
    const shown = allFish().filter(
      (each) => isCaught(each) && each.trip_s !== null && each.trip_s >= this.first && each.trip_s <= this.last,
    );
    const counts = trip.cameras.map(({ camera }) =>
      Map.groupBy(
        shown.filter((each) => each.camera === camera),
        (each) => Math.floor((each.trip_s - this.first) / step),
      ),
    );
    const tallest = Math.max(1, ...counts.flatMap((bars) => [...bars.values()].map((fish) => fish.length)));
    const bottom = TOP_PX + LANE_PX * counts.length;
    const hauls = trip.hauls
      .filter((each) => each.start_trip_s !== null)
      .map(({ haul, start_trip_s: first, end_trip_s: last }) => {
        const bar = this.#span("haul", [first, last], 0, TOP_PX - 4, `Haul ${haul}`);
        const width = Number(bar?.getAttribute("width"));
        const name =
          width > 18 &&
          make("text", { x: Math.max(this.#x(first), 0) + 3, y: 12 }, `${width > 54 ? "Haul " : ""}${haul}`);
        return bar && this.#leading({ haul }, bar, name);
      });
    const onclick = (event) => {
      const { left, top } = event.currentTarget.getBoundingClientRect();
      const lane = trip.cameras[Math.floor((event.clientY - top - TOP_PX) / LANE_PX)];
      this.onSeek?.(lane?.camera, this.first + ((this.last - this.first) * (event.clientX - left)) / this.width);
    };
    const lanes = trip.cameras.map((lane, n) =>
      make("g", { transform: `translate(0 ${TOP_PX + LANE_PX * n})` }, this.#lane(lane, counts[n], tallest, step)),
    );
    const scale = trip.dates.some(([, offset]) => offset !== null)
      ? "Times are UTC."
      : "The files have no dates, so they are laid end to end.";
    fill(
      this.#chart,
      make(
        "svg",
        { viewBox: `0 0 ${this.width} ${bottom + 18}`, "aria-label": "Timeline", onclick },
        hauls,
        lanes,
        this.#axis(bottom),
        this.#time !== null && this.#cursor,
      ),
      faint(
        `A bar is ${step < 1 ? `${step.toFixed(1)} s` : asLength(step)}, and the tallest has ${asCount(tallest)} ${trip.is_of_proposals ? "proposed" : "fish"}. Red was not watched. ${scale}`,
      ),
    );
    if (this.#time !== null) for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, this.#x(this.#time));
  }
}
