// Starts the page, and shows the view that its address names.
import { keep, kept, loadPending, onChange, pending, saidMeanwhile } from "./answers.js";
import { auditView } from "./audit.js";
import { allFish, isChecked } from "./catch.js";
import { loadDetails } from "./details.js";
import { byId, glance, link, notify } from "./dom.js";
import { gridView } from "./grid.js";
import { historyView } from "./history.js";
import { pressByKey, unlessPressed } from "./input.js";
import { drawKeeping } from "./keeping.js";
import { overviewView } from "./overview.js";
import { proposalsView } from "./proposals.js";
import { ask, keepInStep, trouble } from "./server.js";
import { asTime, dateOffsetAt, isServed, take, trip } from "./trip.js";
import { uncountedView } from "./uncounted.js";
import { videoView } from "./video.js";
import { asCount } from "./words.js";

// Each fills the page, and may return what to call to `draw` it again, on a `resize` or a `keydown`,
// and when answers are `undone`.
const VIEWS = {
  overview: overviewView,
  review: (main, query) => (trip.is_of_proposals ? proposalsView : gridView)(main, query),
  uncounted: uncountedView,
  video: videoView,
  audit: auditView,
  history: historyView,
};
let view = {};

function showView() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "overview";
  for (const each of document.querySelectorAll("nav a")) each.ariaCurrent = each.hash === `#${name}` ? "page" : null;
  byId("judging").close();
  byId("view").replaceChildren();
  notify();
  scrollTo(0, 0);
  view = VIEWS[name](byId("view"), Object.fromEntries(new URLSearchParams(query)));
}

function period() {
  const ends = trip.dates.flatMap(([first, offset], n) =>
    offset === null ? [] : [first, (trip.dates[n + 1]?.[0] ?? trip.end_s + 0.01) - 0.01],
  );
  return dateOffsetAt(ends[0] ?? 0) === null
    ? "Undated footage"
    : `${[ends[0], ends.at(-1)].map((time) => asTime(time).slice(0, 16)).join(" to ")} UTC`;
}

function draw() {
  const waiting = allFish().filter((each) => !isChecked(each)).length;
  byId("waiting").textContent = waiting ? asCount(waiting) : "";
  byId("period").textContent = period();
  drawKeeping();
  view.draw?.();
}

async function start() {
  take(isServed ? await ask("trip") : JSON.parse(byId("trip").textContent));
  byId("vessel").textContent = trip.vessel || "Trip";
  document.title = `Haulwatch: ${trip.vessel || "trip"}`;
  if (trip.is_of_proposals) {
    document.querySelector("nav [href='#review']").firstChild.textContent = "Proposals ";
    document.querySelector("nav [href='#uncounted']").textContent = "Not proposed";
    document.querySelector("nav [href='#audit']").remove();
  }
  byId("reviewer").value = kept("reviewer") ?? trip.reviewer ?? "";
  byId("reviewer").oninput = (event) => keep("reviewer", event.target.value);
  onChange(unlessPressed(draw));
  loadPending();
  showView();
  if (pending.some((row) => saidMeanwhile(row).length)) {
    notify("Others have answered on some of the fish that you have corrected. See ", link("History", "#history"), ".");
  }
  glance(byId("view")).then(loadDetails);
  let width = innerWidth;
  addEventListener("resize", () => {
    // A phone changes its height as it scrolls, or shows its keys.
    if (width !== innerWidth || matchMedia("(pointer: fine)").matches) view.resize?.();
    width = innerWidth;
  });
  addEventListener("undone", (event) => view.undone?.(event.detail));
  addEventListener("hashchange", showView);
  addEventListener("keydown", pressByKey);
  addEventListener("keydown", (event) => event.defaultPrevented || view.keydown?.(event));
  addEventListener("beforeunload", (event) => trouble && pending.length && event.preventDefault());
  if (isServed) keepInStep();
  else addEventListener("storage", (event) => event.key?.endsWith(":pending") && loadPending());
}

start().catch((error) => {
  notify(`The trip cannot be shown: ${error.message}.`);
  throw error;
});
