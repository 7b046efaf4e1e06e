// Draws the report from the results in the page.

import { byId, counted, fill, make, number } from "../dom.js";
import { WORST_FIRST, bar } from "../verdicts.js";
import { byBuild, localTime, tally, timeline } from "./charts.js";
import { listRuns, prose } from "./runs.js";

/** @import { Report } from "./data.js" */
/** @import { Verdict } from "../verdicts.js" */

/** @type {Report} */
const report = JSON.parse(byId("results").textContent ?? "");
const everyAssertion = [...report.assertions.keys()];
const tallies = everyAssertion.map((assertion) => tally(worstOfEachRun([assertion])));
const ANY = "";

const filters = {
  text: make("input", { type: "search", placeholder: "Label or run id", ariaLabel: "Label or run id" }),
  assertion: menu("All assertions", report.assertions.map(({ name }) => name)),
  verdict: menu("Any verdict", WORST_FIRST),
  build: menu("All builds", report.builds.map(({ id }) => id)),
};
/** Whether the page chose the verdict, and not the reader. Then a search clears it. */
let isVerdictPreset = false;

/**
 * @param {string} any
 * @param {string[]} names
 */
function menu(any, names) {
  const options = names.map((name, index) => make("option", { value: String(index) }, name));
  return make("select", { ariaLabel: any }, make("option", { value: ANY }, any), options);
}

/**
 * @param {number[]} assertions
 * @returns {Verdict[]}
 */
function worstOfEachRun(assertions) {
  const worst = report.answers.map((answers) => {
    return WORST_FIRST.find((verdict) => assertions.some((each) => answers[each].verdict === verdict)) ?? "unreached";
  });
  return report.runs.answers.map((row) => worst[row]);
}

/** @type {(assertion: string, build: string, verdict: Verdict) => void} */
function jumpToRuns(assertion, build, verdict) {
  [filters.text.value, filters.assertion.value, filters.build.value] = ["", assertion, build];
  filters.verdict.value = String(WORST_FIRST.indexOf(verdict));
  isVerdictPreset = false;
  drawChosen();
  byId("filters").scrollIntoView();
}

/** @param {Event} event */
function changeFilters({ target }) {
  if (target === filters.text && isVerdictPreset) filters.verdict.value = ANY;
  if (target === filters.text || target === filters.verdict) isVerdictPreset = false;
  drawChosen();
}

/**
 * The runs whose id starts with the text or whose label has it. Those with just that label come first.
 * @param {string} text In lower case.
 */
function search(text) {
  const { ids, labels } = report.runs;
  const found = [...ids.keys()].filter((run) => ids[run].startsWith(text) || labels[run].toLowerCase().includes(text));
  /** @param {number} run */
  const isExact = (run) => labels[run].toLowerCase() === text;
  return text ? [...found.filter(isExact), ...found.filter((run) => !isExact(run))] : found;
}

/**
 * Says why a search does not list all that the reader may expect.
 * @param {number} found
 * @param {number} listed
 */
function searchHint(found, listed) {
  if (found === 0) return "No run has that in its label, or at the start of its id.";
  const onclick = () => {
    filters.verdict.value = filters.build.value = ANY;
    drawChosen();
    filters.text.focus();
  };
  const hidden = `The other filters hide ${counted(found - listed, "matching run")}. `;
  return found > listed && [hidden, make("button", { onclick }, "Show all matches")];
}

function drawChosen() {
  const { builds } = report.runs;
  const [assertion, verdict, build] = [filters.assertion.value, filters.verdict.value, filters.build.value];
  const assertions = assertion === ANY ? everyAssertion : [Number(assertion)];
  const [verdicts, text] = [worstOfEachRun(assertions), filters.text.value.trim().toLowerCase()];
  const found = search(text);
  const chosen = found.filter(
    (run) =>
      (verdict === ANY || verdicts[run] === WORST_FIRST[Number(verdict)]) &&
      (build === ANY || builds[run] === Number(build)),
  );
  fill(byId("hint"), text !== "" && searchHint(found.length, chosen.length));
  const scope = assertion !== ANY && make("p", "quiet", `For ${report.assertions[Number(assertion)].name} alone.`);
  fill(byId("timeline"), timeline(report, verdicts), scope);
  fill(byId("builds"), byBuild(report, verdicts, (build, verdict) => jumpToRuns(assertion, String(build), verdict)));
  listRuns(byId("runs"), report, chosen, assertions);
}

