// The run's verdicts, its call tree around the current call, and its functions.

import { counted, make, number, styled, withCode } from "../dom.js";
import { WORST_FIRST, badge } from "../verdicts.js";
import { link } from "./address.js";

/** @import { Address, Call, Overview, RunVerdict, Scene } from "./data.js" */

const CHILDREN_A_PAGE = 100;
const DEEPEST_INDENT = 8;

/** @param {RunVerdict[]} verdicts */
export function drawVerdicts(verdicts) {
  if (verdicts.length === 0) return make("p", "quiet", "No assertion yet. Click a line's number to write one.");
  /** @param {RunVerdict} verdict */
  const rank = ({ answer }) => WORST_FIRST.indexOf(answer.verdict);
  const items = verdicts.toSorted((a, b) => rank(a) - rank(b)).map(({ name, text, answer, failures, failure_count }) => {
    const visits = failures.map(({ moment, shown: { visit, certain, values } }) => {
      const title = `visit ${number(visit)} ${certain ? "fails" : "may fail"}`;
      return make("li", {}, moment ? link(moment, title) : title, " ", make("code", "quiet", values.join(", ")));
    });
    const more = failure_count - failures.length;
    return make(
      "li",
      {},
      make("div", { className: "spread", title: text }, make("b", {}, name), badge(answer.verdict)),
      answer.reason && make("p", "quiet", withCode(answer.reason)),
      visits.length > 0 && make("ul", "visits", visits, more > 0 && make("li", "quiet", `and ${number(more)} more`)),
    );
  });
  return make("ul", {}, items);
}

/** @param {Scene} scene */
export function drawCalls({ address, overview, passage }) {
  const { callers, outer_callers, previous, next, children, child_count } = passage;
  const [depth, skipped] = [callers.length, address.skipped_children ?? 0];
  /** @type {(item: HTMLElement, depth: number) => HTMLElement} */
  const indented = (item, depth) => styled(item, { "--depth": Math.max(0, depth - Math.max(0, callers.length - DEEPEST_INDENT)) });
  /** @type {(call: Call, depth: number, to?: Partial<Address>) => HTMLElement} */
  const item = ({ call, function: callee }, depth, to = { call }) => {
    const parts = [link(to, `${overview.functions[callee].name}()`), make("span", "quiet", `#${number(call)}`)];
    return indented(make("li", call === passage.call ? "spread current" : "spread", parts), depth);
  };
  /** @type {(text: string, skipped_children: number) => HTMLElement} */
  const page = (text, skipped_children) => indented(make("li", {}, link({ ...address, skipped_children }, text)), depth + 1);
  const later = child_count - skipped - children.length;
  return make(
    "ul",
    {},
    outer_callers > 0 && make("li", "quiet", `${counted(outer_callers, "more caller")}`),
    callers.map((caller, level) => item({ ...caller.moment, function: caller.function }, level, caller.moment)),
    previous && item(previous, depth),
    item(passage, depth),
    skipped > 0 && page(`${number(skipped)} earlier…`, Math.max(0, skipped - CHILDREN_A_PAGE)),
    children.map((child) => item(child, depth + 1)),
    later > 0 && page(`${number(later)} more…`, skipped + children.length),
    next && item(next, depth),
  );
}

/** @param {Overview} overview */
export function drawFunctions({ functions }) {
  const called = functions.filter(({ calls }) => calls > 0);
  const items = called.map(({ name, calls, first_call }) => {
    return make("li", "spread", link({ call: first_call ?? 1 }, `${name}()`), make("span", "quiet", counted(calls, "call")));
  });
  const others = functions.length - called.length;
  return make("ul", {}, items, others > 0 && make("li", "quiet", `${number(others)} not called`));
}
