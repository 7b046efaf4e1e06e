// Questions to the server.

import { byId, fill, make } from "../dom.js";

/** @import { Answers } from "./data.js" */

const MOST_REMEMBERED = 64;
/** @type {Map<string, Promise<unknown>>} */
const remembered = new Map();
let waiting = 0;

/**
 * @template {keyof Answers} Kind
 * @param {Kind} kind
 * @param {object} details
 * @returns {Promise<Answers[Kind]>}
 */
export async function ask(kind, details) {
  document.body.classList.toggle("busy", ++waiting > 0);
  try {
    const body = JSON.stringify({ ask: kind, ...details });
    const response = await fetch("ask", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!response.ok) throw new Error(await response.text());
    const { answer, problems, omissions } = await response.json();
    fill(byId("omissions"), /** @type {string[]} */ (omissions).map((line) => make("p", "sentence", line)));
    if (problems.length > 0) complain(problems.join("\n"));
    return answer;
  } finally {
    document.body.classList.toggle("busy", --waiting > 0);
  }
}

/**
 * As `ask`, for what changes only when a source does.
 *
 * @template {keyof Answers} Kind
 * @param {Kind} kind
 * @param {object} details
 */
export function recall(kind, details) {
  const key = JSON.stringify([kind, details]);
  const answer = remembered.get(key) ?? ask(kind, details);
  remembered.delete(key);
  remembered.set(key, answer);
  answer.catch(() => remembered.delete(key));
  if (remembered.size > MOST_REMEMBERED) remembered.delete([...remembered.keys()][0]);
  return /** @type {Promise<Answers[Kind]>} */ (answer);
}

export function forgetSources() {
  for (const key of [...remembered.keys()]) {
    if (["source", "verdicts"].includes(JSON.parse(key)[0])) remembered.delete(key);
  }
}

/** @param {unknown} problem */
export function complain(problem, home = byId("problems")) {
  fill(home, problem instanceof Error ? problem.message : String(problem));
}
