// The box in which an assertion, a condition or a note is typed for a line, and what all runs say of it.

import { byId, fill, make } from "../dom.js";
import { badge, bar } from "../verdicts.js";
import { currentAddress } from "./address.js";
import { ask, complain, forgetSources } from "./ask.js";
import { runLink } from "./picker.js";

/** @import { Place, Trial } from "./data.js" */
/** @typedef {{label: string, step: {kind: string, assertion?: string}, then?: (trial: Trial | null) => void}} Action */
/** @typedef {{title: string, example: string, actions: Action[]}} Purpose */

/** @type {Purpose} */
const TRYING = {
  title: "Assert",
  example: "total >= 0",
  actions: [
    { label: "Check on all runs", step: { kind: "try" } },
    { label: "Write into the source", step: { kind: "save" } },
  ],
};

const form = make("form", "row");
const outcome = make("div", { role: "status" });
let purpose = TRYING;

/** What the next click on a line's number is for. */
export function setPurpose(next = TRYING) {
  purpose = next;
  closeBox();
}

function closeBox() {
  form.hidden = true;
  markTarget(0);
  byId("editor").hidden = !outcome.hasChildNodes();
}

export function closeEditor() {
  fill(outcome);
  closeBox();
}

/** @param {number} line */
function markTarget(line) {
  document.querySelector("#source .target")?.classList.remove("target");
  document.querySelector(`#source .number [value="${line}"]`)?.closest("tr")?.classList.add("target");
  document.querySelector("#source .target")?.scrollIntoView({ block: "nearest" });
}

/** @param {Place} place */
export function openEditor(place) {
  const { title, example, actions } = purpose;
  const box = make("input", { placeholder: example, ariaLabel: title, spellcheck: false, required: true });
  const buttons = actions.map(({ label }, index) => make("button", index ? "" : "primary", label));
  form.onsubmit = (event) => {
    event.preventDefault();
    const { step, then } = actions[Math.max(0, buttons.findIndex((button) => button === event.submitter))];
    buttons.forEach((button) => (button.disabled = true));
    take({ ...step, place, text: box.value }, then).finally(() => buttons.forEach((button) => (button.disabled = false)));
  };
  const close = make("button", { type: "button", onclick: closeEditor }, "Close");
  fill(form, make("b", {}, `${title} before line ${place.line}`), box, buttons, close);
  fill(byId("editor"), form, outcome);
  byId("editor").hidden = form.hidden = false;
  markTarget(place.line);
  box.focus();
}

/**
 * @param {Action["step"] & {place?: Place, text?: string}} step
 * @param {Action["then"]} then
 */
export async function take(step, then) {
  fill(byId("editor"), form, outcome);
  byId("editor").hidden = false;
  outcome.className = "quiet";
  fill(outcome, "Checking all runs…");
  try {
    const trial = await ask("step", { run: currentAddress().run, step });
    outcome.className = "";
    fill(outcome, trial && drawTrial(trial, step.kind));
    if (step.kind === "try") return;
    closeBox();
    forgetSources();
    dispatchEvent(new Event("sourcechange"));
    then?.(trial);
  } catch (error) {
    outcome.className = "error";
    complain(error, outcome);
  }
}

/** @type {(trial: Trial, kind: string) => HTMLElement[]} */
function drawTrial({ name, counts, verdict, reason, violations }, kind) {
  const title = { try: "Nothing is written yet.", assert: `${name} is written as a draft. With no condition:` }[kind];
  const here = make("div", "row", title ?? `${name} is written.`, make("span", "quiet", "In this run"), badge(verdict), reason);
  const runs = violations.map(([run, values]) => make("li", {}, runLink(run), " ", make("code", "quiet", values.join(", "))));
  return [here, bar(counts), make("ul", {}, kind !== "assert" && runs)];
}
