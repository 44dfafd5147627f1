// The dialog in which one thing is watched and named. What it is about comes from a subject:
// `id`, `title`, `state`, `stills`, `runners_up`, `seen`, and the functions `name`, `verdicts` and `details`.
import { onChange } from "./answers.js";
import { button, byId, controlNamed, faint, fill, glance, make } from "./dom.js";
import { unlessPressed } from "./input.js";
import { undoButton } from "./keeping.js";
import { namePicker } from "./name_picker.js";
import { clip, still } from "./pictures.js";
import { Player } from "./player.js";
import { holds, isServed, laneOf, trip } from "./trip.js";
import { asCount, asPercent } from "./words.js";

const AROUND_S = 1;
const LONGEST_CLIP_S = 15;
let redraw = null;
let turnTo = null;
onChange(unlessPressed(() => byId("judging").open && redraw()));
addEventListener("undone", (event) => byId("judging").open && turnTo(event.detail[0].id));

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

/** The control that opened it may have been drawn anew by the time that it closes. */
function open(dialog) {
  const { name } = document.activeElement.dataset;
  dialog.onclose = () => {
    if (dialog.open) return;
    dialog.replaceChildren();
    if (name && !document.activeElement.matches("a, button, input, select")) controlNamed(name, document)?.focus();
  };
  // So that a note is kept.
  dialog.oncancel = () => document.activeElement.blur();
  dialog.showModal();
}

/**
 * `subjects` are functions that give each one as it now stands, or nothing once it has gone.
 * A verdict closes the dialog, or in a `series` it leads to the next.
 */
export function judge(subjects, place = 0, { series = false } = {}) {
  const dialog = byId("judging");
  const seenRevision = trip.history.length;
  const go = (to) => (subjects[to] ? judge(subjects, to, { series }) : dialog.close());
  turnTo = (id) => go(subjects.findIndex((each) => id && each()?.id === id));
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
  const stills = make("div", { class: "stills" });
  let drawnStills = "";
  redraw = () => {
    const subject = subjects[place]();
    if (!subject) return dialog.close();
    if (drawnStills !== JSON.stringify(subject.stills)) {
      drawnStills = JSON.stringify(subject.stills);
      fill(
        stills,
        subject.stills.slice(0, 6).map((each) => still(each, first.title, { withSpine: true })),
      );
    }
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
    make("div", { id: "pictures" }, stills, video(first)),
    make("div", { id: "verdict" }, choices, first.name && namePicker(name), first.form?.(seenRevision)),
    details,
  );
  redraw();
  dialog.setAttribute("aria-busy", true);
  glance(dialog.querySelector(".stills")).then(() => {
    isReady = true;
    if (heading.isConnected) dialog.removeAttribute("aria-busy");
  });
  if (!dialog.open) open(dialog);
  dialog.focus();
  dialog.scrollTop = 0;
}

export function outcomeButtons(current, choose) {
  const next = trip.outcomes[(trip.outcomes.indexOf(current) + 1) % trip.outcomes.length];
  return make(
    "div",
    { class: "row outcomes", role: "group", "aria-label": "Outcome" },
    trip.outcomes.map((each) =>
      button(each, choose(each), {
        name: each,
        key: each === next ? "O" : null,
        verdict: true,
        "aria-pressed": each === current,
      }),
    ),
  );
}
