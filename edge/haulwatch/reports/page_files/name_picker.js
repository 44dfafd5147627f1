// Finding any name of the trip's lists, by a part of it or by its code.
import { button, faint, fill, make } from "./dom.js";
import { trip } from "./trip.js";

const MOST_FOUND = 200;

/** `name` is called with the label that is chosen. Enter chooses only where one is plainly meant. */
export function namePicker(name, hint = "Any other name") {
  const list = make("div", { class: "names" });
  const field = make("input", {
    type: "search",
    placeholder: `${hint} ( / )`,
    "aria-label": hint,
    "aria-keyshortcuts": "/",
  });
  field.oninput = () => {
    const typed = field.value.trim().toLowerCase();
    const has = (text) => String(text).toLowerCase().includes(typed);
    const isExact = (each) =>
      [each.label, ...Object.values(each.codes)].some((text) => String(text).toLowerCase() === typed);
    const like = trip.names.filter((each) => [each.label, ...Object.values(each.codes)].some(has));
    like.sort((a, b) => isExact(b) - isExact(a));
    const isSettled = typed && (like.length === 1 || (like.length && isExact(like[0])));
    const buttons = like.slice(0, typed ? MOST_FOUND : undefined).map((each, n) =>
      button(each.label, () => name(each.label), {
        verdict: true,
        class: each.level,
        "aria-current": isSettled && !n ? true : null,
      }),
    );
    fill(list, buttons, !like.length && faint("No such name. --taxonomy can give more."));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const settled = list.querySelector("[aria-current]");
    if (settled) settled.click();
    else list.querySelector("button")?.focus();
  };
  field.oninput();
  return [make("form", { onsubmit }, field), list];
}
