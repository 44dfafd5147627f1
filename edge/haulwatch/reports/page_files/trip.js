// The trip as its log has it. Times are seconds on the trip's clock, unless they are called UTC.
import { byId } from "./dom.js";
import { asClock, asDate } from "./words.js";

export const isServed = !byId("trip");
export const trip = { logged: new Map(), history: [], named: new Map() };

function records(rows, columns) {
  return rows.map((row) => {
    const record = {};
    for (let n = 0; n < columns.length; n++) record[columns[n]] = row[n];
    return record;
  });
}

/** Takes the whole trip, or what has changed in it. */
export function take({ fish, history, gone = [], ...others }) {
  Object.assign(trip, others);
  if (others.columns) {
    Object.assign(trip, {
      logged: new Map(),
      history: [],
      named: new Map(trip.names.map((each) => [each.label, each])),
    });
  }
  for (const id of gone) trip.logged.delete(id);
  for (const each of records(fish, trip.columns.fish)) trip.logged.set(each.id, each);
  for (const each of records(history, trip.columns.history)) trip.history[each.number - 1] = each;
}

/** The words for what the model has logged. */
export const asLogged = () => (trip.is_of_proposals ? "proposed" : "counted");
export const laneOf = (camera) => trip.cameras.find((each) => each.camera === camera);
export const holds = (spans, time) => spans.some(([first, last]) => first <= time && time <= last);

export function videoAt(camera, time) {
  return trip.videos.findLast((each) => each.camera === camera && each.start_s <= time && time <= each.end_s);
}

/** What to add to get Unix time, or null. */
export function dateOffsetAt(time) {
  return (trip.dates.findLast(([first]) => first <= time) ?? trip.dates[0])?.[1] ?? null;
}

export function asTime(time) {
  const offset = dateOffsetAt(time);
  return offset === null ? asClock(time) : asDate(new Date(1000 * (time + offset) + 10).toISOString());
}

export function addressOf(view, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return `#${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}
