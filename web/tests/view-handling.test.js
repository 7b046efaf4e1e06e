// The viewer in a small window, from the keyboard, and across a restart.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { ANNOTATED_FARES, FARES, Project, open, see, startBrowser } from "./fixture.js";
import { button, press, recordFares, screenshot, viewFares, write } from "./viewer.js";

const browser = await startBrowser();

test("a review in a narrow window leaves room for the source, and its panels close", async (t) => {
  const { page } = await viewFares(t, browser, FARES, { viewport: { width: 640, height: 720 } });
  await see(page, "#source", "printf");
  await screenshot(page, "narrow");
  await press(page, "Review runs");
  await press(page, "Yes");
  await write(page, "printf", "free_ride: total == 0");
  await see(page, "#review", "Why is free_ride right?");
  await write(page, "total += ", "count < 30");
  await see(page, "#editor .keys", "violated");
  await screenshot(page, "narrow-review");
  const [source, editor] = await Promise.all(["#source", "#editor"].map((it) => page.locator(it).boundingBox()));
  assert.ok(source.height >= 250 && editor.y + editor.height <= 720, JSON.stringify([source, editor]));
  await press(page, "Close");
  assert.ok(await page.locator("#editor").isHidden());
  await write(page, "total += ", "(");
  await see(page, "#editor .error", "error");
  for (const panel of ["#editor", "#review"]) {
    assert.ok(await page.locator(panel).isVisible());
    await page.keyboard.press("Escape");
    assert.ok(await page.locator(panel).isHidden());
  }
});

test("the chosen round is in sight, and a step keeps the scroll and the focus", async (t) => {
  const { page } = await viewFares(t, browser, ANNOTATED_FARES, { viewport: { width: 820, height: 720 } });
  for (const round of [2, 3]) {
    await (round === 2 ? button(page, "Next round") : page.locator(":focus")).press("Enter");
    await see(page, "#source .rounds .chosen", `round ${round}`);
  }
  const { x, width } = await page.locator("#source .rounds .chosen").boundingBox();
  assert.ok(x > 0 && x + width <= 820, `${x} + ${width}`);
  await screenshot(page, "rounds-820");
  await page.locator("#source").evaluate((source) => (source.scrollLeft = 120));
  await button(page, "Step →").press("Enter");
  await see(page, "#source .current", "total += ");
  assert.equal(await page.locator("#source").evaluate((source) => source.scrollLeft), 120);
  assert.equal(await page.locator(":focus").textContent(), "Step →");
});

test("an exact label is found first, and the keys choose", async (t) => {
  const project = new Project();
  project.compile(FARES, "");
  for (let label = 1; label <= 300; label++) project.record(String(label), 0);
  const page = await open(t, browser, await project.view());
  for (const [keys, label] of [[[], "7"], [["ArrowDown", "ArrowDown", "ArrowUp"], "79"]]) {
    await page.getByPlaceholder("Find a run").fill("7");
    for (const key of [...keys, "Enter"]) await page.keyboard.press(key);
    await see(page, "#run b", new RegExp(`^${label}$`));
  }
});

test("Into reaches each call of a line", async (t) => {
  const project = new Project();
  project.compile(`int same(int n) { return n; }\nint main(void) {\n    return ${"same(0) + ".repeat(5)}same(6) - 6;\n}\n`, "");
  project.record("only");
  const page = await open(t, browser, await project.view());
  for (let call = 2; call <= 7; call++) {
    await see(page, "#stepper", "call 1 of 7");
    await page.keyboard.press("ArrowDown");
    await see(page, "#stepper", `call ${call} of 7`);
    await page.keyboard.press(call % 2 ? "ArrowUp" : "ArrowRight");
  }
});

test("a review at path says what it lacks and moves on, once for a double click", async (t) => {
  const page = await open(t, browser, await recordFares(FARES, "path").view());
  await button(page, "Review runs").dblclick();
  await see(page, "#review", "--record=inputs");
  await see(page, "#run", "toddler");
  await button(page, "Yes").dblclick();
  await write(page, "return cents", "three: age == 3");
  await button(page, "It always is").dblclick();
  await see(page, "#editor", "three is written.In this runpossible");
  await see(page, "#review", "covered");
  await screenshot(page, "review-at-path");
  await button(page, "Next run").dblclick();
  await see(page, "#run", "twin");
  await see(page, "#review", "Is this run right?");
  assert.equal(await page.locator("#problems, #editor .error").allTextContents().then((texts) => texts.join("")), "");
});

test("a stopped server is named, and a bookmark outlasts a restart", async (t) => {
  const project = recordFares(ANNOTATED_FARES);
  const { port } = new URL(await project.view());
  await project.stopViewer();
  const address = await project.view("--port", port);
  assert.equal(statSync(project.path(`.state/retrocheck/view-${port}`)).mode & 0o77, 0);
  const page = await open(t, browser, address);
  await page.getByRole("link", { name: "visit 7 fails" }).click();
  await see(page, "#stepper", "call 8 of 21");
  await project.stopViewer();
  await see(page, "#notice", "The viewer is not running");
  await screenshot(page, "stopped");
  assert.equal(await project.view("--port", port), address);
  await press(page, "Try again");
  await page.locator("#notice").waitFor({ state: "hidden" });
  await see(page, "#stepper", "call 8 of 21");
});
