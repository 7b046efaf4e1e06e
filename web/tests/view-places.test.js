// The viewer shows and writes at the place that a person means, with the values and verdicts that are so now.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { ANNOTATED_FARES, FARES, Project, open, see, startBrowser } from "./fixture.js";
import { forward, line, press, recordFares, screenshot, viewFares, write } from "./viewer.js";

const browser = await startBrowser();

test("a line that was chosen before an edit is not written to, through a forwarded port", async (t) => {
  const project = recordFares(FARES);
  const page = await open(t, browser, await forward(t, await project.view()));
  await line(page, "return cents").locator(".number button").click();
  await page.locator("#editor input").fill("paid: cents > 0");
  // The page must not learn of the edit before the click.
  const stamps = await page.evaluate(async () => (await fetch("stamps")).json());
  await page.route("**/stamps", (route) => route.fulfill({ json: stamps }));
  const edited = `// Fares\n// for all\n${FARES}`;
  project.write("main.c", edited);
  await press(page, "Write into the source");
  await see(page, "#editor .error", "main.c has changed since its line was chosen");
  assert.equal(project.read("main.c"), edited);

  await page.unroute("**/stamps");
  await see(page, "#editor", "Click the line's number again");
  await screenshot(page, "edited");
  await line(page, "return cents").locator(".number button").click();
  await press(page, "Write into the source");
  await see(page, "#verdicts", "paidviolated");
  assert.equal(project.read("main.c"), edited.replace("    return cents", "    //@ assert paid: cents > 0;\n$&"));
});

test("what one tab writes, another shows", async (t) => {
  const { page } = await viewFares(t, browser, FARES);
  const other = await open(t, browser, page.url());
  await write(other, "printf", "total < 0");
  await see(other, "#editor .keys", "4 violated");
  await write(page, "if (age < 0)", "adult: age > 17");
  await press(page, "Write into the source");
  await see(other, "#notice", "The sources have changed");
  await see(other, "#verdicts", "adultviolated");
  await see(other, "#editor", "the sources have changed since");
  assert.ok((await other.locator("#editor form").isHidden()) && (await page.locator("#notice").isHidden()));
});

test("a visit at the end of a block is shown with its own values", async (t) => {
  const source = `static void pay(int cents) {
    int left = cents - 5;
    //@ assert in_function: left > 0;
}
//@ ensures at_return: \\result > 9;
static int half(int whole) { return whole / 2; }
int main(void) {
    int total = 0;
    while (total < 40) {
        total += 10;
        if (total == 30) {
            int bonus = 7;
            //@ assert in_if: bonus == 0;
        }
        //@ assert in_loop: total != 20;
    }
    total = half(8);
    pay(total);
}
`;
  const project = new Project();
  project.compile(source, "--record=inputs");
  project.record("only");
  const page = await open(t, browser, await project.view());
  for (const [name, code, variables] of [
    ["in_function", "in_function", "cents 4 left -1"],
    ["in_if", "in_if", "total 30 bonus 7"],
    ["at_return", "return whole", "whole 8"],
    ["in_loop", "in_loop", "total 20"],
  ]) {
    await page.locator("#verdicts > ul > li", { hasText: name }).getByRole("link").click();
    await see(page, "#source .current", code);
    await see(page, "#variables", `At this point${variables}`);
  }
  await see(page, "#source .rounds .chosen", "round 2");
  await screenshot(page, "end-of-block");
  await press(page, "Step →");
  await see(page, "#source .current", "while");
  await see(page, "#source .rounds .chosen", "round 3");
});

test("the box speaks of the run that is open", async (t) => {
  const { page } = await viewFares(t, browser, FARES);
  await write(page, "return cents", "age != 4");
  await see(page, "#editor", "In this runholds");
  await page.locator("#editor a", { hasText: "twin" }).click();
  await see(page, "#run", "twin");
  await see(page, "#editor", "In this runviolated");
  await screenshot(page, "violating-run");
  await page.getByPlaceholder("Find a run").fill("adult");
  await page.keyboard.press("Enter");
  await see(page, "#editor", "In the run that was openholds");
});

