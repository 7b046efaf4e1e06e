import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { FARES, Project } from "./fixture.js";

const project = new Project();
project.compile(FARES, "--record=inputs");
project.record("toddler", 1, 3);
project.write("other.c", FARES);
const address = new URL(await project.view("main.c"));

async function send(path, headers = {}, body) {
  const sent = request(address, { path, headers, method: body ? "POST" : "GET" }).end(body);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, text: await text(response) };
}

function ask(question, headers) {
  return send(`${address.pathname}ask`, { "Content-Type": "application/json", ...headers }, JSON.stringify(question));
}

const { version } = JSON.parse((await ask({ ask: "source", run: "toddler", file: 0 })).text).answer;
const save = (file, text, line = 10) => ({ ask: "step", run: "toddler", step: { kind: "save", place: { file, line, version }, text } });
const snapshot = () => execFileSync("sh", ["-c", "find . -type f | sort | xargs cksum"], project.settings);

test("only its own page is answered", async () => {
  assert.equal(address.hostname, "127.0.0.1");
  const runs = { ask: "runs", text: "" };
  assert.equal((await ask(runs, { Origin: address.origin })).status, 200);
  for (const headers of [
    { Host: "elsewhere.example" },
    { Host: "localhost.elsewhere.example" },
    { Origin: "http://elsewhere.example" },
    { Origin: "http://127.0.0.1:1" },
    { Origin: "null" },
    { "Sec-Fetch-Site": "cross-site" },
  ]) {
    assert.equal((await ask(runs, headers)).status, 403, JSON.stringify(headers));
  }
  assert.equal((await ask(runs, { "Content-Type": "text/plain" })).status, 404);
  assert.equal((await send("/")).status, 403);
  assert.equal((await send("/stamps")).status, 403);
  assert.equal((await send(`${address.pathname}../main.c`)).status, 404);
});

test("it writes nothing but annotations, and only in the given sources", async () => {
  const before = snapshot();
  for (const [question, reason] of [
    [save("other.c", "age > 0"), /not among the given sources/],
    [save("main.c", "age > 0;\nsystem(0)"), /error/],
    [save("main.c", "age > 0", 999), /no line 999/],
    [save("main.c", "age > 0; assert cents > 0"), /one clause at a time/],
    [{ ask: "passage", run: "toddler", focus: { call: 99 } }, /no call 99/],
    [{ ask: "source", run: "toddler", file: 99 }, /no such file/],
    [{ ask: "anything" }, /unknown variant/],
  ]) {
    const answer = await ask(question);
    assert.ok(answer.status >= 400, answer.text);
    assert.match(answer.text, reason);
  }
  assert.equal((await ask({ ask: "progress", skipped: [] })).status, 200);
  assert.equal(snapshot(), before);
});
