// A daemon that has died leaves its last page behind, so the page itself must notice that it no longer changes.
const STALE_MS = 5000;
const REFRESH_MS = 2000;
const isAFile = location.protocol === "file:";
const shown = () => document.querySelector("main");

// A server says how old its news is. A file has only the daemon's clock, which may not be this browser's,
// so that is gone by only until the file is seen to change.
function timeOfTheNews() {
  const { stamp, age, written } = shown().dataset;
  if (!isAFile) return Date.now() - 1000 * age;
  const before = JSON.parse(sessionStorage.getItem(location.pathname));
  if (before?.stamp === stamp) return before.heardMs;
  const isFromTheFuture = 1000 * written > Date.now() + STALE_MS;
  const byItsClockMs = isFromTheFuture ? 0 : 1000 * written;
  return before && Date.now() - before.seenMs < 2 * STALE_MS ? Date.now() : byItsClockMs;
}

let heardMs = timeOfTheNews();

function judge() {
  document.body.classList.toggle("stale", Date.now() - heardMs > STALE_MS);
}

async function refresh() {
  if (isAFile) {
    const seen = { stamp: shown().dataset.stamp, heardMs, seenMs: Date.now() };
    sessionStorage.setItem(location.pathname, JSON.stringify(seen));
    return location.reload();
  }
  // Reloading from a server that is down would leave the browser's error page up for good.
  const answer = fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
  const text = await answer.then((response) => response.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
  if (fresh && fresh.dataset.stamp !== shown().dataset.stamp) {
    shown().replaceWith(fresh);
    heardMs = timeOfTheNews();
  }
  judge();
}

judge();
setInterval(judge, 500);
setInterval(refresh, REFRESH_MS);
