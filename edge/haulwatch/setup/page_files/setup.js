// Each camera has `areas`: the deck, and then its private areas. An area is a list of [x, y] in fractions.
const $ = (id) => document.getElementById(id);
const ASK_INTERVAL_MS = 1500;
// A corner this near to the picture's edge is put on it.
const SNAP = 0.012,
  STEP = 0.004;
// What is chosen while the marks for lengths are being placed.
const MARKS = -1;
const OUTCOMES = {
  aboard: "came aboard",
  dropped: "dropped off",
  discarded: "thrown back",
  unknown: "with no outcome",
  uncounted: "would not be counted",
};

const start = await (await fetch("cameras")).json();
const cameras = start.cameras.map(({ name, deck, privacy, calibration }) => ({
  name,
  areas: [deck ?? [], ...privacy],
  marks: [],
  spacings: { first_cm: "", second_cm: "" },
  method: calibration?.method,
  before: [],
}));
let shown = 0,
  chosen = 0,
  paths = [],
  frame = null,
  asked = 0,
  isEdited = false,
  isOver = false;
const camera = () => cameras[shown];
const kindOf = (number) => (number === MARKS ? "ruler" : number ? "private" : "deck");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, kind, points) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.setAttribute("class", kind);
  made.setAttribute("points", points.join(" "));
  return made;
}

function placed(mark, [x, y]) {
  Object.assign(mark.style, { left: `${100 * x}%`, top: `${100 * y}%` });
  return mark;
}

function tell(text, isGood = false) {
  Object.assign($("notice"), { textContent: text, hidden: !text, className: isGood ? "good" : "" });
}