test("the box names its file when another is shown", async (t) => {
  const project = new Project();
  project.write("fee.c", "int fee(int days) {\n    return days * 3;\n}\n");
  project.compile("int fee(int);\nint main(void) {\n    return fee(2) - 6;\n}\n", "--record=inputs fee.c");
  project.record("only");
  const page = await open(t, browser, await project.view());
  await line(page, "return fee").locator(".number button").click();
  await page.locator("#source a.call").click();
  await see(page, "#editor", "Assert in main.c, before line 3 not the file shown return fee(2) - 6;");
  assert.equal(await page.locator("#source .target").count(), 0);
  await screenshot(page, "other-file");
  await line(page, "return days").locator(".number button").click();
  await see(page, "#editor", "Assert in fee.c, before line 2 return days * 3;");
});

test("in an old build, an assertion stays below the changed line that it follows", async (t) => {
  const { page } = await viewFares(t, browser, ANNOTATED_FARES.replace("age < 6)", "age <= 6)"));
  await see(page, "#verdicts", "children_free");
  const code = await page.locator("#source .code").allTextContents();
  const [changed, assertion] = ["age < 6)", "children_free"].map((text) => code.findIndex((each) => each.includes(text)));
  assert.equal(assertion, changed + 2);
  await see(page, "#source .replaced", "age < 6)");
  await see(page, "#source .added", "age <= 6)");
  await see(page, "#stepper", "built from other code than today's");
  await screenshot(page, "old-build");
});

test("an edit brings new verdicts, and a mistake takes them away", async (t) => {
  const { project, page } = await viewFares(t, browser, ANNOTATED_FARES);
  await see(page, "#verdicts", "cappedholds");
  project.write("main.c", ANNOTATED_FARES.replace("cents <= 250", "cents < 250"));
  await see(page, "#verdicts", "cappedviolated");
  await see(page, "#source", "cents < 250");
  await see(page, "#notice", "The sources have changed");
  project.write("main.c", ANNOTATED_FARES.replace("cents <= 250", "cent < 250"));
  await see(page, "#problems", "`cent` is not declared");
  await see(page, "#verdicts", "Not checked");
  await screenshot(page, "mistake");
});

test("a run that was under way is shown whole once it ends", async (t) => {
  const source = `#include <stdio.h>
int main(void) {
    fputs("waiting", stderr);
    int key = getchar();
    //@ assert confirmed: key == 'y';
    return 0;
}
`;
  const project = new Project();
  project.compile(source, "--record=inputs");
  const program = spawn("./main", [], project.settings);
  t.after(() => program.kill());
  await once(program.stderr, "data");
  const page = await open(t, browser, await project.view());
  await see(page, "#run", "not ended");
  await see(page, "#verdicts", "confirmedunknown");
  program.stdin.end("n");
  await see(page, "#notice", "This run has ended");
  await see(page, "#verdicts", "confirmedviolated");
  await see(page, "#source .ran", "return 0");
});

test("the head of an inner loop has only the values of the chosen outer round", async (t) => {
  const project = new Project();
  project.compile("int main(void) {\n  for (int i = 0; i < 3; i++)\n    for (int j = 10 * i; j < 0; j++) {}\n}\n", "");
  project.record("only");
  const page = await open(t, browser, await project.view());
  await page.getByRole("link", { name: "round 3" }).click();
  await see(page, "#source .rounds .chosen", "round 3");
  assert.deepEqual(await line(page, "int j").locator("b").allTextContents(), ["j = 20"]);
});

test("what is done while an answer is awaited is not lost or mistaken", async (t) => {
  const { page } = await viewFares(t, browser, FARES);
  let held = Promise.resolve();
  const hold = () => {
    let release;
    held = new Promise((resolve) => (release = resolve));
    return release;
  };
  await page.route("**/ask", async (route) => {
    if (route.request().postDataJSON().ask === "step") await held;
    await route.continue();
  });

  let release = hold();
  await write(page, "return cents", "age < 0");
  await write(page, "return cents", "age > 0");
  await line(page, "return -1").locator(".number button").click();
  release();
  await see(page, "#editor", "age > 0 before main.c:10.Nothing is written yet.In this runholds");

  release = hold();
  await page.locator("#editor input").fill("nope > 0");
  await press(page, "Write into the source");
  await page.keyboard.press("Escape");
  release();
  await see(page, "#editor .error", "`nope` is not declared");

  await press(page, "Review runs");
  await press(page, "Yes");
  release = hold();
  await write(page, "printf", "free_ride: total == 0");
  await press(page, "Stop the review");
  release();
  await see(page, "#source", "free_ride");
  await line(page, "return cents").locator(".number button").click();
  await see(page, "#editor", "Check on all runs");
});
