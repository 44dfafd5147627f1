// The overview shows the log as it stood when this page was made.
const MAX_GAP_ROWS = 1000;
// Rounded down, so that 100% means all of it.
const asShare = (share) => (Number.isFinite(share) ? `${Math.floor(1000 * share + 1e-6) / 10}%` : "");

function fillTable(id, headings, rows) {
  const kind = (value) => ({ class: typeof value === "number" ? "number" : "" });
  byId(id).replaceChildren(
    make("tr", {}, headings.map((heading, n) => make("th", kind(rows[0]?.[n]), heading))),
    ...rows.map((row) => make("tr", {}, row.map((cell) => make("td", kind(cell), typeof cell === "number" ? asCount(cell) : cell)))),
  );
}

function reviewLink(text, filter) {
  return make("a", { href: "#review", onclick: () => setFilter({ group: "", haul: "", label: "", show: "time", ...filter }) }, text);
}

function ticks([low, high], steps, most) {
  const step = steps.find((each) => (high - low) / each <= most) ?? (high - low) / most;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

function drawTimeline(caught) {
  const { dated, cameras } = trip.timeline, lanes = Object.entries(cameras), placed = caught.filter((each) => each.at !== null);
  const ends = lanes.flatMap(([, lane]) => [...lane.watched, ...lane.gaps].flatMap((span) => span.slice(0, 2)));
  const [first, last] = extent([...ends.filter((end) => end !== null), ...placed.map((each) => each.at)]);
  if (!(last > first)) return make("p", { class: "faint" }, "Nothing has been watched yet.");
  const LEFT = 10, WIDTH = 1280, LANE = 66, BARS = 256, x = (time) => LEFT + WIDTH * (time - first) / (last - first);
  const span = (kind, from, to, ...title) => make("rect", { class: kind, x: x(from), width: Math.max(x(to ?? last) - x(from), 2), y: 18, height: 40 }, title);
  const drawn = lanes.map(([name, lane], row) => {
    const bars = new Array(BARS).fill(0);
    for (const each of placed) if (each.camera === name) bars[Math.min(Math.floor(BARS * (each.at - first) / (last - first)), BARS - 1)] += 1;
    const tallest = Math.max(...bars);
    return make("svg", { y: LANE * row },
      make("text", { x: LEFT, y: 12 }, name),
      (lane.watched.length ? lane.watched : [[first, last]]).map(([from, to]) => span("watched", from, to)),
      lane.gaps.map(([from, to, cause]) => span("gap", from, to, make("title", {}, `${cause}, ${to === null ? "still open" : asLength(to - from)}`))),
      bars.map((count, n) => (count ? make("rect", { class: "caught", x: LEFT + WIDTH * n / BARS, width: WIDTH / BARS - 1, y: 58 - 36 * count / tallest, height: 36 * count / tallest }, make("title", {}, `${count} fish`)) : null)));
  });
  const label = (time) => (dated ? new Date(1000 * time).toISOString().slice(5, last - first < 600 ? 19 : 16).replace("T", " ") : asClock(time));
  const axis = ticks([first, last], [1, 5, 15, 60, 300, 900, 3600, 10800, 43200, 86400, 604800], 9).map((time) =>
    make("text", { x: x(time), y: LANE * lanes.length + 8, "text-anchor": x(time) < 60 ? "start" : x(time) > WIDTH - 40 ? "end" : "middle" }, label(time)));
  return [
    make("svg", { viewBox: `0 0 ${WIDTH + 2 * LEFT} ${LANE * lanes.length + 14}`, role: "img", "aria-label": "Timeline" }, drawn, axis),
    make("span", { class: "faint" }, `Bars are fish, and red was not watched. ${dated ? "Times are UTC." : "The files have no dates, so they are laid end to end."}`),
  ];
}

function drawTrack() {
  if (!trip.track.length) return make("p", { class: "faint" }, "No positions. Replay takes them from an NMEA log, with --nmea.");
  const WIDTH = 520, HEIGHT = 400, middle = ([low, high]) => (low + high) / 2;
  const north = extent(trip.track.map((fix) => fix[1])), east = extent(trip.track.map((fix) => fix[2]));
  const squeeze = Math.cos(middle(north) * Math.PI / 180);
  const scale = 0.82 * Math.min(WIDTH / Math.max((east[1] - east[0]) * squeeze, 0.005), HEIGHT / Math.max(north[1] - north[0], 0.005));
  const x = (longitude) => WIDTH / 2 + ((longitude - middle(east) + 900) % 360 - 180) * squeeze * scale;
  const y = (latitude) => HEIGHT / 2 - (latitude - middle(north)) * scale;
  const lines = (centre, reach) => ticks([centre - reach, centre + reach], [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30], 5);
  const digits = scale > 5000 ? 3 : 2;
  return make("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The vessel's track" },
    lines(middle(north), HEIGHT / 2.2 / scale).map((at) => [make("line", { class: "graticule", x2: WIDTH, y1: y(at), y2: y(at) }), make("text", { y: y(at) - 3 }, asAngle(at, "NS", digits))]),
    lines(middle(east), WIDTH / 2.5 / scale / squeeze).map((at) => [make("line", { class: "graticule", x1: x(at), x2: x(at), y2: HEIGHT }), make("text", { x: x(at) + 3, y: HEIGHT - 3 }, asAngle(at, "EW", digits))]),
    make("polyline", { class: "course", points: trip.track.map((fix) => `${x(fix[2])},${y(fix[1])}`).join(" ") }),
    trip.hauls.filter((haul) => haul.haul !== null && haul.start_latitude !== null).map((haul) => [
      make("circle", { class: "caught", r: 9, cx: x(haul.start_longitude), cy: y(haul.start_latitude) }),
      make("text", { class: "on-dot", x: x(haul.start_longitude), y: y(haul.start_latitude) + 4 }, String(haul.haul))]));
}

