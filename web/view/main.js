// Draws the part of a run that the address names.

import { byId, counted, fill, make } from "../dom.js";
import { currentAddress, fragment } from "./address.js";
import { ask, complain, recall } from "./ask.js";
import { openEditor } from "./editor.js";
import { drawPicker } from "./picker.js";
import { toggleReview } from "./review.js";
import { drawCalls, drawFunctions, drawVerdicts } from "./sidebar.js";
import { drawSource } from "./source.js";
import { drawStepper, drawVariables } from "./stepper.js";

/** @import { Address, Answers, Passage, RunVerdict } from "./data.js" */

/** @type {{address: Address, passage: Passage} | undefined} */
let shown;
let latestDrawing = 0;

/** @param {Address} address */
async function passageAt(address) {
  const { run, ...focus } = address;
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

/** @param {Answers["overview"]} answer */
function drawRun({ run, complete, overview }) {
  const facts = [run.started, `run ${run.id}`, counted(overview.statements, "statement"), !complete && "cut short"];
  fill(byId("run"), make("b", {}, run.label), run.label && " · ", facts.filter(Boolean).join(" · "));
  fill(byId("functions"), drawFunctions(overview));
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
  const scene = { address, overview, passage, step: currentStep(passage, address) };
  const notes = [
    ...overview.stops.map((stop) => `The run is not shown to its end: ${stop}`),
    ...(passage.is_partial ? ["This call is too long to show all its steps at once. Step on to see more."] : []),
  ];
  /** @param {RunVerdict[]} verdicts */
  const showSource = (verdicts) => {
    fill(byId("source"), drawSource(scene, listing, verdicts, openEditor), notes.map((note) => make("p", "quiet", note)));
  };
  if (shown?.address.run !== run) fill(byId("verdicts"), make("p", "quiet", "Checking…"));
  shown = scene;
  drawRun(answer);
  fill(byId("calls"), drawCalls(scene));
  fill(byId("stepper"), drawStepper(scene));
  fill(byId("variables"), drawVariables(scene));
  showSource([]);
  document.querySelector("#source .current")?.scrollIntoView({ block: isNewCall ? "center" : "nearest" });
  byId("source").scrollLeft = 0;

  // These may take a solver's time, so the run does not wait for them.
  const verdicts = await recall("verdicts", { run });
  if (drawing !== latestDrawing) return;
  fill(byId("verdicts"), drawVerdicts(verdicts));
  showSource(verdicts);
}

const redraw = () => draw().catch(complain);

fill(byId("picker"), drawPicker());
byId("start-review").onclick = toggleReview;
addEventListener("hashchange", redraw);
addEventListener("sourcechange", redraw);
redraw();
