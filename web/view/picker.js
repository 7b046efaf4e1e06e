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
  const list = make("ul", { id: "found", role: "listbox", onclick: () => box.blur() });
  // The box keeps the focus, and so the list stays until the click is over.
  list.onmousedown = (event) => event.preventDefault();
  Object.assign(box, { role: "combobox", ariaExpanded: "true" }).setAttribute("aria-controls", list.id);
  /** @type {HTMLAnchorElement[]} */
  let links = [];
  let [timer, chosen, searched, searching] = [0, 0, /** @type {string | null} */ (null), Promise.resolve()];

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(0, Math.min(index, links.length - 1));
    links.forEach((each, at) => (each.ariaSelected = String(at === chosen)));
    box.setAttribute("aria-activedescendant", links[chosen]?.id ?? "");
    links[chosen]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} text */
  async function find(text) {
    const { count, runs } = await ask("runs", { text });
    if (text !== box.value) return;
    const rest = count ? count > runs.length && `and ${number(count - runs.length)} more` : "No run has that.";
    links = runs.map((run) => Object.assign(runLink(run), { id: `found-${run.id}`, role: "option", tabIndex: -1 }));
    const items = [...links, ...(rest ? [make("span", "quiet", rest)] : [])];
    fill(list, items.map((item) => make("li", { role: "none" }, item)));
    choose(0);
  }

  /** Resolves once the list is that of the text in the box. */
  function search() {
    clearTimeout(timer);
    if (searched !== box.value) searching = find((searched = box.value)).catch(complain);
    return searching;
  }

  box.oninput = box.onfocus = () => {
    clearTimeout(timer);
    [searched, timer] = [null, setTimeout(search, PAUSE_IN_TYPING_MS)];
  };
  /** @type {Record<string, () => void>} */
  const keys = { ArrowDown: () => choose(chosen + 1), ArrowUp: () => choose(chosen - 1), Enter: () => links[chosen]?.click() };
  box.onkeydown = (event) => {
    if (event.key === "Escape") box.blur();
    else if (event.key in keys) search().then(keys[event.key]);
    else return;
    event.preventDefault();
  };
  return [box, list];
}
