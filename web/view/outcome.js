// What all runs say of the assertion that was checked last.

import { fill, make, withCode } from "../dom.js";
import { badge, bar } from "../verdicts.js";
import { currentAddress, link } from "./address.js";
import { complain } from "./ask.js";
import { changes, currentStamps } from "./changes.js";
import { runLink } from "./picker.js";

/** @import { Child } from "../dom.js" */
/** @import { Place, Trial } from "./data.js" */

export const outcome = make("div", { role: "status" });

/** @type {(() => void) | undefined} */
let redraw;
addEventListener("hashchange", () => redraw?.());
for (const name of ["sources", "store"]) changes.addEventListener(name, () => redraw?.());

/** @param {(Child | Child[])[]} children */
export function showOutcome(...children) {
  [redraw, outcome.className] = [undefined, ""];
  fill(outcome, ...children);
}

/** @param {unknown} problem */
export function showProblem(problem) {
  showOutcome();
  outcome.className = "error";
  complain(problem, outcome);
}

/**
 * @param {Trial} trial
 * @param {{kind: string, text?: string, place?: Place}} step
 * @param {string} run The one that was on the page when it was checked.
 */
export function showTrial(trial, { kind, text, place }, run) {
  const { name, counts, violations } = trial;
  const title = { try: "Nothing is written yet.", assert: `${name} is written as a draft. With no condition:` }[kind];
  const runs = violations.map(([run, values]) => make("li", {}, runLink(run), " ", make("code", "quiet", values.join(", "))));
  const [head, then] = [make("div", "row"), currentStamps()];
  showOutcome(head, bar(counts), make("ul", {}, kind !== "assert" && runs));
  const tried = kind === "try" && place && make("span", {}, make("code", {}, text), ` before ${place.file}:${place.line}.`);
  redraw = () => {
    const now = currentStamps();
    const change = now.sources !== then.sources ? "sources have" : now.store !== then.store && "store has";
    const caveat = change && make("span", "badge possible", `the ${change} changed since`);
    fill(head, tried, title ?? `${name} is written.`, verdictOfRun(trial, run), caveat);
  };
  redraw();
}

/** @type {(trial: Trial, run: string) => Child[]} */
function verdictOfRun({ verdict, reason, violations }, run) {
  const [shown, here] = [currentAddress().run, make("span", "quiet", "In this run")];
  const why = reason && make("span", {}, withCode(reason));
  if (shown === run) return [here, badge(verdict), why];
  if (violations.some(([{ id }]) => id === shown)) return [here, badge("violated")];
  return [make("span", "quiet", "In ", link({ run }, "the run that was open")), badge(verdict), why];
}
