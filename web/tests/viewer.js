// What a person does in the viewer.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { FARES, HOSTILE, Project, open } from "./fixture.js";

export function recordFares(source, level = "inputs") {
  const project = new Project();
  project.compile(FARES, `--record=${level}`);
  project.record("toddler", 1, 3);
  project.record("twin", 1, 4);
  project.record("adult", 1, 40);
  project.record(HOSTILE, 20, 3, 40, 6, 9);
  project.write("main.c", source);
  return project;
}

export async function viewFares(test, browser, source, options) {
  const project = recordFares(source);
  return { project, page: await open(test, browser, await project.view(), options) };
}

export const line = (page, hasText) => page.locator("#source tr", { hasText });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const press = (page, name) => button(page, name).click();

export async function write(page, code, text) {
  await line(page, code).locator(".number button").click();
  await page.locator("#editor input").fill(text);
  await page.keyboard.press("Enter");
}

/** Gives the address on another port, as an SSH tunnel would. */
export async function forward(test, address) {
  const url = new URL(address);
  const port = Number(url.port);
  const tunnel = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) socket.unref().on("error", () => [near, far].forEach((each) => each.destroy()));
    near.pipe(far).pipe(near);
  });
  await once(tunnel.listen(0, "127.0.0.1"), "listening");
  test.after(() => tunnel.close());
  url.host = `localhost:${tunnel.address().port}`;
  return url.href;
}

/** Keeps a picture in the folder that SCREENSHOTS names, if it is set. */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}
