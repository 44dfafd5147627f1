// Numbers, times and places as text.
const COUNTS = new Intl.NumberFormat("en");
const pad = (number) => String(Math.floor(number)).padStart(2, "0");

export const asCount = (number) => COUNTS.format(number);
export const asPercent = (share) => `${Math.round(100 * share)}%`;
export const asDate = (utc) => (utc ? utc.slice(0, 19).replace("T", " ") : "");
export const asLink = (path) => path.split("/").map(encodeURIComponent).join("/");
export const counted = (number, one, many = `${one}s`) => `${asCount(number)} ${number === 1 ? one : many}`;

/** Rounded down, so that 100% means all of it. */
export const asShare = (share) => (Number.isFinite(share) ? `${Math.floor(1000 * share + 1e-6) / 10}%` : "");

export function asClock(seconds) {
  return `${seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : ""}${pad((seconds / 60) % 60)}:${pad(seconds % 60)}`;
}

export function asLength(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function asAngle(degrees, sides, digits = 3) {
  const wrapped = (((degrees % 360) + 540) % 360) - 180;
  return `${Math.abs(wrapped).toFixed(digits)}°${sides[Number(wrapped < 0)]}`;
}

export function asPlace(latitude, longitude) {
  return Number.isFinite(latitude) ? `${asAngle(latitude, "NS")} ${asAngle(longitude, "EW")}` : "";
}

/** Round values from `low` to `high`, at the least of `steps` that gives no more than `most`. */
export function ticks(low, high, steps, most) {
  const step = steps.find((each) => (high - low) / each <= most) ?? (high - low) / most;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}
