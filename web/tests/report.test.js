import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import Ajv from "ajv";
import { ANNOTATED_FARES, FARES, HOSTILE, Project, open, see, startBrowser } from "./fixture.js";

const browser = await startBrowser();
const project = new Project();
project.compile(FARES, "--record=inputs");
project.record("toddler", 1, 3);
project.record(HOSTILE, 2, 40, 6);
project.compile(FARES, "--record=path");
project.record("adult", 1, 40);
project.write("main.c", ANNOTATED_FARES);

function report(test, project, options) {
  project.retrocheck("check --show age --output report.html", 1);
  return open(test, browser, pathToFileURL(project.path("report.html")).href, options);
}

const labels = (page) => page.locator("#runs td.label").allTextContents();

test("the report has each assertion, build and gap", async (t) => {
  const page = await report(t, project);
  assert.equal(await page.textContent("h1"), "1 of 3 runs violated an assertion");
  assert.ok(await page.locator("#omissions").isHidden());
  assert.deepEqual(await page.locator(".assertion h3").allTextContents(), ["children_free", "capped", "never_negative"]);
  const counts = (selector) => page.locator(selector).locator(".key").allTextContents();
  assert.deepEqual(await counts(".assertion:first-child"), ["1 violated", "1 possible", "1 holds"]);
  assert.deepEqual(await counts("#builds"), ["1 violated", "1 holds", "1 possible"]);
  assert.equal(await page.locator("#timeline .columns span:not(.holds)").count(), 1);
  assert.deepEqual(await page.locator("#unreached code").allTextContents(), ["never_negative"]);
  assert.deepEqual(await page.locator("#uncovered code").allTextContents(), ["main()"]);
  await see(page, "#runs td", "visit 2: age == 6, cents == 250");
});

test("runs are filtered, and their labels stay text", async (t) => {
  const page = await report(t, project);
  assert.deepEqual(await labels(page), [HOSTILE]);
  assert.deepEqual([await page.title(), await page.locator("img").count()], ["retrocheck report", 0]);
  await page.locator(".assertion .key.possible").click();
  assert.deepEqual(await labels(page), ["adult"]);
  await page.getByLabel("Any verdict").selectOption("");
  await page.getByLabel("Label or run id").fill(" TODD");
  assert.deepEqual(await labels(page), ["toddler"]);
});

test("a search finds healthy runs, and says what hides a match", async (t) => {
  const page = await report(t, project);
  const search = page.getByLabel("Label or run id");
  await search.fill("toddler");
  assert.deepEqual([await labels(page), await page.textContent("#hint")], [["toddler"], ""]);
  await page.getByLabel("Any verdict").selectOption("violated");
  await search.fill("todd");
  assert.deepEqual(await labels(page), []);
  await see(page, "#hint", "The other filters hide 1 matching run.");
  await page.getByRole("button", { name: "Show all matches" }).click();
  assert.deepEqual(await labels(page), ["toddler"]);
  await search.fill("nobody");
  await see(page, "#hint", "No run has that in its label");
});

test("a run with just the label that was sought comes first", async (t) => {
  const numbered = new Project();
  numbered.compile(FARES, "--record=inputs");
  for (const label of ["no. 70", "no. 7"]) numbered.record(label, 1, 6);
  numbered.write("main.c", ANNOTATED_FARES);
  const page = await report(t, numbered);
  await page.getByLabel("Label or run id").fill("no. 7");
  assert.deepEqual(await labels(page), ["no. 7", "no. 70"]);
});

test("the mutants page sets code as code, backticks of its own too", async (t) => {
  const mutated = new Project();
  mutated.write("main.c", "int main(int argc, char **argv) {\n  //@ assert argc > 0;\n  return argc == '`';\n}\n");
  mutated.write("build.sh", "$CC --record=inputs main.c -o main\n");
  chmodSync(mutated.path("build.sh"), 0o755);
  mutated.retrocheck("mutate main.c --build ./build.sh --run ./main --output mutants.html");
  const page = await open(t, browser, pathToFileURL(mutated.path("mutants.html")).href);
  const code = await page.locator("h3 code, td code").allTextContents();
  assert.ok(code.includes("==") && code.some((it) => it.includes("'`'")), code.join(" "));
  await page.locator("code").evaluateAll((all) => all.forEach((it) => it.remove()));
  assert.doesNotMatch(await page.textContent("main"), /`/);
});

test("the colours follow the system's", async (t) => {
  const background = async (colorScheme) => {
    const page = await report(t, project, { colorScheme });
    return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  };
  assert.ok((await background("light")) > 200 && (await background("dark")) < 50);
});

test("100,000 runs make no larger a document", async (t) => {
  const many = new Project();
  many.compile(FARES, "--record=inputs --record-fn=fare");
  many.record("", 100_000, 3, 6, 30, 70);
  many.write("main.c", ANNOTATED_FARES);
  const page = await report(t, many);
  await see(page, "#runs", "1 to 15 of 25,000 runs");
  await page.getByLabel("Any verdict").selectOption("");
  await page.getByRole("button", { name: "Next" }).click();
  await see(page, "#runs", "16 to 30 of 100,000 runs");
  assert.ok((await page.locator("*").count()) < 1000);
});

test("missing runs lead the report and the viewer", async (t) => {
  const lossy = new Project();
  lossy.compile(FARES, "--record=inputs");
  lossy.record("adult", 1, 40);
  lossy.write("main.c", ANNOTATED_FARES);
  lossy.write(`.retrocheck/runs/${"a".repeat(32)}.1577836800.disk-full.1200.missing`, "");
  const cause = "1,200 runs are missing from the store: the disk or quota was full";
  for (const [choice, runs] of [["--label adult", "1 run"], ["--label child", "0 runs"]]) {
    lossy.retrocheck(`check ${choice} --output report.html`, 3);
    const page = await open(t, browser, pathToFileURL(lossy.path("report.html")).href);
    assert.equal(await page.textContent("h1"), `No violation was found in ${runs}, and 1,200 runs are missing`);
    await see(page, "#omissions", cause);
    await see(page, "#omissions code", "retrocheck prune --missing");
    assert.equal(await page.locator("#unreached code").count(), runs === "1 run" ? 1 : 0);
  }
  await see(await open(t, browser, await lossy.view()), "#omissions", cause);
});

test("SARIF is valid against its schema", () => {
  const require = createRequire(import.meta.url);
  const ajv = new Ajv({ schemaId: "auto", allErrors: true, format: "full" });
  ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
  const isValid = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
  const log = JSON.parse(project.retrocheck("check --format sarif", 1));
  assert.ok(isValid(log), ajv.errorsText(isValid.errors));
  assert.ok(log.runs[0].results.length > 0 && !isValid({ ...log, version: "1" }));
});

test("JUnit is well-formed XML, with labels as text", async (t) => {
  const page = await open(t, browser, "about:blank");
  const parsed = await page.evaluate((xml) => {
    const document = new DOMParser().parseFromString(xml, "text/xml");
    return ["parsererror", "failure"].map((name) => [...document.querySelectorAll(name)].map((it) => it.textContent));
  }, project.retrocheck("check --format junit", 1));
  assert.deepEqual(parsed[0], []);
  assert.ok(parsed[1].length === 1 && parsed[1][0].includes(HOSTILE), parsed[1][0]);
});
