import assert from "node:assert/strict";
import { test } from "node:test";
import { ANNOTATED_FARES, FARES, HOSTILE, Project, open, see, startBrowser } from "./fixture.js";
import { line, press, viewFares, write } from "./viewer.js";

const browser = await startBrowser();

test("a run is drawn beside its source, and can be stepped through", async (t) => {
  const { page } = await viewFares(t, browser, ANNOTATED_FARES);
  await see(page, "#source .rounds", "20 iterations");
  assert.equal(await line(page, "total += ").locator(".count").textContent(), "20×");
  const totals = await line(page, "total += ").locator("b").allTextContents();
  assert.deepEqual(totals.slice(0, 3), ["total = 0", "total = 250", "total = 500"]);
  assert.ok(await line(page, "return -1").evaluate((row) => row.classList.contains("never")));

  await page.getByLabel("Round", { exact: true }).fill("19");
  await page.keyboard.press("Enter");
  await see(page, "#source .cell.chosen", "total = 3500");
  await press(page, "Previous round");
  await see(page, "#source .cell.chosen", "total = 3250");
  await page.locator("#source .cell.chosen a.call").click();
  await see(page, "#stepper", "fare(age = 40) returns 250 to main()");
  await page.keyboard.press("ArrowRight");
  await see(page, "#source .current", "if (age < 0)");
  await see(page, "#variables", "cents 250");
  await press(page, "← Back");
  await see(page, "#source .current", "int cents");
  await press(page, "↑ Out");
  await see(page, "#source .cell.chosen", "total = 3250");
  await page.goBack();
  await see(page, "#stepper", "fare(age = 40)");
});

test("a failing visit is a link, and labels and source stay text", async (t) => {
  const { page } = await viewFares(t, browser, ANNOTATED_FARES);
  await page.getByRole("link", { name: "visit 7 fails" }).click();
  await see(page, "#stepper", "call 8 of 21");
  await see(page, "#source .annotation.violated", "children_free");
  await see(page, "#run", HOSTILE);
  await see(page, "#source", HOSTILE);
  assert.equal(await page.locator("img").count(), 0);
  await page.getByPlaceholder("Find a run").fill("ADU");
  await page.locator("#picker a", { hasText: "adult" }).click();
  await see(page, "#run", "adult");
  await see(page, "#verdicts li", "children_freeholds");
});

test("a typed assertion is checked on all runs, and written only when asked", async (t) => {
  const { project, page } = await viewFares(t, browser, FARES);
  await write(page, "return cents", "cent > 0");
  await see(page, "#editor .error", "`cent` is not declared");
  await write(page, "return cents", "paid: cents > 0");
  await see(page, "#editor .keys", "3 violated1 holds");
  assert.equal(project.read("main.c"), FARES);
  await press(page, "Write into the source");
  await see(page, "#verdicts", "paid");
  assert.equal(project.read("main.c"), FARES.replace("    return cents", "    //@ assert paid: cents > 0;\n$&"));
});

test("a review takes the same steps as in the terminal", async (t) => {
  const { project, page } = await viewFares(t, browser, FARES);
  await press(page, "Review runs");
  await see(page, "#review", "0 of 4 runs covered");
  await see(page, "#run", "toddler");
  await press(page, "Yes");
  await write(page, "printf", "free_ride: total == 0");
  await see(page, "#source", "free_ride: total == 0 assuming;");
  await write(page, "if (age < 0)", "child: age <= 4");
  await see(page, "#review", "2 of 4 runs covered (50%)");
  await press(page, "Next run");
  await see(page, "#run", "adult");
  await press(page, "No");
  await write(page, "int cents", "too dear");
  await see(page, "#review", "wrong: too dear");
  const added = project.read("main.c").split("\n").filter((each) => !FARES.includes(each));
  assert.match(added[0], /^ {4}\/\/ review: run [0-9a-f]+ is wrong: too dear$/);
  assert.deepEqual(added.slice(1), ["    //@ assume child: age <= 4;", "    //@ assert free_ride: total == 0 assuming <child>;"]);
});

test("a run of ten million decisions opens with little of it in the browser", async (t) => {
  const project = new Project();
  const source = "int main(void) {\n  long odd = 0;\n  for (long i = 0; i < 5000000; i++) {\n    if (i % 2) odd++;\n  }\n}\n";
  project.compile(source, "");
  project.record("long");
  const page = await open(t, browser, await project.view());
  page.setDefaultTimeout(120_000);
  await see(page, "#source .rounds", "5,000,000 iterations");
  await page.getByLabel("Round", { exact: true }).fill("5000000");
  await page.keyboard.press("Enter");
  await see(page, "#source .cell.chosen", "odd = 2500000");
  const sizes = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.decodedBodySize));
  assert.ok(sizes.reduce((sum, size) => sum + size) < 200_000);
});
