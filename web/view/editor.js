// The box in which an assertion, a condition or a note is typed for a line.

import { byId, fill, make } from "../dom.js";
import { currentAddress } from "./address.js";
import { ask } from "./ask.js";
import { writing } from "./changes.js";
import { outcome, showOutcome, showProblem, showTrial } from "./outcome.js";

/** @import { Listing, Target, Trial } from "./data.js" */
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

const [where, form] = [make("div", "where"), make("form", { className: "row", hidden: true })];
const box = make("input", { spellcheck: false, required: true });
const close = make("button", { onclick: closeEditor, title: "Escape" }, "Close");
fill(byId("editor"), make("div", "head", where, close), form, outcome);

let purpose = TRYING;
/** @type {Target | undefined} */
let target;
let isTaking = false;

/** What the next click on a line's number is for. */
export function setPurpose(next = TRYING) {
  purpose = next;
  closeBox();
}

function closeBox() {
  [target, box.value, form.hidden] = [undefined, "", true];
  fill(where);
  markTarget();
  byId("editor").hidden = !outcome.hasChildNodes();
}

export function closeEditor() {
  showOutcome();
  closeBox();
}

function markTarget(line = 0) {
  document.querySelector("#source .target")?.classList.remove("target");
  document.querySelector(`#source .number [value="${line}"]`)?.closest("tr")?.classList.add("target");
}

/**
 * Says where the box writes, now that the page shows this file.
 *
 * @param {Pick<Listing, "path" | "version">} listing
 */
export function showTarget({ path, version }) {
  if (!target) return;
  const { file, line, code } = target;
  if (path === file && version !== target.version) {
    [target, form.hidden] = [undefined, true];
    return fill(where, make("b", {}, `${file} has changed. Click the line's number again.`));
  }
  const elsewhere = path !== file && make("span", "badge possible", "not the file shown");
  fill(where, make("b", {}, `${purpose.title} in ${file}, before line ${line}`), " ", elsewhere, " ", make("code", "quiet", code));
  markTarget(path === file ? line : 0);
}

/** @param {Target} place */
export function openEditor(place) {
  const { title, example, actions } = purpose;
  const buttons = actions.map(({ label }, index) => make("button", index ? "" : "primary", label));
  form.onsubmit = (event) => {
    event.preventDefault();
    const { step, then } = actions[Math.max(0, buttons.findIndex((button) => button === event.submitter))];
    take({ ...step, place, text: box.value }, then);
  };
  fill(form, Object.assign(box, { placeholder: example, ariaLabel: title }), buttons);
  // What was found for another line would pass for this one's.
  if (outcome.matches(".error") || (target && (target.file !== place.file || target.line !== place.line))) showOutcome();
  [target, byId("editor").hidden, form.hidden] = [place, false, false];
  showTarget({ path: place.file, version: place.version });
  document.querySelector("#source .target")?.scrollIntoView({ block: "nearest" });
  box.select();
  box.focus();
}

/**
 * @param {Action["step"] & {place?: Target, text?: string}} step
 * @param {Action["then"]} then
 */
export async function take(step, then) {
  if (isTaking) return;
  const { run } = currentAddress();
  const askServer = () => ask("step", { run, step });
  [isTaking, byId("editor").hidden, form.ariaBusy] = [true, false, "true"];
  showOutcome(make("span", "quiet", "Checking all runs…"));
  try {
    const trial = await (step.kind === "try" ? askServer() : writing(askServer));
    if (trial) showTrial(trial, step, run);
    else showOutcome();
    if (step.kind === "try") return;
    closeBox();
    then?.(trial);
  } catch (error) {
    showProblem(error);
  } finally {
    [isTaking, form.ariaBusy] = [false, "false"];
  }
}
