// The review queue. Only the fish near the current one are ever in the page, so its length does not matter.
const SHOWN = 33, SHOWN_BEFORE = 2;
const OUTCOMES = trip.outcomes;
const NO_GROUP = "Unsorted";
const filter = { group: "", show: "doubtful", haul: "", label: "", ...kept("filter") };
const undoable = [];
let queue = [], position = 0, pictured = null;

const groupOf = (each) => each.group ?? NO_GROUP;
const sureness = (each) => (each.level === "unknown" ? -1 : 0) + (each.runners_up[0]?.[1] ?? 1);
const isLoggedAsReviewed = (each) => each.is_named_by_reviewer || REMOVALS.includes(each.review);
const isDone = (each) => isLoggedAsReviewed(each) || (corrections.has(each) && corrections.get(each).action !== "outcome");
const isDoubtful = (each) => (each.level !== "species" || each.doubt) && each.catch && !isLoggedAsReviewed(each);

const asPercent = (share) => `${Math.round(100 * share)}%`;
const doubtOf = (each) => ({
  "unfamiliar picture": "The picture is unlike the model's training",
  count: `${asPercent(each.count_confidence)} sure that it is one fish, counted once`,
  outcome: `${asPercent(each.outcome_confidence)} sure of the outcome`,
})[each.doubt];

function standing(each) {
  const made = corrections.get(each), action = made && made.action !== "outcome" ? made.action : each.review;
  const removed = REMOVALS.includes(action);
  return { action, label: removed ? action : made?.label || each.label, outcome: made?.outcome || each.outcome, look: removed ? "removed" : isDone(each) ? "done" : "" };
}

function isShown(each) {
  const wanted = filter.show === "doubtful" ? isDoubtful(each) : filter.show !== "reviewed" || each.review || corrections.has(each);
  return wanted && (!filter.haul || String(each.haul) === filter.haul) && (!filter.label || each.label === filter.label);
}

function setFilter(changes) {
  keep("filter", Object.assign(filter, changes));
  queue = fish.filter((each) => isShown(each) && (!filter.group || groupOf(each) === filter.group));
  queue.sort(filter.show === "time" ? (a, b) => a.at - b.at : (a, b) => sureness(a) - sureness(b));
  position = filter.show === "time" ? 0 : Math.max(queue.findIndex((each) => !isDone(each)), 0);
  drawReview();
}

function goTo(place) {
  position = Math.max(Math.min(place, queue.length - 1), 0);
  drawReview();
}

function correct(changes) {
  const each = queue[position], before = corrections.get(each);
  undoable.push([each, before]);
  setCorrection(each, { action: "outcome", ...before, ...changes, reviewer: byId("reviewer").value.trim(), reviewed_utc: new Date().toISOString() });
  goTo(position + Number("action" in changes));
}

const nameAs = (label) => correct({ action: label === queue[position].label ? "confirm" : "relabel", label });

function undo() {
  if (!undoable.length) return;
  const [each, before] = undoable.pop();
  setCorrection(each, before);
  goTo(queue.includes(each) ? queue.indexOf(each) : position);
}

const ACTIONS = [
  ["Enter", "Confirm", () => nameAs(corrections.get(queue[position])?.label || queue[position].label)],
  ["O", "Outcome", () => correct({ outcome: OUTCOMES[(OUTCOMES.indexOf(standing(queue[position]).outcome) + 1) % OUTCOMES.length] })],
  ["D", "Duplicate", () => correct({ action: "duplicate", label: "" })],
  ["N", "Not a fish", () => correct({ action: "not a fish", label: "" })],
  ["U", "Undo", undo],
  ["→", "Skip", () => goTo(position + 1)],
];

function drawFilters() {
  const waiting = new Map([["", 0]]);
  for (const each of fish) {
    if (isShown(each)) for (const name of ["", groupOf(each)]) waiting.set(name, (waiting.get(name) ?? 0) + Number(filter.show !== "doubtful" || !isDone(each)));
  }
  if (!waiting.has(filter.group)) waiting.set(filter.group, 0);
  byId("groups").replaceChildren(...[...waiting].sort(([a], [b]) => a.localeCompare(b)).map(([name, count]) =>
    make("button", { "aria-pressed": name === filter.group, onclick: () => setFilter({ group: name }) }, name || "All groups", make("span", { class: "number" }, asCount(count)))));
  for (const id of ["show", "haul", "label"]) byId(id).value = filter[id];
  byId("waiting").textContent = fish.filter((each) => isDoubtful(each) && !isDone(each)).length || "";
  byId("save").textContent = `Save ${corrections.size ? asCount(corrections.size) : ""} ${corrections.size === 1 ? "correction" : "corrections"}`;
  byId("save").disabled = !corrections.size;
}

function drawPictures(each) {
  const stills = each.stills.map((path) => make("a", { href: asLink(path), target: "_blank" }, make("img", { src: asLink(path), alt: `Fish ${each.id}` })));
  const clip = each.clip && Object.assign(make("video", { src: asLink(each.clip), controls: "", autoplay: "", loop: "" }), { muted: true });
  byId("pictures").querySelector("video")?.removeAttribute("src");
  byId("pictures").querySelector("video")?.load();
  byId("pictures").replaceChildren(...stills, clip || make("p", { class: "faint" }, stills.length ? "No clip." : "No pictures."));
  pictured = each;
}

