// The vessel's track, with each haul where its first fish came up.
import { faint, make } from "./dom.js";
import { addressOf, trip } from "./trip.js";
import { asAngle, ticks } from "./words.js";

const STEPS = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30];

export function trackMap(width) {
  if (!trip.track.length) return faint("No positions. Replay takes them from an NMEA log, with --nmea.");
  const height = Math.min(0.75 * width, 340);
  const [north, east] = [0, 1].map((n) => {
    const [low, high] = [Math.min, Math.max].map((end) => end(...trip.track.map((fix) => fix[n])));
    return { middle: (low + high) / 2, reach: high - low };
  });
  const squeeze = Math.cos((north.middle * Math.PI) / 180);
  const scale = 0.82 * Math.min(width / Math.max(east.reach * squeeze, 0.005), height / Math.max(north.reach, 0.005));
  const x = (longitude) => width / 2 + (((longitude - east.middle + 900) % 360) - 180) * squeeze * scale;
  const y = (latitude) => height / 2 - (latitude - north.middle) * scale;
  const lines = ({ middle }, reach) => ticks(middle - reach, middle + reach, STEPS, 4);
  const digits = scale > 5000 ? 3 : 2;
  return make(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "aria-label": "The vessel's track" },
    lines(north, height / 2.4 / scale).map((at) => [
      make("line", { class: "graticule", x2: width, y1: y(at), y2: y(at) }),
      make("text", { y: y(at) - 3 }, asAngle(at, "NS", digits)),
    ]),
    lines(east, width / 3 / scale / squeeze).map((at) => [
      make("line", { class: "graticule", x1: x(at), x2: x(at), y2: height }),
      make("text", { x: x(at) + 3, y: height - 3 }, asAngle(at, "EW", digits)),
    ]),
    make("polyline", {
      class: "course",
      points: trip.track.map(([latitude, longitude]) => `${x(longitude)},${y(latitude)}`).join(" "),
    }),
    trip.hauls
      .filter((haul) => haul.start_latitude !== null)
      .map(({ haul, start_latitude: latitude, start_longitude: longitude }) =>
        make(
          "svg:a",
          { href: addressOf("review", { show: "catch", haul }), tabindex: -1 },
          make("circle", { class: "caught", r: 10, cx: x(longitude), cy: y(latitude) }),
          make("text", { class: "on-dot", x: x(longitude), y: y(latitude) + 4 }, haul),
        ),
      ),
  );
}
