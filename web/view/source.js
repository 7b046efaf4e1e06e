// The source, with the path beside it and the values on the lines that set them.

import { counted, make, number, styled } from "../dom.js";
import { fragment, go, link, moveButton } from "./address.js";

/** @import { Listing, Loop, Row, RunVerdict, Scene, Step, Target } from "./data.js" */

/** So many lines are drawn on each side of the function. */
const LINES_AROUND = 1500;
/** In characters. Longer code wraps, so that values stay in sight. */
const WIDEST_CODE = 62;
const WIDEST_COLUMN = 30;
const ANNOTATION = /^\s*\/[/*]@/;

/**
 * @param {Scene} scene
 * @param {Listing} listing
 * @param {RunVerdict[]} verdicts
 * @param {(target: Target) => void} chooseTarget
 */
export function drawSource(scene, listing, verdicts, chooseTarget) {
  const [{ overview, passage }, { path, rows }] = [scene, listing];
  const { file, lines } = overview.functions[passage.function];
  const [first, last] = lines.map((line) => rows.findIndex((row) => row.old === line));
  const uses = new Map(overview.files[file].lines.map((use) => [use.number, use]));
  const widths = new Map(passage.loops.map((loop) => [loop, columnWidth(scene, loop)]));
  const start = Math.max(0, first - LINES_AROUND);
  const current = currentRows(scene, file, rows);
  let line = 0;

  const drawn = rows.slice(start, last + LINES_AROUND).flatMap((row, offset) => {
    line = row.old ?? line;
    const isInside = start + offset >= first && start + offset <= last;
    const use = uses.get(row.old ?? 0);
    const steps = passage.steps.filter((step) => isInside && !step.is_end && step.file === file && step.line === row.old);
    const around = passage.loops.filter(({ lines }) => isInside && lines[0] <= line && line + Number(!row.old) <= lines[1]);
    const verdict = verdicts.find(({ written }) => written.file === path && written.line === row.today)?.answer.verdict;
    const classes = [
      !isInside ? "outside" : steps.length ? "ran" : use ? "skipped" : "between",
      use?.count === 0 && "never",
      row.is_new_code ? "added" : listing.differs && !row.today && row.text.trim() && "replaced",
      row.today && ANNOTATION.test(row.text) && `annotation ${verdict ?? ""}`,
      current.includes(row) && "current",
    ];
    const moment = steps.length ? { call: passage.call, step: (steps.find((it) => it.is_chosen) ?? steps[0]).number } : use?.first;
    const element = make(
      "tr",
      classes.filter(Boolean).join(" "),
      make("td", { className: "count", title: "How often the line ran in the whole run" }, use?.count ? `${number(use.count)}×` : ""),
      pathCell(around, row),
      numberCell(row, listing, chooseTarget),
      make("td", { className: "code", colSpan: steps.length ? 1 : 2 }, moment ? link(moment, row.text) : row.text),
      steps.length > 0 && make("td", "values", valueCells(scene, steps, widths)),
    );
    // The keyboard passes only through the function at hand.
    if (!isInside) element.querySelectorAll("a, button").forEach((stop) => stop.setAttribute("tabindex", "-1"));
    const begun = around.filter(({ lines }) => lines[0] === row.old);
    return [...begun.map((loop) => roundsRow(scene, loop, around, widths.get(loop) ?? 0)), element];
  });
  const loops = Math.max(0, ...passage.loops.map(({ depth }) => depth + 1));
  const ran = rows.filter((row) => passage.steps.some((step) => step.line === row.old));
  const longest = Math.max(0, ...ran.map(({ text }) => text.replaceAll("\t", "    ").length));
  return styled(make("table", {}, make("tbody", {}, drawn)), { "--loops": loops, "--code": Math.min(longest, WIDEST_CODE) });
}

/**
 * At the end of a block, the annotations before its brace are what is visited.
 *
 * @type {(scene: Scene, file: number, rows: Row[]) => Row[]}
 */
function currentRows({ step }, file, rows) {
  if (step?.file !== file) return [];
  const last = rows.findIndex((row) => row.old === step.line);
  /** @param {Row} row */
  const isComment = ({ old, is_new_code, text }) => (old === null && !is_new_code) || ANNOTATION.test(text);
  let first = last;
  while (step.is_end && first > 0 && isComment(rows[first - 1])) first--;
  return rows.slice(first, last + 1);
}

/** @type {(row: Row, listing: Listing, chooseTarget: (target: Target) => void) => HTMLElement} */
function numberCell({ old, today, text }, { path: file, version }, chooseTarget) {
  if (!file || !today) {
    const title = "This line of the build is not in the given sources";
    return make("td", "number", make("button", { disabled: true, title }, `(${old})`));
  }
  const onclick = () => chooseTarget({ file, line: today, version, code: text.trim() });
  const title = `Write before line ${today}`;
  return make("td", "number", make("button", { onclick, title, ariaLabel: title, name: title, value: String(today) }, today));
}

/** @type {(loops: Loop[], row?: Row) => HTMLElement} */
function pathCell(loops, row) {
  const brackets = loops.map(({ depth, lines }) => {
    const ends = [lines[0] === row?.old && "opens", lines[1] === row?.old && "closes"];
    return styled(make("i", ["loop", ...ends].filter(Boolean).join(" ")), { "--depth": depth });
  });
  return make("td", "path", make("i", "track"), brackets);
}

/**
 * They begin near the chosen one, which must not be off the screen.
 *
 * @type {(scene: Scene, loop: Loop) => number[]}
 */
function shownRounds({ passage }, loop) {
  const rounds = new Set(passage.steps.flatMap(({ round }) => (round?.[0] === loop.id ? [round[1]] : [])));
  return [...rounds].filter((round) => round >= loop.chosen - 1);
}

/** @type {(steps: Step[], loop: Loop, round: number) => Step[]} */
function inRound(steps, loop, round) {
  return steps.filter((step) => step.round?.[0] === loop.id && step.round[1] === round);
}

/** @type {(scene: Scene, loop: Loop) => number} */
function columnWidth(scene, loop) {
  const lengths = shownRounds(scene, loop).flatMap((round) => {
    const steps = inRound(scene.passage.steps, loop, round);
    const cells = steps.map(({ line }) => roundCell(scene, scene.passage.steps.filter((step) => step.line === line), loop, round));
    return [`round ${number(round)}`.length, ...cells.map((each) => each.textContent?.length ?? 0)];
  });
  return Math.min(WIDEST_COLUMN, Math.max(0, ...lengths) + 1);
}

/** @type {(scene: Scene, steps: Step[], widths: Map<Loop, number>) => HTMLElement[]} */
function valueCells(scene, steps, widths) {
  const loop = scene.passage.loops.findLast(({ id }) => steps.some(({ round }) => round?.[0] === id));
  if (!loop) return steps.length ? [cell(scene, steps)] : [];
  return shownRounds(scene, loop).map((round) => inColumn(roundCell(scene, steps, loop, round), loop, round, widths.get(loop) ?? 0));
}

/**
 * Of one line's steps. Those before the loop, as in the head of a `for`, go with its first round.
 *
 * @type {(scene: Scene, steps: Step[], loop: Loop, round: number) => HTMLElement}
 */
function roundCell(scene, steps, loop, round) {
  const before = steps.filter((step) => round === 1 && step.is_chosen && step.round?.[0] !== loop.id);
  return cell(scene, [...before, ...inRound(steps, loop, round)]);
}

/** @type {(cell: HTMLElement, loop: Loop, round: number, width: number) => HTMLElement} */
function inColumn(cell, { chosen }, round, width) {
  cell.classList.toggle("earlier", round < chosen);
  cell.classList.toggle("chosen", round === chosen);
  return styled(cell, { "--width": width });
}

/**
 * What some steps did. In a loop there is no room for what they only read.
 *
 * @type {(scene: Scene, steps: Step[]) => HTMLElement}
 */
function cell({ overview, passage }, steps) {
  const parts = steps.flatMap((step) => {
    const here = { call: passage.call, step: step.number };
    const calls = step.calls.map(({ call, function: callee }) => {
      return make("a", { className: "call", href: fragment({ call }) }, `${overview.functions[callee].name}()`);
    });
    const values = step.values.filter(({ is_set }) => is_set || !step.round).map(({ text, value, is_set }) => {
      return link(here, is_set ? make("b", {}, `${text} = ${value}`) : `${text} is ${value}`);
    });
    const turn = step.turn === "true" || step.turn === "false" ? [link(here, make("span", step.turn, step.turn))] : [];
    return [...calls, ...values, ...turn];
  });
  const title = steps.flatMap(({ values }) => values.map((it) => `${it.text} ${it.is_set ? "=" : "is"} ${it.value}`));
  return make("span", { className: "cell", title: title.join("\n") }, parts.flatMap((part, index) => [index > 0 && ", ", part]));
}

/** @type {(scene: Scene, loop: Loop, around: Loop[], width: number) => HTMLElement} */
function roundsRow(scene, loop, around, width) {
  const others = scene.passage.loops.filter((other) => other !== loop && other.depth <= loop.depth);
  /** @type {(round: number) => {call: number, rounds: [number, number][]}} */
  const at = (round) => ({
    call: scene.passage.call,
    rounds: [[loop.id, round], ...others.map(({ id, chosen }) => /** @type {[number, number]} */ ([id, chosen]))],
  });
  /** @type {(text: string, ariaLabel: string, round: number) => HTMLElement} */
  const turn = (text, ariaLabel, round) => {
    const to = round >= 1 && round <= loop.rounds ? at(round) : undefined;
    return Object.assign(moveButton(text, `${ariaLabel} of ${loop.id}`, to), { ariaLabel });
  };
  const box = make("input", { type: "number", min: "1", max: String(loop.rounds), value: String(loop.chosen), ariaLabel: "Round" });
  box.name = `Round of ${loop.id}`;
  box.onchange = () => box.value && box.reportValidity() && go(at(box.valueAsNumber));
  const heads = shownRounds(scene, loop).map((round) => {
    return inColumn(make("span", "cell", link(at(round), `round ${number(round)}`)), loop, round, width);
  });
  const controls = [turn("‹", "Previous round", loop.chosen - 1), box, turn("›", "Next round", loop.chosen + 1)];
  return make(
    "tr",
    "rounds between",
    make("td"),
    pathCell(around.filter(({ depth }) => depth < loop.depth)),
    make("td"),
    make("td", "code", `↻ ${counted(loop.iterations, "iteration")} `, controls),
    make("td", "values", heads),
  );
}