async function post(address, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(address, request).catch(() => {
    throw new Error("The command is not running, so nothing can be saved. Run `haulwatch setup` again.");
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer;
}

const finished = ({ areas: [deck, ...others] }) => ({
  deck: deck.length > 2 ? deck : null,
  privacy: others.filter((each) => each.length > 2),
});

async function ask() {
  const turn = ++asked;
  let remarks;
  try {
    const opinion = await (await post(`cameras/${shown}/opinion`, finished(camera()))).json();
    if (turn !== asked) return;
    if (opinion.frame !== frame) $("picture").src = `cameras/${shown}/picture?${opinion.frame}`;
    frame = opinion.frame;
    const none =
      frame === null || opinion.paths.length ? "" : opinion.is_done ? ", with none in it" : ". None has passed yet";
    $("state").textContent = opinion.state + none;
    paths = opinion.paths.map(({ points, outcome }) => ({ points, kind: outcome ?? "uncounted" }));
    remarks = [...opinion.faults.map((text) => [text, "fault"]), ...opinion.warnings.map((text) => [text, ""])];
  } catch (error) {
    remarks = [[error.message, "fault"]];
  }
  if (turn !== asked || isOver) return;
  if ($("remarks").textContent !== remarks.map(([text]) => text).join("")) {
    $("remarks").replaceChildren(...remarks.map(([text, className]) => element("li", { className }, text)));
  }
  drawShapes();
}

function drawShapes() {
  $("shapes").replaceChildren(
    ...camera().areas.map((area, number) => shape("polygon", kindOf(number), area)),
    ...(camera().marks.length ? [shape("polygon", "ruler", camera().marks)] : []),
    ...paths.map(({ points, kind }) => shape("polyline", kind, points)),
  );
  for (const end of $("marks").querySelectorAll("i")) end.remove();
  $("marks").prepend(...paths.map(({ points, kind }) => placed(element("i", { className: kind }), points.at(-1))));
  const counts = Object.keys(OUTCOMES).map((kind) => [kind, paths.filter((path) => path.kind === kind).length]);
  $("tally").replaceChildren(
    ...counts
      .filter(([, count]) => count)
      .map(([kind, count]) => element("li", { className: kind }, `● ${count} ${OUTCOMES[kind]}`)),
  );
}

function draw() {
  const { areas, marks, spacings, method, before } = camera();
  const choice = (text, isChosen, onclick) => element("button", { ariaPressed: String(isChosen), onclick }, text);
  $("cameras").replaceChildren(
    ...cameras.map((each, number) => choice(each.name, number === shown, () => show(number))),
  );
  $("areas").replaceChildren(
    ...areas.map((area, number) => {
      const name = number ? `Private area ${number}` : "Deck";
      const remove = () => edit(() => (number ? areas.splice(number, 1) : area.splice(0)));
      return element(
        "div",
        {},
        choice(`${name}: ${area.length} corners`, number === chosen, () => {
          chosen = number;
          draw();
        }),
        element("button", { onclick: remove, ariaLabel: `Remove ${name}` }, "Remove"),
      );
    }),
  );
  $("ruler").replaceChildren(
    choice(
      `${method ? `Replace the calibration by ${method}` : "Marks on the hull"}: ${marks.length} of 4`,
      chosen === MARKS,
      () => {
        chosen = MARKS;
        draw();
      },
    ),
  );
  $("spacings").hidden = chosen !== MARKS && !marks.length;
  for (const name of Object.keys(spacings)) {
    Object.assign($(name), {
      value: spacings[name],
      oninput: () => Object.assign(spacings, { [name]: $(name).value }),
    });
  }
  $("hint").textContent = {
    deck: "Click around the deck: all that is inboard of the rail, and none of the sea or the hull's side.",
    private: "Click around what must stay private. It is black in every stored picture.",
    ruler:
      "Click four marks in order around a rectangle on the hull, where the fish come up. A chessboard is more exact.",
  }[kindOf(chosen)];
  $("undo").disabled = !before.length;
  const handles = (area, number) => area.map((_, place) => handle(area, number, place));
  $("marks").replaceChildren(...areas.flatMap(handles), ...handles(marks, MARKS));
  drawShapes();
}

function remember() {
  camera().before.push(structuredClone({ areas: camera().areas, marks: camera().marks }));
  isEdited = true;
  tell("");
}

function edit(change, isUndo = false) {
  if (!isUndo) remember();
  change();
  chosen = Math.min(chosen, camera().areas.length - 1);
  draw();
  ask();
}

const within = (value, snap) => (value < snap ? 0 : value > 1 - snap ? 1 : Math.round(1000 * value) / 1000);

function pointOf(event) {
  const { left, top, width, height } = $("view").getBoundingClientRect();
  return [within((event.clientX - left) / width, SNAP), within((event.clientY - top) / height, SNAP)];
}

function handle(area, number, place) {
  const mark = placed(element("button", { className: kindOf(number), ariaLabel: `Corner ${place + 1}` }), area[place]);
  if (number === MARKS) mark.dataset.number = place + 1;
  let hasMoved = false;
  const move = (point) => {
    if (!hasMoved) remember();
    hasMoved = true;
    $("undo").disabled = false;
    area[place] = point;
    placed(mark, point);
    drawShapes();
  };
  const remove = () => edit(() => area.splice(place, 1));
  mark.onpointerdown = (event) => mark.setPointerCapture(event.pointerId);
  mark.onpointermove = (event) => mark.hasPointerCapture(event.pointerId) && move(pointOf(event));
  mark.onpointerup = mark.onkeyup = () => {
    hasMoved = false;
    ask();
  };
  mark.onclick = (event) => event.stopPropagation();
  mark.ondblclick = remove;
  mark.onkeydown = (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (event.key === "Delete" || event.key === "Backspace") remove();
    if (!way) return;
    event.preventDefault();
    move(area[place].map((value, axis) => within(value + STEP * way[axis], 0)));
  };
  return mark;
}

// A new corner goes into the edge that it lies on, and else after the last.
function placeFor(area, point) {
  const apart = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
  const detours = area.slice(1).map((end, n) => apart(area[n], point) + apart(point, end) - apart(area[n], end));
  const least = Math.min(...detours);
  return area.length > 2 && least < 0.002 ? detours.indexOf(least) + 1 : area.length;
}

function show(number) {
  [shown, chosen, paths, frame] = [number, 0, [], null];
  $("picture").removeAttribute("src");
  draw();
  ask();
}

$("board").onclick = (event) => {
  const area = camera().areas[chosen],
    point = pointOf(event);
  if (frame === null) return;
  if (chosen !== MARKS) edit(() => area.splice(placeFor(area, point), 0, point));
  else if (camera().marks.length < 4) edit(() => camera().marks.push(point));
};
$("picture").onload = ({ target }) =>
  $("view").style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
$("add").onclick = () =>
  edit(() => {
    chosen = camera().areas.push([]) - 1;
  });
$("undo").onclick = () =>
  edit(() => {
    Object.assign(camera(), camera().before.pop());
  }, true);
$("save").onclick = async () => {
  const unfinished = cameras.find(({ areas }) => areas.some(({ length }) => length === 1 || length === 2));
  if (unfinished) return tell(`${unfinished.name}: an area needs three corners or more. Finish it, or remove it.`);
  try {
    const marksOf = ({ marks, spacings }) => (marks.length ? { marks: { points: marks, ...spacings } } : {});
    await post(
      "save",
      cameras.map((each) => ({ ...finished(each), ...marksOf(each) })),
    );
  } catch (error) {
    return tell(error.message);
  }
  isOver = document.querySelector("main").inert = $("cameras").inert = $("save").disabled = true;
  tell("Saved. The command has ended, and you can close this page.", true);
};
addEventListener("beforeunload", (event) => isEdited && !isOver && event.preventDefault());

if (!start.knows_fish) $("paths-title").textContent = "Paths of whatever moves, as there is no model";
show(0);
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, ASK_INTERVAL_MS));
  if (isOver) break;
  await ask();
}
