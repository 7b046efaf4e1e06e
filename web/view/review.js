// A review: is this run right, what is right in it, and why?

import { byId, counted, fill, make, number } from "../dom.js";
import { currentAddress, go, link } from "./address.js";
import { ask, complain } from "./ask.js";
import { changes } from "./changes.js";
import { closeEditor, setPurpose, take } from "./editor.js";

/** @import { Progress } from "./data.js" */

/** @type {string[]} The runs that are not to be offered again. */
const skipped = [];
const [standing, question] = [make("div", "row"), make("div", "row")];
let [offered, latestSearch, latestMeasure] = ["", 0, 0];

/** @type {(text: string, onclick: () => void, className?: string) => HTMLElement} */
const button = (text, onclick, className = "") => make("button", { onclick, className }, text);

changes.addEventListener("sources", () => byId("review").hidden || measure().catch(complain));

export function toggleReview() {
  const home = byId("review");
  home.hidden = !home.hidden;
  byId("start-review").textContent = home.hidden ? "Review runs" : "Stop the review";
  fill(home, standing, question);
  setPurpose();
  closeEditor();
  latestSearch++;
  if (!home.hidden) nextRun();
}

async function measure() {
  const measure = ++latestMeasure;
  const progress = await ask("progress", { skipped });
  if (measure !== latestMeasure) return progress;
  const { runs, covered, violated, findings, advice } = progress;
  const share = `${number(covered)} of ${counted(runs, "run")} covered (${Math.floor((100 * covered) / runs)}%)`;
  const wrong = findings.map(({ run, note }) => link({ run }, `wrong: ${note || run}`));
  const broken = violated > 0 && make("span", "badge violated", `${number(violated)} violated`);
  fill(standing, make("progress", { max: runs, value: covered }), make("b", {}, share), broken, wrong, advice && make("p", "quiet", advice));
  return progress;
}

function nextRun() {
  setPurpose();
  closeEditor();
  fill(question, "Looking for a run that no assertion covers…");
  const search = ++latestSearch;
  const fail = (/** @type {unknown} */ problem) => {
    complain(problem);
    fill(question, "The review cannot go on.", button("Try again", nextRun));
  };
  measure().then((progress) => search === latestSearch && askIfRight(progress), fail);
}

/** What was said of a run may stay `possible`, which does not cover it. */
function leaveRun() {
  skipped.push(offered, currentAddress().run);
  nextRun();
}

/** @param {Progress} progress */
function askIfRight({ next, drafts }) {
  if (!next) return fill(question, "No run is left to review.");
  go({ run: (offered = next.run.id) });
  fill(
    question,
    make("b", {}, "Is this run right?"),
    button("Yes", () => askWhat(drafts), "primary"),
    button("No", askWhatIsWrong),
    button("Skip", leaveRun),
    make("span", "quiet", `The commonest path among those left is taken by ${next.alike.map(number).join(" of ")}.`),
  );
}

function askWhatIsWrong() {
  const actions = [{ label: "Keep the finding", step: { kind: "wrong" }, then: nextRun }];
  setPurpose({ title: "Note", example: "the fee is charged twice", actions });
  fill(question, make("b", {}, "What is wrong?"), "Click the number of the line.", button("Cancel", nextRun));
}

/** @param {string[]} drafts */
function askWhat(drafts) {
  /** @type {import("./editor.js").Action} */
  const write = { label: "Check and write", step: { kind: "assert" }, then: (trial) => trial && askWhy(trial.name) };
  setPurpose({ title: "Assert", example: "total == 30", actions: [write] });
  const resume = drafts.map((name) => button(`Go on with ${name}`, () => askWhy(name)));
  const how = "Click the number of the line before which it is true.";
  fill(question, make("b", {}, "What is right?"), how, resume, button("Cancel", nextRun));
}

/** @param {string} assertion */
function askWhy(assertion, isDraft = true) {
  const then = () => askWhy(assertion, false);
  const actions = [{ label: "Check and write", step: { kind: "because", assertion }, then }];
  setPurpose({ title: "Condition", example: "items == 3 && price == 10", actions });
  fill(
    question,
    make("b", {}, `Why is ${assertion} right?`),
    "Click a line's number to add a condition there.",
    isDraft && button("It always is", () => take({ kind: "always", assertion }, then)),
    button("Next run", leaveRun, isDraft ? "" : "primary"),
  );
}
