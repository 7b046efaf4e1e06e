// The current call, the buttons that step through the run, and the variables at the current step.

import { make, number } from "../dom.js";
import { go, link, moveButton } from "./address.js";

/** @import { Address, Scene } from "./data.js" */

/**
 * Where each arrow key leads. Off either end of a call is the statement that made it, whose next call comes next.
 *
 * @param {Scene} scene
 * @returns {[key: string, text: string, to: Partial<Address> | undefined][]}
 */
function moves({ address, passage: { call, callers, next }, step }) {
  const caller = callers.at(-1)?.moment;
  const out = caller && { ...caller, into: next?.made_at === caller.step ? next.call : undefined };
  const into = address.into ?? step?.calls[0]?.call;
  /** @type {(step: number | null | undefined) => Partial<Address> | undefined} */
  const to = (step) => (typeof step === "number" ? { call, step } : undefined);
  return [
    ["ArrowLeft", "← Back", to(step?.previous) ?? caller],
    ["ArrowRight", "Step →", to(step?.next) ?? out],
    ["ArrowDown", "↓ Into", into === undefined ? undefined : { call: into }],
    ["ArrowUp", "↑ Out", out],
  ];
}

/**
 * @param {Scene} scene
 * @param {boolean} isOlder Whether today's file has other code.
 */
export function drawStepper(scene, isOlder) {
  const { overview, passage } = scene;
  const { name, file } = overview.functions[passage.function];
  document.onkeydown = (event) => {
    const to = moves(scene).find(([key]) => key === event.key)?.[2];
    if (!to || event.altKey || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    go(to);
  };
  const buttons = moves(scene).map(([, text, to]) => moveButton(text, text, to));
  const values = passage.arguments.map(([name, value]) => `${name} = ${value}`).join(", ");
  const [caller, result] = [passage.callers.at(-1), passage.result === null ? "" : ` ${passage.result}`];
  const ending = passage.has_returned ? ` returns${result}` : " does not return in the trace";
  const back = caller && passage.has_returned && [" to ", link(caller.moment, `${overview.functions[caller.function].name}()`)];
  const older = isOlder && make("span", "badge possible", "built from other code than today's");
  const where = make("div", "quiet", `${overview.files[file].name}, call ${number(passage.call)} of ${number(overview.calls)} `, older);
  return [make("div", "call", where, make("code", {}, make("b", {}, name), `(${values})${ending}`, back)), ...buttons];
}

/** @param {Scene} scene */
export function drawVariables({ step }) {
  if (!step?.variables.length) return [];
  // An array or a struct must not push the numbers out of sight.
  const plainFirst = step.variables.toSorted(([, a], [, b]) => Number(a.includes("{")) - Number(b.includes("{")));
  const variables = plainFirst.flatMap(([name, value]) => [make("code", {}, make("b", {}, name), ` ${value}`), " "]);
  return [make("span", "quiet", step.is_end ? "At this point" : "Before this step"), ...variables];
}
