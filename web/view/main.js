// Draws the part of a run that the address names.

import { byId, counted, fill, fillKeepingFocus, make } from "../dom.js";
import { currentAddress, fragment } from "./address.js";
import { ask, complain, forget, recall } from "./ask.js";
import { changes, look, notify } from "./changes.js";
import { closeEditor, openEditor, showTarget } from "./editor.js";
import { drawPicker } from "./picker.js";
import { toggleReview } from "./review.js";
import { drawCalls, drawFunctions, drawVerdicts } from "./sidebar.js";
import { drawSource } from "./source.js";
import { drawStepper, drawVariables } from "./stepper.js";

/** @import { Address, Answers, Passage, RunVerdict } from "./data.js" */

/** @type {{address: Address, passage: Passage} | undefined} */
let shown;
let latestDrawing = 0;
/** @type {Set<string>} The runs that were under way when they were drawn. */
const openRuns = new Set();
/** The run whose verdicts the sidebar has, while they hold. */
let checkedRun = "";

/** @param {Address} address */
async function passageAt(address) {
  const { run, call, step, rounds, skipped_children } = address;
  const focus = { call, step, rounds, skipped_children };
  const isSameCall = shown?.address.run === run && shown.address.call === focus.call;
  const isSamePage = isSameCall && shown?.address.skipped_children === focus.skipped_children;
  // A step that is at hand needs no replay.
  if (shown && isSamePage && shown.passage.steps.some((step) => step.is_chosen && step.number === focus.step)) {
    return shown.passage;
  }
  return recall("passage", { run, focus });
}

/** @type {(passage: Passage, address: Address) => Passage["steps"][number] | undefined} */
function currentStep({ steps }, { step: wanted, rounds }) {
  const chosen = steps.filter((step) => step.is_chosen);
  if (wanted !== undefined) return chosen.find((step) => step.number >= wanted) ?? chosen.at(-1);
  return chosen.find((step) => step.round?.[0] === rounds?.[0]?.[0]) ?? chosen[0];
}

/** @param {Passage | undefined} passage */
function chosenRounds(passage) {
  return passage?.loops.map(({ id, chosen }) => [id, chosen]).join();
}

/** @param {Answers["overview"]} answer */
function drawRun({ run, complete, is_open, overview }) {
  const ending = is_open ? "not ended when it was read" : !complete && "cut short";
  const facts = [run.started, `run ${run.id}`, counted(overview.statements, "statement"), ending];
  fill(byId("run"), make("b", {}, run.label), run.label && " · ", facts.filter(Boolean).join(" · "));
  fillKeepingFocus(byId("functions"), drawFunctions(overview));
  document.title = `${run.label || run.id} · retrocheck`;
}

async function draw() {
  const [address, drawing] = [currentAddress(), ++latestDrawing];
  const { run } = address;
  fill(byId("problems"));
  if (!run) return location.replace(fragment({ run: (await ask("runs", { text: "" })).runs[0].id }));
  const [answer, passage] = await Promise.all([recall("overview", { run }), passageAt(address)]);
  const { overview } = answer;
  const listing = await recall("source", { run, file: overview.functions[passage.function].file });
  if (drawing !== latestDrawing) return;

  const isNewCall = shown?.address.run !== run || shown.address.call !== address.call;
  const isNewRound = isNewCall || chosenRounds(shown?.passage) !== chosenRounds(passage);
  const hasMoved = isNewCall || JSON.stringify(shown?.address) !== JSON.stringify(address);
  const scene = { address, overview, passage, step: currentStep(passage, address) };
  const notes = [
    ...overview.stops.map((stop) => `The run is not shown to its end: ${stop}`),
    ...(passage.is_partial ? ["This call is too long to show all its steps at once. Step on to see more."] : []),
  ];
  /** @param {RunVerdict[]} verdicts */
  const showSource = (verdicts) => {
    const table = drawSource(scene, listing, verdicts, openEditor);
    fillKeepingFocus(byId("source"), table, notes.map((note) => make("p", "quiet", note)));
    byId("source").inert = false;
    showTarget(listing);
  };
  if (checkedRun !== run) fill(byId("verdicts"), make("p", "quiet", "Checking…"));
  if (answer.is_open) openRuns.add(run);
  shown = scene;
  drawRun(answer);
  fillKeepingFocus(byId("calls"), drawCalls(scene));
  fillKeepingFocus(byId("stepper"), drawStepper(scene, listing.differs));
  fill(byId("variables"), drawVariables(scene));
  showSource([]);
  if (isNewCall) byId("source").scrollLeft = 0;
  if (isNewRound) document.querySelector("#source .current .chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (hasMoved) document.querySelector("#source .current")?.scrollIntoView({ block: isNewCall ? "center" : "nearest" });

  // These may take a solver's time, so the run does not wait for them.
  const verdicts = await recall("verdicts", { run }).catch((problem) => {
    if (drawing === latestDrawing) fill(byId("verdicts"), make("p", "quiet", "Not checked. The error beside the source says why."));
    checkedRun = "";
    throw problem;
  });
  if (drawing !== latestDrawing) return;
  checkedRun = run;
  fillKeepingFocus(byId("verdicts"), drawVerdicts(verdicts));
  showSource(verdicts);
}

/** @param {unknown} problem */
function showFailure(problem) {
  complain(problem);
  // What is left of another run would pass for this one's.
  if (shown?.address.run === currentAddress().run) return;
  for (const id of ["run", "verdicts", "calls", "functions", "stepper", "source", "variables"]) fill(byId(id));
  [shown, checkedRun] = [undefined, ""];
}

const redraw = () => draw().catch(showFailure);

function showNewSources() {
  forget((kind) => kind === "source" || kind === "verdicts");
  checkedRun = "";
  // Its numbers are those of the old text.
  byId("source").inert = true;
  redraw();
}

async function showEndedRuns() {
  for (const run of [...openRuns]) {
    if ((await ask("open", { run })) || !openRuns.delete(run)) continue;
    forget((_, other) => other === run);
    if (run !== currentAddress().run) continue;
    [shown, checkedRun] = [undefined, ""];
    notify("This run has ended. The page shows all of it now.");
    redraw();
  }
}

/** @param {KeyboardEvent} event */
function closeOnEscape({ key, defaultPrevented }) {
  if (key !== "Escape" || defaultPrevented) return;
  if (!byId("editor").hidden) closeEditor();
  else if (!byId("review").hidden) toggleReview();
}

/**
 * The first click of a double one may have put another button or link under the pointer.
 *
 * @param {MouseEvent} event
 */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element) || !event.target.closest("a, button:not(.move)")) return;
  event.preventDefault();
  event.stopPropagation();
}

fill(byId("picker"), drawPicker());
byId("start-review").onclick = toggleReview;
addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("keydown", closeOnEscape);
changes.addEventListener("sources", showNewSources);
changes.addEventListener("server", redraw);
changes.addEventListener("store", () => showEndedRuns().catch(complain));
addEventListener("hashchange", redraw);
look().then(redraw);
