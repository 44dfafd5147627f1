// The trip's data, and the few helpers that both views use. Names are only ever set as text.
const byId = (id) => document.getElementById(id);
const trip = JSON.parse(byId("trip").textContent);
const fish = trip.fish.map((row) => {
  const each = {};
  trip.columns.forEach((name, n) => { each[name] = row[n]; });
  return each;
});
const REMOVALS = ["duplicate", "not a fish"];
const SHAPES = ["svg", "rect", "line", "circle", "polyline", "text", "title"];

function make(tag, attributes, ...children) {
  const node = SHAPES.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child !== null) node.append(child);
  return node;
}

const pad = (number) => String(Math.floor(number)).padStart(2, "0");
const asClock = (seconds) => `${seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : ""}${pad(seconds / 60 % 60)}:${pad(seconds % 60)}`;
const asDate = (utc) => (utc ? utc.slice(0, 19).replace("T", " ") : "");
const asCount = (number) => number.toLocaleString("en");
const asLink = (path) => path.split("/").map(encodeURIComponent).join("/");

function asLength(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function asPlace(latitude, longitude, digits = 3) {
  if (latitude === null) return "";
  return `${asAngle(latitude, "NS", digits)} ${asAngle(longitude, "EW", digits)}`;
}

function asAngle(degrees, sides, digits) {
  const wrapped = (degrees % 360 + 540) % 360 - 180;
  return `${Math.abs(wrapped).toFixed(digits)}°${sides[Number(wrapped < 0)]}`;
}

function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}