function drawFish(each) {
  const { label, outcome, look } = standing(each), made = corrections.get(each);
  if (pictured !== each) drawPictures(each);
  byId("name").textContent = label;
  byId("state").className = look;
  byId("state").textContent = `${asCount(position + 1)} of ${asCount(queue.length)} · ${look ? `reviewed by ${(made ? made.reviewer : each.reviewer) || "you"}`
    : each.level === "unknown" ? "no group is likely enough" : `${each.level}, ${asPercent(each.confidence)} sure`}`;
  byId("choices").replaceChildren(...each.runners_up.map(([name, score], n) => make("button", { style: `--score: ${100 * score}%`, onclick: () => nameAs(name) },
    make("kbd", {}, String(n + 1)), name, make("span", { class: "number" }, asPercent(score)))));
  const place = each.start_s === null ? each.source : `${each.source ?? ""} at ${asClock(each.start_s)}`, video = trip.videos[each.video];
  const facts = [
    ["Outcome", outcome], ["Fish", `${each.id}${each.haul === null ? "" : `, haul ${each.haul}`}`], ["Model said", each.model_label === label ? null : each.model_label],
    ["In doubt", doubtOf(each)], ["Camera", each.camera], ["UTC", asDate(each.utc)], ["Position", asPlace(each.latitude, each.longitude)],
    ["Video", video ? make("a", { href: `${asLink(video)}#t=${each.start_s ?? 0}`, target: "_blank" }, place) : null],
  ];
  byId("facts").replaceChildren(...facts.filter(([, value]) => value).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

function drawReview() {
  drawFilters();
  if (byId("review").hidden) return;
  byId("fish").hidden = !queue.length;
  byId("empty").hidden = queue.length > 0;
  if (queue.length) drawFish(queue[position]);
  const first = Math.max(position - SHOWN_BEFORE, 0);
  byId("queue").replaceChildren(...queue.slice(first, first + SHOWN).map((each, n) => {
    const { label, look } = standing(each);
    return make("button", { class: look, "aria-current": first + n === position, onclick: () => goTo(first + n) },
      each.stills.length ? make("img", { src: asLink(each.stills[0]), alt: "" }) : null, make("span", {}, label));
  }));
}

function onKey(event) {
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.id === "reviewer")) event.target.blur();
    return;
  }
  if (byId("review").hidden || !queue.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const choice = queue[position].runners_up[Number(event.key) - 1];
  const moves = { ArrowRight: () => goTo(position + 1), ArrowLeft: () => goTo(position - 1), "/": () => byId("other").firstChild.focus() };
  const action = moves[event.key] ?? ACTIONS.find(([key]) => key.toLowerCase() === event.key.toLowerCase())?.[2] ?? (choice && (() => nameAs(choice[0])));
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not pass judgement on fish that nobody has seen.
  if (!event.repeat || event.key in moves) action();
}

function onOtherName(event) {
  event.preventDefault();
  const field = event.target.firstChild, typed = field.value.trim(), names = trip.groups.flat(2);
  const like = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  const known = like.find((name) => name.length === typed.length) ?? (like.length === 1 ? like[0] : null);
  if (!typed || (!known && !confirm(`The model does not know "${typed}". Log it all the same? haulwatch correct will need --taxonomy.`))) return;
  field.value = "";
  field.blur();
  nameAs(known ?? typed);
}

function showView() {
  const view = location.hash === "#review" ? "review" : "overview";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== view;
  for (const link of document.querySelectorAll("nav a")) link.setAttribute("aria-current", link.hash === `#${view}`);
  document.activeElement.blur();
  drawReview();
}

function start() {
  const options = (values) => [make("option", { value: "" }, "All"), ...values.map((value) => make("option", { value }, String(value)))];
  byId("haul").append(...options(trip.hauls.map((haul) => haul.haul).filter((haul) => haul !== null)));
  byId("label").append(...options([...new Set(fish.map((each) => each.label))].sort()));
  byId("names").append(...trip.groups.flat(2).map((name) => make("option", { value: name })));
  byId("actions").append(...ACTIONS.map(([key, name, onclick]) => make("button", { onclick }, make("kbd", {}, key), name)));
  for (const id of ["show", "haul", "label"]) byId(id).onchange = (event) => { setFilter({ [id]: event.target.value }); event.target.blur(); };
  byId("reviewer").value = kept("reviewer") ?? "";
  byId("reviewer").oninput = (event) => keep("reviewer", event.target.value);
  byId("other").onsubmit = onOtherName;
  byId("save").onclick = saveCorrections;
  addEventListener("keydown", onKey);
  addEventListener("hashchange", showView);
  addEventListener("storage", () => { loadCorrections(); drawReview(); });
  loadCorrections();
  drawOverview();
  setFilter({});
  showView();
}

start();
