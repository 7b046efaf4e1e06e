// Builds elements. Strings only ever become text nodes, so users' text stays text.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is the class.
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child !== false && child !== null && child !== undefined);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * @template {HTMLElement} Styled
 * @param {Styled} element
 * @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text Its code is between backticks. */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
}

/**
 * Gives the focus to the new element that has the name or the target of the one which had it.
 *
 * @param {HTMLElement} home
 * @param {(Child | Child[])[]} children
 */
export function fillKeepingFocus(home, ...children) {
  /** @param {Element} element */
  const key = (element) => element.getAttribute("name") ?? element.getAttribute("href");
  const focused = home.querySelector(":focus");
  fill(home, ...children);
  const heir = focused && [...home.querySelectorAll("[name], [href]")].find((element) => key(element) === key(focused));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}
