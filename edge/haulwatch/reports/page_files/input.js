// What the keyboard and the mouse may do, beyond what the browser gives them.

// Keys that follow each other faster than this are a word, meant for a field.
const TYPING_MS = 250;
const NO_KEY = { key: "", timeStamp: 0, isInAWord: false };
let lastKey = NO_KEY;
let deferred = null;

/** A key presses the button that shows it, in the topmost dialog or else in the page. Typing is left alone. */
export function pressByKey(event) {
  const { key, target: focused } = event;
  if (event.repeat && "verdict" in focused.dataset && ["Enter", " "].includes(key)) event.preventDefault();
  const isTyping = focused.matches("select:not(.speeds), textarea, input:not([type=checkbox], [type=range])");
  const isSliding = focused.matches("select, [type=range]") && key.startsWith("Arrow");
  if (isTyping || isSliding || event.ctrlKey || event.metaKey || event.altKey) return;
  if (["Escape", "Enter"].includes(key)) lastKey = NO_KEY;
  const isLetter = /^\p{L}$/u.test(key);
  const goesOn = event.timeStamp - lastKey.timeStamp < TYPING_MS && (key !== lastKey.key || lastKey.isInAWord);
  const isInAWord = isLetter && (event.shiftKey || goesOn);
  const scope = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const target = [...scope.querySelectorAll("[aria-keyshortcuts]")].findLast(
    (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === key.toLowerCase() && each.offsetParent,
  );
  if (isLetter && (isInAWord || !target || "verdict" in target.dataset)) {
    lastKey = { key, timeStamp: event.timeStamp, isInAWord };
  }
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) target.focus();
  else if (!((event.repeat || isInAWord) && "verdict" in target.dataset)) target.click();
}

/** A button that is drawn anew while it is held down would lose its click. */
export const unlessPressed = (draw) => () => (deferred ? deferred.add(draw) : draw());

addEventListener("mousedown", (event) => {
  if (!event.button && event.target.closest("button, a")) deferred ??= new Set();
});
for (const release of ["mouseup", "dragend"]) {
  addEventListener(release, () => {
    const draws = deferred ?? [];
    deferred = null;
    for (const draw of draws) setTimeout(draw);
  });
}