function drawOverview() {
  const caught = fish.filter((each) => each.catch && !REMOVALS.includes(each.review));
  const sum = (rows, name) => rows.reduce((total, row) => total + (row[name] ?? 0), 0);
  const tiles = [
    [asCount(caught.length), "fish caught"],
    [asCount(sum(trip.catch, "aboard")), "aboard"],
    [asCount(sum(trip.catch, "dropped")), "dropped"],
    [asCount(sum(trip.catch, "discarded")), "discarded"],
    [asCount(caught.filter((each) => each.level !== "species").length), "with no species"],
    [asCount(trip.hauls.filter((haul) => haul.haul !== null).length), "hauls"],
    [asShare(sum(trip.cameras, "watched_s") / sum(trip.cameras, "seconds")), "of the cameras' time watched"],
  ];
  byId("tiles").replaceChildren(...tiles.map(([figure, meaning]) => make("div", {}, make("b", {}, figure), meaning)));
  byId("unfamiliar").replaceChildren(...Object.entries(trip.unfamiliar).map(([camera, count]) =>
    make("p", {}, `The picture from ${camera} was unlike the model's training for ${asCount(count)} fish. Their species are left to review, and the count may be wrong.`)));
  byId("timeline").replaceChildren(...[drawTimeline(caught)].flat());
  byId("track").replaceChildren(drawTrack());
  fillTable("totals", ["Label", "Group", "Codes", "Aboard", "Dropped", "Outcome unknown", "Discarded", "Fish"], trip.catch.map((total) => [
    reviewLink(total.label, { label: total.label }), total.species ? total.group : make("span", { class: "faint" }, "no species"),
    Object.values(total.codes).join(" "), total.aboard, total.dropped, total.outcome_unknown, total.discarded, total.count]));
  fillTable("hauls", ["Haul", "First fish, UTC", "Last fish", "Position", "Watched", "Fish", ...trip.catch.map((total) => total.label)], trip.hauls.map((haul) => [
    haul.haul === null ? "None" : reviewLink(`Haul\u00a0${haul.haul}`, { haul: String(haul.haul) }), asDate(haul.start_utc), asDate(haul.end_utc),
    asPlace(haul.start_latitude, haul.start_longitude), asShare(haul.watched), sum(haul.catch, "count"),
    ...trip.catch.map(({ label, level }) => haul.catch.find((total) => total.label === label && total.level === level)?.count ?? 0)]));
  fillTable("cameras", ["Camera", "Time", "Watched", "Not watched"], trip.cameras.map((each) => [
    each.camera, asLength(each.seconds), asLength(each.watched_s),
    [...Object.entries(each.unwatched).map(([cause, seconds]) => `${cause}: ${asLength(seconds)}`),
      ...(each.unmeasured ? [`${each.unmeasured} of unknown length`] : [])].join(", ")]));
  const when = (gap, end) => asDate(gap[`${end}_utc`]) || (gap[`${end}_s`] === null ? "" : asClock(gap[`${end}_s`]));
  const gaps = trip.gaps.slice(0, MAX_GAP_ROWS).map((gap) => [
    gap.camera, gap.cause, when(gap, "start"), when(gap, "end"), gap.seconds === null ? "unknown" : asLength(gap.seconds), [gap.source, gap.detail].filter(Boolean).join(": ")]);
  if (trip.gaps.length > MAX_GAP_ROWS) gaps.push([`The other ${trip.gaps.length - MAX_GAP_ROWS} are in gaps.csv`]);
  fillTable("gaps", gaps.length ? ["Camera", "Cause", "From", "To", "Length", "Source"] : ["No gaps"], gaps);
}

byId("period").textContent = trip.start_utc ? `${asDate(trip.start_utc)} to ${asDate(trip.end_utc)} UTC` : "Undated footage";
