// Plays footage from the server's pictures, so the recorder's codec does not matter. It waits sooner than skip any.
import { boxesAt, drawBoxes } from "./boxes.js";
import { button, choice, fill, labelled, make } from "./dom.js";
import { ask } from "./server.js";
import { holds, isServed, laneOf } from "./trip.js";

const SPEEDS = [0.5, 1, 2, 4, 8, 16];
const PIECE_S = 2;
const KEPT_PIECES = 4;
const STEP_S = PIECE_S / 30;
const LAGS_S = [0, 0.15, -0.15, 0.3, -0.3];
let lastSpeed = 1;

function asBitmap(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = characters.charCodeAt(n);
  return createImageBitmap(new Blob([bytes]));
}

/**
 * A film is `first_s` to `last_s` of a `camera`, or of a `clip` with its `marks`. `marked` are the observations in
 * question. If it `is_blind`, nothing of the count is drawn or even sent. If it cannot be had, the film
 * that it has `instead` is played.
 */
export class Player {
  time = 0;
  isPlaying = false;
  /** Where it is set, only these spans are played. */
  only = null;
  #paths = {};
  #pieces = new Map();
  #shown = null;
  #canvas = make("canvas", { width: 1280, height: 720, onclick: (event) => this.#point(event) });
  #message = make("p", { class: "message" });
  #slider = make("input", {
    type: "range",
    step: "any",
    "aria-label": "Position",
    oninput: () => this.seek(Number(this.#slider.value)),
  });
  #playing = make("span");

