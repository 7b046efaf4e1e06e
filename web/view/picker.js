// Finds a run by its label or id.

import { fill, make, number } from "../dom.js";
import { link } from "./address.js";
import { ask, complain } from "./ask.js";

/** @import { RunName } from "./data.js" */

const PAUSE_IN_TYPING_MS = 150;

/** @param {RunName} run */
export function runLink({ id, label, started }) {
  return link({ run: id }, make("span", "quiet", `${started} `), make("code", {}, id), ` ${label}`);
}

export function drawPicker() {
  const box = make("input", { type: "search", placeholder: "Find a run", ariaLabel: "Find a run by its label or id" });
  const list = make("ul", { onclick: () => /** @type {HTMLElement} */ (document.activeElement).blur() });
  async function search() {
    const text = box.value;
    const { count, runs } = await ask("runs", { text });
    if (text !== box.value) return;
    const rest = count ? count > runs.length && `and ${number(count - runs.length)} earlier` : "No run has that.";
    fill(list, runs.map((run) => make("li", {}, runLink(run))), rest && make("li", {}, make("span", "quiet", rest)));
  }
  let timer = 0;
  box.oninput = box.onfocus = () => {
    clearTimeout(timer);
    timer = setTimeout(() => search().catch(complain), PAUSE_IN_TYPING_MS);
  };
  return [box, list];
}
