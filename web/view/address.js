// Where in a run the page is, as the fragment of its address.

import { make } from "../dom.js";

/** @import { Address } from "./data.js" */
/** @import { Child } from "../dom.js" */

/** @returns {Address} */
export function currentAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const numeric = (name) => (fields.has(name) ? Number(fields.get(name)) : undefined);
  const pairs = fields.get("rounds")?.split("_").filter(Boolean) ?? [];
  return {
    run: fields.get("run") ?? "",
    call: numeric("call") ?? 1,
    step: numeric("step"),
    rounds: pairs.map((pair) => /** @type {[number, number]} */ (pair.split("-").map(Number))),
    skipped_children: numeric("skipped_children"),
    into: numeric("into"),
  };
}

/** @param {Partial<Address>} address The run is the current one unless it says otherwise. */
export function fragment({ rounds = [], ...rest }) {
  const all = { run: currentAddress().run, ...rest, rounds: rounds.map((pair) => pair.join("-")).join("_") || undefined };
  const given = Object.entries(all).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {Partial<Address>} address */
export function go(address) {
  location.hash = fragment(address);
}

/**
 * @param {Partial<Address>} address
 * @param {(Child | Child[])[]} children
 */
export function link(address, ...children) {
  return make("a", { href: fragment(address) }, ...children);
}

/**
 * One that leads nowhere still keeps the focus, and each click of several in quick succession counts.
 *
 * @param {string} text
 * @param {string} name Another that is drawn in its place has the same.
 * @param {Partial<Address> | undefined} to
 */
export function moveButton(text, name, to) {
  return make("button", { name, className: "move", ariaDisabled: String(!to), onclick: () => to && go(to) }, text);
}
