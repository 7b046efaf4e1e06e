// Questions to the server.

import { byId, fill, make } from "../dom.js";

/** @import { Answers } from "./data.js" */

const MOST_REMEMBERED = 64;
/** @type {Map<string, Promise<unknown>>} */
const remembered = new Map();
let waiting = 0;

const NO_SERVER = "The viewer is not running, or cannot be reached. Start retrocheck view again with the same --port.";

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(path, options).catch((cause) => {
    throw new Error(NO_SERVER, { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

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
    const headers = { "Content-Type": "application/json" };
    const { answer, problems, omissions } = await request("ask", { method: "POST", headers, body });
    dispatchEvent(new Event("answer"));
    fill(byId("omissions"), /** @type {string[]} */ (omissions).map((line) => make("p", "sentence", line)));
    if (problems.length > 0) complain(problems.join("\n"));
    return answer;
  } finally {
    document.body.classList.toggle("busy", --waiting > 0);
  }
}

/**
 * As `ask`, for what stays the same until it is forgotten.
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

/** @param {(kind: keyof Answers, run: string) => boolean} isOutdated */
export function forget(isOutdated) {
  for (const key of [...remembered.keys()]) {
    const [kind, { run }] = JSON.parse(key);
    if (isOutdated(kind, run)) remembered.delete(key);
  }
}

/** @param {unknown} problem */
export function complain(problem, home = byId("problems")) {
  fill(home, problem instanceof Error ? problem.message : String(problem));
}
