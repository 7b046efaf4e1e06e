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

const CASE = /^(case\b|default\s*:)/;

const [where, form] = [make("div", "where"), make("form", { className: "row", hidden: true })];
const box = make("input", { spellcheck: false, required: true });
const close = make("button", { onclick: closeEditor, title: "Escape" }, "Close");
fill(byId("editor"), make("div", "head", where, close), form, outcome);

let purpose = TRYING;
/** @type {Target | undefined} */
let target;
/** @type {Action["step"] | undefined} The one whose answer is awaited. */
let pending;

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
  const number = document.querySelector("#source .target .number button");
  if (number instanceof HTMLElement) number.focus({ preventScroll: true });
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
  const caveat = path !== file ? "not the file shown" : CASE.test(code) && "only a fall-through gets there";
  const badge = caveat && make("span", "badge possible", caveat);
  fill(where, make("b", {}, `${purpose.title} in ${file}, before line ${line}`), " ", badge, " ", make("code", "quiet", code));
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
  // A later check takes the place of an earlier one, but nothing overtakes a write.
  if (pending && pending.kind !== "try") return;
  const [{ run }, purposeThen] = [currentAddress(), purpose];
  const askServer = () => ask("step", { run, step });
  [pending, byId("editor").hidden, form.ariaBusy] = [step, false, "true"];
  showOutcome(make("span", "quiet", "Checking all runs…"));
  try {
    const trial = await (step.kind === "try" ? askServer() : writing(askServer));
    if (pending !== step) return;
    if (trial) showTrial(trial, step, run);
    else showOutcome();
    // The person may have gone on to something else meanwhile.
    if (step.kind === "try" || purpose !== purposeThen) return;
    if (box.value === (step.text ?? box.value)) closeBox();
    then?.(trial);
  } catch (error) {
    if (pending !== step) return;
    showProblem(error);
    byId("editor").hidden = false;
  } finally {
    if (pending === step) [pending, form.ariaBusy] = [undefined, "false"];
  }
}
