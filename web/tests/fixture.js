// A temporary project with recorded runs, and a real browser to look at it.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

const RETROCHECK = process.env.RETROCHECK ?? "retrocheck";

export const HOSTILE = `</script><img src=x onerror="document.title='taken'"><!-- &amp;`;

/** Children under 6 ride free, though the rule says "up to 6". The arguments are a count and that many ages in turn. */
export const FARES = `#include <stdio.h>
#include <stdlib.h>

static int fare(int age) {
    int cents = 250; // ${HOSTILE}
    if (age < 0) {
        return -1;
    }
    if (age < 6) cents = 0;
    return cents;
}

int main(int argc, char **argv) {
    long total = 0, count = atol(argv[1]);
    for (long i = 0; i < count; i++) {
        total += fare(atoi(argv[2 + i % (argc - 2)]));
    }
    printf("%ld\\n", total);
    return 0;
}
`;

export const ANNOTATED_FARES = FARES.replace("        return -1;", "        //@ assert never_negative: age >= 0;\n$&").replace(
  "    return cents;",
  "    //@ assert children_free: age <= 6 ==> cents == 0;\n    //@ assert capped: cents <= 250;\n$&",
);

export class Project {
  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), "retrocheck-"));
    const env = { ...process.env, RETROCHECK_STORE: ".retrocheck", XDG_STATE_HOME: this.path(".state") };
    this.settings = { cwd: this.folder, encoding: "utf8", env };
    after(() => rmSync(this.folder, { recursive: true }));
  }

  path(name) {
    return join(this.folder, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  write(name, text) {
    writeFileSync(this.path(name), text);
  }

  retrocheck(line, status = 0) {
    const done = spawnSync(RETROCHECK, line.split(" "), this.settings);
    assert.equal(done.status, status, done.stderr);
    return done.stdout;
  }

  compile(source, flags) {
    this.write("main.c", source);
    this.retrocheck(`cc ${flags} -O2 main.c -o main`);
  }

  record(label, ...words) {
    execFileSync("./main", words.map(String), { ...this.settings, env: { ...this.settings.env, RETROCHECK_LABEL: label } });
  }

  /** Gives the viewer's address. */
  async view(...words) {
    const server = spawn(RETROCHECK, ["view", ...words], { ...this.settings, stdio: ["ignore", "pipe", "ignore"] });
    after(() => server.kill());
    this.stopViewer = () => server.kill() && once(server, "exit");
    const [line] = await once(server.stdout, "data", { signal: AbortSignal.timeout(60_000) });
    return String(line).trim();
  }
}

export async function startBrowser() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // Its sandbox does not start for root.
  const browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0 });
  after(() => browser.close());
  return browser;
}

/** The test fails if the page has an error, or asks for anything that is not under `address`. */
export async function open(test, browser, address, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(address.split("#")[0]) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/** Waits until an element has that text. */
export function see(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}
