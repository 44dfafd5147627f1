// Every answer, newest first. Any can be withdrawn.
import { allAnswers, saidMeanwhile, told } from "./answers.js";
import { fishNamed } from "./catch.js";
import { button, faint, fill, make, section, table } from "./dom.js";
import { openFish } from "./fish.js";
import { withdrawButton } from "./keeping.js";
import { asDate } from "./words.js";

const AT_A_TIME = 200;

function meanwhile(each) {
  return saidMeanwhile(each).map((other) =>
    make("div", { class: "bad" }, `Meanwhile ${other.reviewer} said: ${told(other)}`),
  );
}

function row(each) {
  const id = each.id ?? each.target?.id;
  const options = { name: `fish ${each.correction || each.number}` };
  return [
    each.number ?? "Not logged yet",
    asDate(each.reviewed_utc),
    each.reviewer,
    id && (fishNamed(id) ? button(id, () => openFish([id]), options) : id),
    [make(each.stands ? "span" : "s", {}, told(each)), !each.number && meanwhile(each)],
    withdrawButton(each) || (!each.stands && "Withdrawn"),
  ];
}

export function historyView(main) {
  let most = AT_A_TIME;
  const more = () => {
    most += AT_A_TIME;
    draw();
  };
  const draw = () => {
    const all = allAnswers().reverse();
    const rows = table("history", ["Revision", "UTC", "Reviewer", "Fish", "Answer", ""], all.slice(0, most).map(row));
    fill(
      main,
      section(
        "History",
        all.length ? rows : faint("Nobody has answered anything yet."),
        all.length > most && button("Older answers", more),
      ),
    );
  };
  draw();
  return { draw };
}
