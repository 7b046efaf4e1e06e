// The table of runs. Only one page of it is ever in the document.

import { counted, fill, make, number } from "../dom.js";
import { badge } from "../verdicts.js";
import { localTime } from "./charts.js";

/** @import { Report, Violation } from "./data.js" */

const RUNS_A_PAGE = 15;

/**
 * @param {HTMLElement} home
 * @param {Report} report
 * @param {number[]} chosen The runs to list.
 * @param {number[]} assertions Those whose verdicts are shown.
 */
export function listRuns(home, report, chosen, assertions, start = 0) {
  const page = chosen.slice(start, start + RUNS_A_PAGE);
  /** @type {(text: string, to: number) => HTMLElement} */
  const turn = (text, to) => {
    const onclick = () => listRuns(home, report, chosen, assertions, to);
    return make("button", { disabled: to < 0 || to >= chosen.length, onclick }, text);
  };
  const head = make("tr", {}, ["Started", "Run", "Label", "Verdicts"].map((title) => make("th", {}, title)));
  const range = page.length ? `${number(start + 1)} to ${number(start + page.length)} of ` : "";
  fill(
    home,
    make("table", {}, make("thead", {}, head), make("tbody", {}, page.map((run) => runRow(report, run, assertions)))),
    make(
      "div",
      "row",
      turn("Previous", start - RUNS_A_PAGE),
      turn("Next", start + RUNS_A_PAGE),
      make("span", { className: "quiet", role: "status" }, range + counted(chosen.length, "run")),
      make("span", "quiet", "· ", make("code", {}, "retrocheck show RUN"), " explains one."),
    ),
  );
}

/**
 * @param {Report} report
 * @param {number} run
 * @param {number[]} assertions
 */
function runRow({ runs, answers, assertions: all }, run, assertions) {
  const own = answers[runs.answers[run]];
  const notable = assertions.filter((each) => !["holds", "unreached"].includes(own[each].verdict));
  const lines = notable.map((each) => {
    const { verdict, reason } = own[each];
    const violation = all[each].listed.find((listed) => listed.run === run);
    const why = [reason && make("span", "quiet", prose(reason)), violation && evidence(violation)];
    return make("div", {}, badge(verdict), ` ${all[each].name} `, why);
  });
  const isReached = assertions.some((each) => own[each].verdict === "holds");
  return make(
    "tr",
    {},
    make("td", "tight", localTime(runs.started[run])),
    make("td", "tight", make("code", {}, runs.ids[run])),
    make("td", "label", runs.labels[run], runs.cut_short.includes(run) && make("span", "quiet", " (cut short)")),
    make("td", {}, lines.length ? lines : badge(isReached ? "holds" : "unreached")),
  );
}

/** @param {Violation} violation */
function evidence({ values, visits }) {
  if (visits.length === 0) return make("code", "quiet", values.join(", "));
  const lines = visits.map(({ visit, certain, shown, values }) => {
    return `visit ${number(visit)}${certain ? "" : " may fail"}: ${[...shown, ...values].join(", ")}`;
  });
  if (lines.length === 1) return make("code", "quiet", lines[0]);
  const list = make("code", "visits", lines.join("\n"));
  return make("details", {}, make("summary", {}, counted(visits.length, "visit")), list);
}

/**
 * A message, which has code between backticks unless they do not pair up.
 * @param {string} text
 */
export function prose(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? make("code", {}, part) : part)) : [text];
}