  constructor({ onTime, onPoint, fastest = Infinity } = {}) {
    Object.assign(this, { onTime, onPoint, speed: Math.min(lastSpeed, fastest) });
    const speeds = choice(
      SPEEDS.filter((each) => each <= fastest).map((each) => [each, `${each}×`]),
      this.speed,
      (value) => {
        lastSpeed = Number(value);
        this.speed = lastSpeed;
      },
    );
    speeds.className = "speeds";
    const stepper = (label, key, seconds) =>
      button(label, () => this.seek(this.time + seconds, Math.abs(seconds) < 1), { key });
    this.node = make(
      "div",
      { class: `player${onPoint ? " pointing" : ""}` },
      make("div", { class: "screen" }, this.#canvas, this.#message),
      this.#slider,
      make(
        "div",
        { class: "row" },
        this.#playing,
        stepper("Back", "J", -2),
        stepper("On", "L", 2),
        stepper("Frame back", ",", -STEP_S),
        stepper("Frame on", ".", STEP_S),
        labelled("Speed", speeds),
      ),
    );
    let last = performance.now();
    const tick = (now) => {
      if (this.film) this.#advance(Math.min(Math.max(now - last, 0) / 1000, STEP_S));
      last = now;
      if (this.node.isConnected) requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  show(film, time, isPlaying) {
    this.film = film;
    this.#pieces.clear();
    Object.assign(this.#slider, { min: film.first_s, max: film.last_s });
    this.#canvas.getContext("2d").reset();
    this.#shown = null;
    this.seek(time);
    this.play(isPlaying);
  }

  seek(time, pauses = false) {
    this.time = Math.min(Math.max(time, this.film.first_s), this.film.last_s);
    this.#slider.value = this.time;
    if (pauses) this.play(false);
    this.onTime?.(this.time);
  }

  play(isPlaying) {
    this.isPlaying = isPlaying && isServed;
    if (this.isPlaying && this.time >= this.film.last_s) this.seek(this.film.first_s);
    const toggle = () => (this.isPlaying ? this.seek(this.pictureTime, true) : this.play(true));
    fill(
      this.#playing,
      button(this.isPlaying ? "Pause" : "Play", toggle, { key: "K", disabled: isServed ? null : "" }),
    );
  }

  /** The time of the picture that is on show. */
  get pictureTime() {
    return this.#shown?.[0] ?? this.time;
  }

  /** Also those of a moment before and after, since a box may lag its fish. */
  get boxesAround() {
    return LAGS_S.flatMap((lag) => boxesAt(this.pictureTime + lag, this.#paths, this.film));
  }

  /** Whether there is no picture for the present time. */
  get isBlank() {
    return this.#message.textContent !== "";
  }

  redraw() {
    this.#shown = null;
  }

  #piece(time) {
    const seconds = PIECE_S * (this.isPlaying ? Math.max(this.speed, 1) : 1);
    const first_s = Math.floor(time / seconds) * seconds;
    const { camera = "", clip = "", is_blind = false } = this.film;
    const address = `pictures?${new URLSearchParams({ camera, clip, is_blind, first_s, seconds })}`;
    if (!this.#pieces.has(address)) {
      // Dragging the slider would otherwise ask for every piece on the way.
      if ([...this.#pieces.values()].filter((each) => !each.pictures).length > 1) return {};
      const piece = { last_s: first_s + seconds, reach_s: seconds / 2 };
      const failed = (error) => ({ pictures: [], error: `${error.message}.` });
      ask(address)
        .catch(failed)
        .then((content) => Object.assign(piece, content));
      this.#pieces.set(address, piece);
      if (this.#pieces.size > KEPT_PIECES) this.#pieces.delete(this.#pieces.keys().next().value);
    }
    return this.#pieces.get(address);
  }

  #advance(seconds) {
    const piece = isServed
      ? this.#piece(this.time)
      : { pictures: [], error: "To see the video, run haulwatch review." };
    if (!piece.pictures) return this.#say(this.#shown ? "" : "Loading…");
    if (piece.error && this.film.instead) return this.show(this.film.instead, 0, true);
    const picture = piece.pictures.findLast(([time]) => time <= this.time + 0.002) ?? piece.pictures[0];
    const isNear = picture && Math.abs(picture[0] - this.time) <= piece.reach_s;
    this.#say(piece.error ?? (isNear ? "" : "No footage here."));
    if (isNear && picture !== this.#shown) this.#draw(picture, piece.paths);
    if (!isNear) this.#shown = null;
    if (!this.isPlaying) return;
    if (piece.error) return this.play(false);
    if (piece.last_s < this.film.last_s) this.#piece(piece.last_s);
    let time = this.time + seconds * this.speed;
    for (const spans of [this.only, this.film.camera && laneOf(this.film.camera).footage]) {
      if (spans && !holds(spans, time)) time = spans.find(([first]) => first > time)?.[0] ?? Infinity;
    }
    const hasEnded = time >= this.film.last_s;
    this.seek(hasEnded && this.film.loops ? this.film.first_s : time, hasEnded && !this.film.loops);
  }

  #say(text) {
    if (this.#message.textContent !== text) this.#message.textContent = text;
  }

  async #draw(picture, paths) {
    this.#shown = picture;
    const bitmap = await asBitmap(picture[1]);
    if (this.#shown === picture) {
      const scale = (devicePixelRatio * this.#canvas.clientWidth) / bitmap.width || 1;
      const { width, height } = Object.assign(this.#canvas, {
        width: scale * bitmap.width,
        height: scale * bitmap.height,
      });
      this.node.style.setProperty("--shape", bitmap.width / bitmap.height);
      this.#canvas.getContext("2d").drawImage(bitmap, 0, 0, width, height);
      this.#paths = paths;
      if (!this.film.is_blind) drawBoxes(this.#canvas, boxesAt(picture[0], paths, this.film), !this.film.loops);
      this.#canvas.dataset.time = picture[0];
    }
    bitmap.close();
  }

  #point(event) {
    if (!this.onPoint || !this.#shown || event.detail > 1) return;
    this.onPoint(event.offsetX / this.#canvas.clientWidth, event.offsetY / this.#canvas.clientHeight);
  }
}
