// The whole trip's video on one timeline, where missed fish are added and hauls are set.

import { allFish, fishNamed, isRemoved } from "./catch.js";
import { addFish } from "./cautions.js";
import { button, choice, faint, fill, labelled, make, notify, section } from "./dom.js";
import { openFish } from "./fish.js";
import { haulForm } from "./haul_form.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { asLogged, asTime, holds, isServed, laneOf, trip, videoAt } from "./trip.js";
import { asClock } from "./words.js";

// Half the side of the box that a click leaves, in fractions of the picture.
const REACH = 0.08;
const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

/** From a UTC, or from minutes and seconds in the video that is on show. NaN where it is neither. */
function timeIn(text, video) {
  if (/^[\d.]+(:[\d.]+){0,2}$/.test(text))
    return (video?.start_s ?? 0) + text.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
  const unix = /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d/.test(text)
    ? Date.parse(`${text.replace(" ", "T").replace(/Z$/, "")}Z`) / 1000
    : NaN;
  const dated = trip.dates.filter(([, offset]) => offset !== null);
  return unix - (dated.findLast(([first, offset]) => first + offset <= unix) ?? dated[0] ?? [])[1];
}

export function videoView(main, query) {
  if (!trip.cameras.length) {
    main.append(make("section", {}, "This trip has no camera yet."));
    return {};
  }
  const isOn = (lane) => holds(lane.footage ?? lane.watched, Number(query.at ?? 0));
  let { camera } = laneOf(query.camera) ?? trip.cameras.find(isOn) ?? trip.cameras[0];
  const [clock, hauling] = [make("p", { id: "clock" }), make("div")];
  const marked = [query.fish, ...(fishNamed(query.fish)?.seen ?? []).map(([number]) => number)];
  const others = trip.names.filter((each) => each.label !== "unknown").toSorted((a, b) => a.catch - b.catch);
  const name = choice([["unknown", "A fish, to be named later"], ...others.map((each) => each.label)], "unknown");
  const outcome = choice(trip.outcomes, "aboard");

  const add = (more = {}) => {
    const row = { label: name.value, camera, trip_s: player.pictureTime, ...more };
    const isFilmed = !trip.videos.length || videoAt(camera, row.trip_s);
    if (!isFilmed) return notify(`${camera} has no footage at that time.`);
    if (!addFish({ ...row, outcome: trip.named.get(name.value).catch ? outcome.value : "unknown" }, [row.trip_s]))
      return;
    notify(`Added at ${asTime(row.trip_s)}: ${name.selectedOptions[0].text}. Undo takes it back.`);
  };
  const onPoint = (x, y) => {
    const under = player.boxesAround
      .filter(({ fish }) => !(trip.is_of_proposals && fish && isRemoved(fish)))
      .filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
    const hit = under.sort((a, b) => !a.fish - !b.fish || area(a.box) - area(b.box))[0];
    player.play(false);
    if (hit?.fish) return openFish([hit.fish.id]);
    const box = hit?.box ?? [x - REACH, y - REACH, x + REACH, y + REACH];
    add({
      box: box.map((side) => Math.min(Math.max(side, 0), 1).toFixed(3)).join(" "),
      observations: hit?.observation,
    });
  };
  const onTime = (time) => {
    const video = videoAt(camera, time);
    clock.textContent = `${asTime(time)}${video ? ` · ${video.source} at ${asClock(time - video.start_s)}` : ""}`;
    files.value = video?.start_s ?? "";
    timeline.pointAt(time);
  };
  const player = new Player({ onTime, onPoint });
  const jumps = make("input", {
    type: "checkbox",
    onchange: () => Object.assign(player, { only: jumps.checked ? laneOf(camera).busy : null }),
  });
  const files = choice([], "", (time) => player.seek(Number(time)));
  const show = (other, time) => {
    camera = other ?? camera;
    cameras.value = camera;
    fill(
      files,
      trip.videos
        .filter((each) => each.camera === camera)
        .map((each) => make("option", { value: each.start_s }, each.source)),
    );
    player.show({ camera, first_s: 0, last_s: trip.end_s, marked }, time, player.isPlaying);
    jumps.onchange();
  };
  const cameras = choice(
    trip.cameras.map((each) => each.camera),
    camera,
    (other) => show(other, player.time),
  );
  const timeline = new Timeline(show);
  const toFish = (side) => () => {
    const isHere = (fish) => !isRemoved(fish) && fish.camera === camera && side * (fish.trip_s - player.time) > 0.01;
    const [next] = allFish()
      .filter(isHere)
      .sort((a, b) => side * (a.trip_s - b.trip_s));
    if (next) player.seek(next.trip_s);
  };
  const typed = make("input", { placeholder: "3:25, or 2027-03-01 12:00", size: 24 });
  const onsubmit = (event) => {
    event.preventDefault();
    const time = timeIn(typed.value.trim(), videoAt(camera, player.time));
    if (time >= 0 && time <= trip.end_s) player.seek(time);
    else notify("Give a time within this trip: minutes and seconds in this video, or UTC as 2027-03-01 12:00:30.");
  };

  main.append(
    make(
      "div",
      { class: "pair" },
      make("div", {}, player.node, section("Timeline", timeline.node)),
      make(
        "div",
        { class: "stack" },
        section(
          "Where",
          clock,
          make(
            "div",
            { class: "row" },
            labelled("Camera", cameras),
            trip.videos.length > 0 && labelled("Video", files),
            make("form", { onsubmit }, labelled("Go to", typed)),
          ),
          make(
            "div",
            { class: "row" },
            button("Last fish", toFish(-1), { key: "ArrowLeft" }),
            button("Next fish", toFish(1), { key: "ArrowRight" }),
            isServed && make("label", { class: "tick" }, jumps, "Jump over what is empty"),
          ),
        ),
        section(
          "Add what was missed",
          make(
            "div",
            { class: "row" },
            labelled("Name", name),
            labelled("Outcome", outcome),
            button("Add at this time", () => add(), { key: "M", verdict: true }),
          ),
          isServed &&
            faint(
              `Or click it in the picture. A green box is ${asLogged()} already, and a click there opens it. A dashed box was not ${asLogged()}.`,
            ),
        ),
        section("Haul", hauling),
      ),
    ),
  );
  timeline.draw();
  show(camera, Number(query.at ?? laneOf(camera).footage?.[0]?.[0] ?? 0) || 0);
  let hauls;
  const draw = () => {
    if (hauls !== trip.hauls)
      fill(
        hauling,
        haulForm(() => player.pictureTime),
      );
    hauls = trip.hauls;
    timeline.draw();
    player.redraw();
  };
  draw();
  return { draw, resize: draw };
}
