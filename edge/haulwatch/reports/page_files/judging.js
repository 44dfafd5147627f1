// The dialog in which one thing is watched and named. What it is about comes from a subject:
// `title`, `state`, `stills`, `runners_up`, `seen`, and the functions `name`, `verdicts` and `details`.
import { onChange } from "./answers.js";
import { button, byId, faint, fill, glance, make } from "./dom.js";
import { undoButton } from "./keeping.js";
import { clip, still } from "./pictures.js";
import { Player } from "./player.js";
import { holds, isServed, laneOf, trip } from "./trip.js";
import { asCount, asPercent } from "./words.js";

const AROUND_S = 1;
const LONGEST_CLIP_S = 15;
const MOST_NAMES = 200;
let redraw = null;
onChange(() => byId("judging").open && redraw());

function namePicker(name) {
  const list = make("div", { id: "names" });
  const field = make("input", {
    type: "search",
    placeholder: "Any other name ( / )",
    "aria-label": "Any other name",
    "aria-keyshortcuts": "/",
  });
  let like = [];
  field.oninput = () => {
    const typed = field.value.trim().toLowerCase();
    const has = (text) => String(text).toLowerCase().includes(typed);
    const isExact = (each) =>
      [each.label, ...Object.values(each.codes)].some((text) => String(text).toLowerCase() === typed);
    like = trip.names.filter((each) => [each.label, ...Object.values(each.codes)].some(has));
    like.sort((a, b) => isExact(b) - isExact(a));
    const isSettled = typed && (like.length === 1 || (like.length && isExact(like[0])));
    const buttons = like.slice(0, isSettled || typed ? MOST_NAMES : undefined).map((each, n) =>
      button(each.label, () => name(each.label), {
        verdict: true,
        class: each.level,
        "aria-current": isSettled && !n ? true : null,
      }),
    );
    fill(list, buttons, !like.length && faint("No such name. --taxonomy can give more."));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const settled = list.querySelector("[aria-current]");
    if (settled) settled.click();
    else list.querySelector("button")?.focus();
  };
  field.oninput();
  return [make("form", { onsubmit }, field), list];
}

/** Each camera's view of it. Where that footage is not kept, its clip. */
function filmsOf({ seen, clip: stored, marked }) {
  const films = [...Map.groupBy(seen, ([, camera]) => camera)].map(([camera, own]) => ({
    camera,
    first_s: Math.max(Math.min(...own.map((each) => each[2])) - AROUND_S, 0),
    last_s: Math.max(...own.map((each) => each[3])) + AROUND_S,
    marked: marked ?? own.map(([number]) => number),
    loops: true,
  }));
  const kept = films.filter((film) => holds(laneOf(film.camera)?.footage ?? [], film.first_s + AROUND_S));
  const last_s = (stored?.[1]?.at(-1)?.[0] ?? LONGEST_CLIP_S) + AROUND_S / 2;
  const instead = stored && { clip: stored[0], marks: stored[1], first_s: 0, last_s, loops: true };
  return kept.length || !instead ? kept.map((film) => ({ ...film, instead })) : [instead];
}

function video(subject) {
  if (!isServed)
    return subject.clip ? clip(subject.clip) : faint("It has no clip. haulwatch review shows the whole video.");
  const [films, player] = [filmsOf(subject), new Player()];
  if (!films.length) return faint("No footage of it was kept.");
  const play = (film) => player.show(film, film.first_s, true);
  play(films[0]);
  const others = films.map((film) => button(film.camera, () => play(film)));
  return [player.node, films.length > 1 && make("div", { class: "row" }, others)];
}

/**
 * `subjects` are functions that give each one as it now stands, or nothing once it has gone.
 * A verdict closes the dialog, or in a `series` it leads to the next.
 */
export function judge(subjects, place = 0, { series = false } = {}) {
  const dialog = byId("judging");
  const seenRevision = trip.history.length;
  const go = (to) => (subjects[to] ? judge(subjects, to, { series }) : dialog.close());
  let isReady = false;
  /** Gives the answer, with the revision that the reviewer had seen. */
  const verdict =
    (give, isFinal = true) =>
    () => {
      if (!isReady || !dialog.open) return;
      give(seenRevision);
      if (isFinal) go(series ? place + 1 : -1);
    };
  const first = subjects[place]();
  if (!first) return go(series ? place + 1 : -1);
  const name = (label) => verdict((revision) => subjects[place]().name(label, revision))();
  const [heading, choices, details] = ["heading", "choices", "details"].map((id) => make("div", { id }));
  redraw = () => {
    const subject = subjects[place]();
    if (!subject) return dialog.close();
    fill(heading, make("h2", { id: "name" }, subject.title), make("p", { id: "state" }, subject.state));
    fill(
      choices,
      subject.verdicts(verdict),
      subject.runners_up.map(([label, score], n) =>
        button([label, make("span", { class: "number" }, asPercent(score))], () => name(label), {
          key: String(n + 1),
          verdict: true,
          class: "score",
          "--score": asPercent(score),
        }),
      ),
    );
    fill(details, subject.details(verdict));
  };
  fill(
    dialog,
    make(
      "div",
      { class: "row bar" },
      heading,
      make(
        "span",
        { class: "row" },
        subjects.length > 1 && [
          make("span", { class: "faint" }, `${asCount(place + 1)} of ${asCount(subjects.length)}`),
          button("Last", () => go(place - 1), { key: "ArrowLeft", "aria-disabled": !place }),
          button("Next", () => go(place + 1), { key: "ArrowRight" }),
        ],
        undoButton(),
        button("Close", () => dialog.close()),
      ),
    ),
    make(
      "div",
      { id: "pictures" },
      make(
        "div",
        { class: "stills" },
        first.stills.slice(0, 6).map((each) => still(each, first.title)),
      ),
      video(first),
    ),
    make("div", { id: "verdict" }, choices, first.name && namePicker(name), first.form?.(verdict)),
    details,
  );
  redraw();
  dialog.setAttribute("aria-busy", true);
  glance(dialog.querySelector(".stills")).then(() => {
    isReady = true;
    if (heading.isConnected) dialog.removeAttribute("aria-busy");
  });
  dialog.onclose = () => dialog.open || dialog.replaceChildren();
  if (!dialog.open) dialog.showModal();
  dialog.focus();
  dialog.scrollTop = 0;
}

export function outcomeButtons(current, choose) {
  const next = trip.outcomes[(trip.outcomes.indexOf(current) + 1) % trip.outcomes.length];
  return make(
    "div",
    { class: "row outcomes", role: "group", "aria-label": "Outcome" },
    trip.outcomes.map((each) =>
      button(each, choose(each), { name: each, key: each === next ? "O" : null, "aria-pressed": each === current }),
    ),
  );
}
