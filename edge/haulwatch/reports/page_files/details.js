// What only a fish's dialog needs. It is most of the trip's data, so it comes after the first screen.
import { byId } from "./dom.js";
import { isServed, trip } from "./trip.js";

let [text, loading, loadedFor] = ["", null, null];

async function read() {
  if (isServed) return (await fetch("details")).text();
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  return byId("more").textContent;
}

/** Resolves once they are there, or have failed to come. They are read again when the whole trip has been. */
export function loadDetails() {
  if (loadedFor !== trip.columns) {
    loadedFor = trip.columns;
    loading = read().then(
      (content) => {
        text = content;
      },
      () => {
        loadedFor = null;
      },
    );
  }
  return loading;
}

export function detailsOf(id) {
  const start = text.indexOf(`\n${id}\t`);
  const [stills, [clip], runnersUp] =
    start < 0 ? [[], [], []] : JSON.parse(text.slice(start + id.length + 2, text.indexOf("\n", start + 1)));
  return { stills, clip, runnersUp };
}
