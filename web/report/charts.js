// Verdicts over time and by build.

import { counted, make, number, styled } from "../dom.js";
import { WORST_FIRST, bar } from "../verdicts.js";

/** @import { Report } from "./data.js" */
/** @import { Counts, Verdict } from "../verdicts.js" */

const MOST_COLUMNS = 48;
const DAY = 86400;
/** @type {[number, string][]} */
const SPANS = [
  [1, "second"],
  [10, "10 seconds"],
  [60, "minute"],
  [600, "10 minutes"],
  [3600, "hour"],
  [6 * 3600, "6 hours"],
  [DAY, "day"],
  [7 * DAY, "week"],
  [30 * DAY, "30 days"],
  [365 * DAY, "365 days"],
];

/** @param {number} seconds Since 1970. */
export function localTime(seconds) {
  return new Date(seconds * 1000).toLocaleString("sv-SE");
}

/**
 * @param {Verdict[]} verdicts
 * @returns {Counts}
 */
export function tally(verdicts) {
  return WORST_FIRST.map((wanted) => [wanted, verdicts.reduce((sum, verdict) => sum + Number(verdict === wanted), 0)]);
}

/**
 * @param {Report} report
 * @param {Verdict[]} verdicts One for each run.
 */
export function timeline({ runs: { started } }, verdicts) {
  if (started.length === 0) return [make("p", "quiet", "There is no run.")];
  const [first, last] = [started[0], started[started.length - 1]];
  const fitting = SPANS.find(([seconds]) => (last - first) / seconds < MOST_COLUMNS);
  const [span, unit] = fitting ?? [(last - first) / MOST_COLUMNS, "column"];
  const columns = Array.from({ length: Math.floor((last - first) / span) + 1 }, () => ({ runs: 0, violating: 0 }));
  started.forEach((time, run) => {
    const column = columns[Math.floor((time - first) / span)];
    column.runs += 1;
    column.violating += Number(verdicts[run] === "violated");
  });
  const most = Math.max(...columns.map(({ violating }) => violating));
  const drawn = columns.map(({ runs, violating }, index) => {
    const title = `From ${localTime(first + index * span)}: violated in ${number(violating)} of ${counted(runs, "run")}`;
    const mark = violating ? styled(make("span"), { height: `max(3px, ${(100 * violating) / most}%)` }) : make("span", "holds");
    return make("div", { title }, runs > 0 && mark);
  });
  return [
    make("p", "quiet", most ? `Violating runs per ${unit}; the most is ${number(most)}.` : "No run is in violation."),
    make("div", "columns", drawn),
    make("div", "row axis", make("span", {}, localTime(first)), make("span", {}, localTime(last))),
  ];
}

/**
 * @param {Report} report
 * @param {Verdict[]} verdicts One for each run.
 * @param {(build: number, verdict: Verdict) => void} choose
 */
export function byBuild({ builds, runs }, verdicts, choose) {
  const ofBuild = builds.map(() => /** @type {Verdict[]} */ ([]));
  runs.builds.forEach((build, run) => ofBuild[build].push(verdicts[run]));
  const items = builds.map(({ id, commit }, build) => {
    const name = make("div", "row", make("code", {}, id), commit && make("span", "quiet", `commit ${commit}`));
    return make("li", {}, name, bar(tally(ofBuild[build]), (verdict) => choose(build, verdict)));
  });
  return make("ul", {}, items);
}
