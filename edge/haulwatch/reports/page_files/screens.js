// A queue, shown a screen at a time. A screen is what fits the window, so passing it passes nothing unseen.
import { button, fill, glance, make } from "./dom.js";
import { trip } from "./trip.js";
import { asCount } from "./words.js";

const [CELL_PX, CAPTION_PX, GAP_PX] = [124, 38, 6];
const REPEAT_MS = 800;

/**
 * `queue` has these functions: `list()` gives its items, and `open(items, place)` judges one. `picture(item)` and
 * `caption(item)` draw it. `isOpen(item)` says whether it awaits the verdict that `pass(items, revision)` gives, and
 * `passing(count)` names. `ending(left)` is shown after the last.
 *
 * It may have more. A screen keeps to one `groupOf(item)`. While any item is in the set `picked`, a verdict is on those
 * alone. `passKey` takes the place of A.
 */
export class Screens {
  node = make("div", { class: "screens" });
  #bar = make("div", { class: "row bar" });
  #grid = make("div", { id: "grid" });
  #shown = [];
  #hadOpen = false;
  #awaited = null;

  constructor(queue) {
    this.queue = queue;
    this.node.append(this.#bar, this.#grid);
  }

  start() {
    this.items = this.queue.list();
    this.goTo(0);
  }

  get shown() {
    return this.#shown.map(([item]) => item);
  }

  /** Those that a verdict would be on. */
  get #chosen() {
    return this.queue.picked?.size ? [...this.queue.picked] : this.shown.filter(this.queue.isOpen);
  }

  /** Calls `verdict(items, revision)`, and turns the screen unless some on it are left. */
  give(verdict) {
    if (!this.isReady) return;
    const isOnAll = !this.queue.picked?.size;
    verdict(this.#chosen, this.revision);
    if (isOnAll || (this.#hadOpen && !this.#chosen.length)) this.goTo(this.place + this.#shown.length);
    else this.pause();
  }

  /** For when the next verdict would be on others than the last. One that comes so soon is the last one again. */
  pause() {
    this.#await(new Promise((done) => setTimeout(done, REPEAT_MS)));
  }

  #await(readiness) {
    this.isReady = false;
    const all = Promise.all([readiness, glance(this.#grid)]);
    this.#awaited = all;
    this.draw();
    all.then(() => {
      this.isReady ||= all === this.#awaited;
      this.draw();
    });
  }

  #groupOf(item) {
    return this.queue.groupOf?.(item);
  }

  #back() {
    const before = this.items.slice(Math.max(this.place - this.size, 0), this.place);
    this.goTo(this.place - before.filter((item) => this.#groupOf(item) === this.#groupOf(before.at(-1))).length);
  }

  goTo(place) {
    const top = this.#grid.getBoundingClientRect().top + scrollY;
    this.columns = Math.max(
      Math.floor((this.#grid.clientWidth + GAP_PX) / (Math.min(CELL_PX, innerWidth / 3.6) + GAP_PX)),
      1,
    );
    const rowPx = (this.#grid.clientWidth + GAP_PX) / this.columns + CAPTION_PX;
    this.size = this.columns * Math.max(Math.floor((innerHeight - top) / rowPx), 1);
    this.place = Math.min(Math.max(place, 0), this.items.length);
    this.#shown = this.items
      .slice(this.place, this.place + this.size)
      .filter((item, _, [first]) => this.#groupOf(item) === this.#groupOf(first))
      .map((item) => [item, this.queue.picture(item)]);
    for (const item of this.queue.picked ?? []) if (!this.shown.includes(item)) this.queue.picked.delete(item);
    this.#hadOpen = this.shown.some(this.queue.isOpen);
    this.#grid.style.setProperty("--columns", this.columns);
    this.revision = trip.history.length;
    this.#await();
    // In a very low window, not even one row fits below the controls.
    if (this.#shown.length && top + rowPx > innerHeight) this.#grid.scrollIntoView({ block: "end" });
  }

  /** Turns to the screen with the first item that is wanted, unless one is in sight. */
  reveal(isWanted) {
    if (this.#shown.some(([item]) => isWanted(item))) return;
    if (!this.items.some(isWanted)) this.items = this.queue.list();
    if (this.items.some(isWanted)) this.goTo(this.items.findIndex(isWanted));
  }

  draw() {
    const { queue, place, items, shown } = this;
    const [open, end] = [this.#chosen, place + shown.length];
    fill(
      this.#bar,
      make(
        "span",
        { id: "place" },
        shown.length ? `${asCount(place + 1)} to ${asCount(end)} of ${asCount(items.length)}` : "The end",
      ),
      make(
        "span",
        { class: "row" },
        button("Back", () => this.#back(), { key: "B", "aria-disabled": !place }),
        button("Skip", () => this.goTo(end), { key: "S", "aria-disabled": !shown.length }),
        button(open.length ? queue.passing(open.length) : "Go on", () => this.give(queue.pass), {
          key: queue.passKey ?? "A",
          id: "pass",
          verdict: true,
          class: "main",
          "aria-disabled": !(this.isReady && shown.length),
        }),
      ),
    );
    const cells = this.#shown.map(([item, picture], n) => {
      const { lines, look = "", isPressed } = queue.caption(item, shown[n - 1]);
      const content = [picture, lines.map((line) => make("span", { title: line }, line))];
      return button(content, (event) => queue.open(shown, n, event), {
        class: `cell ${look}`,
        name: `cell ${n}`,
        "aria-pressed": isPressed,
      });
    });
    const left = shown.length ? 0 : queue.list().filter(queue.isOpen).length;
    const again = left > 0 && button(`Go through the ${asCount(left)} left`, () => this.start(), { class: "main" });
    fill(this.#grid, shown.length ? cells : make("section", { id: "ending" }, queue.ending(left), again));
  }

  /** The arrow keys lead into the grid and around it. */
  move(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns }[event.key];
    if (!step || event.altKey || event.target.matches("input, select, dialog, dialog *")) return;
    event.preventDefault();
    const place = [...this.#grid.children].indexOf(event.target);
    this.#grid.children[place < 0 ? 0 : place + step]?.focus();
  }
}
