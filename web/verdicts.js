// How verdicts look. Each has its word as well as its colour.

import { make, number, styled } from "./dom.js";

/** @typedef {"violated" | "unknown" | "possible" | "holds" | "unreached"} Verdict */
/** @typedef {{verdict: Verdict, reason: string | null}} Answer */
/** @typedef {[Verdict, number][]} Counts */

/** @type {Record<Verdict, string>} */
const MEANINGS = {
  violated: "Every execution that fits the trace fails it, so the real one did.",
  unknown: "retrocheck could not tell.",
  possible: "The trace does not settle it.",
  holds: "No execution that fits the trace fails it.",
  unreached: "The run never came to it.",
};

export const WORST_FIRST = /** @type {Verdict[]} */ (Object.keys(MEANINGS));

/** @param {Verdict} verdict */
export function badge(verdict) {
  return make("span", { className: `badge ${verdict}`, title: MEANINGS[verdict] }, verdict);
}

/**
 * @param {Counts} counts
 * @param {(verdict: Verdict) => void} [choose] What a click on a count does.
 */
export function bar(counts, choose) {
  const present = counts.filter(([, count]) => count > 0);
  const parts = present.map(([verdict, count]) => styled(make("span", verdict), { "flex-grow": count }));
  const keys = present.map(([verdict, count]) => {
    const look = { className: `key ${verdict}`, title: MEANINGS[verdict] };
    const text = `${number(count)} ${verdict === "holds" && count > 1 ? "hold" : verdict}`;
    return choose ? make("button", { ...look, onclick: () => choose(verdict) }, text) : make("span", look, text);
  });
  return make("div", "tally", make("div", "bar", parts), make("div", "keys", keys));
}
