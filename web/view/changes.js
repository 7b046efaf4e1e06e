// Notices when the sources or the store change, so that the page shows nothing that is no longer so.

import { byId, fill, make } from "../dom.js";
import { request } from "./ask.js";

/** @import { Stamps } from "./data.js" */

const PAUSE_MS = 1500;

/** @type {Stamps} */
let stamps = { sources: "", store: "" };
let timer = 0;
/** One look at a time, so that an earlier answer never follows a later one. */
let latestLook = Promise.resolve();
let [ownWrites, isServerLost] = [0, false];

/** Says `sources` or `store` when that has changed, and `server` when that answers again. */
export const changes = new EventTarget();

export function currentStamps() {
  return stamps;
}

/** @type {(text: string, action?: string, act?: () => void) => void} */
export function notify(text, action = "Dismiss", act) {
  const onclick = () => {
    fill(byId("notice"));
    act?.();
  };
  fill(byId("notice"), make("span", {}, text), make("button", { onclick }, action));
}

async function compare() {
  const before = stamps;
  stamps = await request("stamps");
  if (isServerLost) {
    isServerLost = false;
    fill(byId("notice"));
    changes.dispatchEvent(new Event("server"));
  }
  if (!before.sources) return;
  if (stamps.sources !== before.sources) {
    if (ownWrites === 0) notify("The sources have changed. The annotations and verdicts are up to date.");
    changes.dispatchEvent(new Event("sources"));
  }
  if (stamps.store !== before.store) changes.dispatchEvent(new Event("store"));
}

/** Looks now, and then again and again while the page is in sight and the server answers. */
export function look() {
  const again = () => {
    clearTimeout(timer);
    timer = setTimeout(() => document.hidden || look(), PAUSE_MS);
  };
  // Another user's program may take a port that is free, and must not be sent the address unasked.
  const giveUp = (/** @type {Error} */ error) => {
    clearTimeout(timer);
    document.onvisibilitychange = null;
    isServerLost = true;
    notify(error.message, "Try again", look);
  };
  document.onvisibilitychange = () => document.hidden || look();
  return (latestLook = latestLook.then(compare).then(again, giveUp));
}

addEventListener("answer", () => isServerLost && look());

/**
 * For what the page writes itself, which is no news.
 *
 * @template Result
 * @param {() => Promise<Result>} write
 */
export async function writing(write) {
  await look();
  ownWrites++;
  try {
    return await write();
  } finally {
    await look();
    ownWrites--;
  }
}
