// What `src/view/answers.rs` answers.

import type { Answer, Counts, Verdict } from "../verdicts.js";

export interface Answers {
  runs: { count: number; runs: RunName[] };
  open: boolean;
  overview: { run: RunName; complete: boolean; is_open: boolean; overview: Overview };
  source: Listing;
  passage: Passage;
  verdicts: RunVerdict[];
  progress: Progress;
  step: Trial | null;
}

export interface RunName { id: string; label: string; started: string }
export interface Moment { call: number; step: number }
export interface Call { call: number; function: number }
export interface Callee extends Call { made_at: number | null }
export interface Place { file: string; line: number }
/** A line that was clicked, in the file as it was then. */
export interface Target extends Place { version: string; code: string }
export interface Stamps { sources: string; store: string }

export interface Overview {
  files: { name: string; lines: { number: number; count: number; first: Moment | null }[] }[];
  functions: { name: string; file: number; lines: [number, number]; calls: number; first_call: number | null }[];
  statements: number;
  calls: number;
  stops: string[];
}

export interface Row { old: number | null; today: number | null; is_new_code: boolean; text: string }
export interface Listing { path: string | null; version: string; differs: boolean; rows: Row[] }
export interface Loop { id: number; depth: number; lines: [number, number]; iterations: number; rounds: number; chosen: number }

export interface Step {
  number: number;
  next: number | null;
  previous: number | null;
  file: number;
  line: number;
  round: [number, number] | null;
  is_chosen: boolean;
  is_end: boolean;
  turn: string | null;
  values: { text: string; value: string; is_set: boolean }[];
  variables: [string, string][];
  calls: Call[];
  call_count: number;
}

export interface Passage extends Call {
  callers: { moment: Moment; function: number; line: number }[];
  outer_callers: number;
  previous: Call | null;
  next: Callee | null;
  children: Call[];
  child_count: number;
  arguments: [string, string][];
  result: string | null;
  has_returned: boolean;
  loops: Loop[];
  steps: Step[];
  is_partial: boolean;
}

export interface RunVerdict extends Place {
  name: string;
  text: string;
  /** Where its text is, which `#line` may have put elsewhere. */
  written: Place;
  answer: Answer;
  failure_count: number;
  failures: { moment: Moment | null; shown: { visit: number; certain: boolean; values: string[] } }[];
}

export interface Progress {
  runs: number;
  covered: number;
  violated: number;
  findings: { run: string; place: string; note: string }[];
  drafts: string[];
  advice: string | null;
  next: { run: RunName; alike: [number, number] } | null;
}

export interface Trial {
  name: string;
  counts: Counts;
  verdict: Verdict;
  reason: string | null;
  violations: [RunName, string[]][];
}

/** Where in a run the page is. It is all in the address, so the browser's history and bookmarks work. */
export interface Address {
  run: string;
  call: number;
  step?: number;
  rounds?: [number, number][];
  skipped_children?: number;
  /** The call of the step that is next to go into, if that is not its first. */
  into?: number;
}

/** All that is drawn of one call. */
export interface Scene {
  address: Address;
  overview: Overview;
  passage: Passage;
  step: Step | undefined;
}
