// Making elements. Whatever a user or a trip supplies is only ever set as text.
const SHAPES = ["svg", "g", "rect", "line", "circle", "polyline", "text", "title", "svg:a"];
// A verdict that comes sooner than this after something new is shown was meant for what was there before.
const GLANCE_MS = 300;
const NOTICE_MS = 8000;
let hiding;

export const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(3).filter((child) => child || child === 0);

export function make(tag, attributes = {}, ...children) {
  const node = SHAPES.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  for (const child of present(children)) node.append(child);
  return node;
}

export function controlNamed(name, container) {
  return [...container.querySelectorAll("[data-name]")].find((each) => each.dataset.name === name);
}

/** Replaces its children. The focus stays on the control of the same name, or else on the container. */
export function fill(container, ...children) {
  const focused = container.contains(document.activeElement) ? document.activeElement : null;
  container.replaceChildren();
  for (const child of present(children)) container.append(child);
  if (!focused) return;
  const twin = controlNamed(focused.dataset.name, container);
  if (!twin && !focused.isConnected) container.tabIndex = -1;
  (focused.isConnected ? focused : (twin ?? container)).focus({ preventScroll: true });
}

/** `key` presses it too. A `verdict` changes the log, so it takes no double click and no key that is held down. */
export function button(label, action, { key, verdict, name, ...attributes } = {}) {
  const onclick = (event) => {
    if (event.currentTarget.getAttribute("aria-disabled") !== "true" && !(verdict && event.detail > 1)) action(event);
  };
  const data = { "data-name": name ?? key ?? label, "data-verdict": verdict ? "" : null, "aria-keyshortcuts": key };
  const hint = key && make("kbd", { "aria-hidden": true }, { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key);
  return make("button", { type: "button", onclick, ...data, ...attributes }, hint, label);
}

export const link = (text, href) => make("a", { href, "data-name": href }, text);
export const labelled = (text, control) => make("label", {}, make("span", {}, text), control);
export const faint = (...text) => make("p", { class: "faint" }, text);
export const section = (title, ...children) => make("section", {}, make("h2", {}, title), children);

/** Each choice is a value, or a value and its text. */
export function choice(choices, value, onchange = () => {}) {
  const options = choices.map((each) => (Array.isArray(each) ? each : [each, each]));
  const list = make(
    "select",
    {},
    options.map(([own, text]) => make("option", { value: own }, text)),
  );
  list.value = value ?? "";
  // After a choice with the mouse, the keys go back to the page.
  let isByMouse = false;
  for (const name of ["onmousedown", "onkeydown"]) {
    list[name] = () => {
      isByMouse = name === "onmousedown";
    };
  }
  list.onchange = () => {
    if (isByMouse) list.blur();
    onchange(list.value);
  };
  return list;
}

/** A heading that begins with # is over numbers. On a phone, each cell shows its own heading. */
export function table(id, headings, rows) {
  const about = headings.map((text) => ({
    class: text[0] === "#" ? "number" : null,
    "data-of": text.replace("#", ""),
  }));
  return make(
    "table",
    { id },
    make(
      "thead",
      {},
      make(
        "tr",
        {},
        about.map((each) => make("th", each, each["data-of"])),
      ),
    ),
    make(
      "tbody",
      {},
      rows.map((row) =>
        make(
          "tr",
          {},
          row.map((cell, n) => make("td", about[n], cell)),
        ),
      ),
    ),
  );
}

/** It shows over any dialog, and goes after a while unless it has something to copy. */
export function notify(...message) {
  const notice = byId("notice");
  clearTimeout(hiding);
  fill(notice, message);
  notice.togglePopover(false);
  notice.togglePopover(message.length > 0);
  if (!notice.children.length) hiding = setTimeout(() => notice.togglePopover(false), NOTICE_MS);
}

/** Resolves once the container's pictures have loaded or failed, and there has been time for a glance. */
export function glance(container) {
  const loads = [...container.querySelectorAll("img")].map((each) => each.decode().catch(() => {}));
  return Promise.all([...loads, new Promise((done) => setTimeout(done, GLANCE_MS))]);
}