function drawSummary() {
  const { started } = report.runs;
  const counts = Object.fromEntries(tally(worstOfEachRun(everyAssertion)));
  const [runs, open] = [counted(started.length, "run"), counts.possible + counts.unknown];
  const title = counts.violated
    ? `${number(counts.violated)} of ${runs} violated an assertion`
    : `No violation was found in ${runs}`;
  const facts = [
    open > 0 && `${counted(open, counts.violated ? "more run" : "run")} not settled`,
    counted(report.assertions.length, "assertion"),
    counted(report.builds.length, "build"),
    started.length > 0 && `${localTime(started[0])} to ${localTime(started[started.length - 1])}`,
  ];
  const brand = make("p", "brand", `retrocheck ${report.version}`);
  fill(byId("summary"), brand, make("h1", {}, title, report.missing && `, and ${report.missing}`), make("p", "quiet", facts.filter(Boolean).join(" · ")));
  byId("omissions").hidden = report.omissions.length === 0;
  fill(byId("omissions"), make("h2", {}, "Not every run is here"), report.omissions.map((line) => make("p", "sentence", prose(line))));
  byId("errors").hidden = report.errors.length === 0;
  const errors = report.errors.map((error) => make("p", "error", error));
  fill(byId("errors"), make("h2", {}, "Some runs may be left out or unknown"), errors);
  byId("warnings").hidden = report.warnings.length === 0;
  fill(byId("warnings"), make("h2", {}, "Warnings"), report.warnings.map((warning) => make("p", {}, prose(warning))));
  isVerdictPreset = counts.violated > 0;
  if (isVerdictPreset) filters.verdict.value = String(WORST_FIRST.indexOf("violated"));
}

/** @param {number} index */
function assertionCard(index) {
  const { name, tags, file, line, text, traits } = report.assertions[index];
  const shared = traits.map(({ what, code, violating, holding, is_sampled }) => {
    const [some, others] = [violating, holding].map((counts) => counts.map(number).join(" of "));
    const shares = `In ${some} violating runs and ${others} that hold${is_sampled ? " (a sample)" : ""}, ${what}`;
    return make("li", {}, shares, code ? [": ", make("code", {}, code)] : ".");
  });
  const heading = make("div", "row", make("h3", {}, name), make("span", "quiet", [`${file}:${line}`, ...tags].join(" · ")));
  return make(
    "article",
    "assertion",
    make("div", {}, heading, make("code", {}, text)),
    bar(tallies[index], (verdict) => jumpToRuns(String(index), ANY, verdict)),
    make("ul", {}, shared),
  );
}

/** @type {(rows: string[][], none: string) => HTMLElement} */
function namedPlaces(rows, none) {
  const cells = rows.map(([name, ...rest]) => [make("td", {}, make("code", {}, name)), ...rest.map((it) => make("td", "quiet", it))]);
  return rows.length ? make("table", {}, cells.map((row) => make("tr", {}, row))) : make("p", "quiet", none);
}

function drawGaps() {
  const runs = report.runs.ids.length;
  const unreached = report.assertions.filter((_, index) => runs > 0 && Object.fromEntries(tallies[index]).unreached === runs);
  const places = unreached.map(({ name, file, line }) => [name, `${file}:${line}`]);
  fill(byId("unreached"), namedPlaces(places, runs > 0 ? "None." : "There is no run."));
  const uncovered = report.functions.filter(({ covered }) => !covered).sort((a, b) => b.runs - a.runs);
  const rows = uncovered.map(({ name, file, line, runs }) => [`${name}()`, `${file}:${line}`, counted(runs, "run")]);
  const sample = report.surveyed < runs && make("p", "quiet", `From ${number(report.surveyed)} of the runs.`);
  fill(byId("uncovered"), sample, namedPlaces(rows, "None."));
}

/** @param {number} index */
const rank = (index) => tallies[index].findIndex(([, count]) => count > 0);

drawSummary();
fill(byId("assertions"), [...everyAssertion].sort((a, b) => rank(a) - rank(b)).map(assertionCard));
fill(byId("filters"), Object.values(filters));
byId("filters").oninput = changeFilters;
drawChosen();
drawGaps();
