// What `src/report/check/html.rs` puts into the page.

import type { Answer } from "../verdicts.js";

export interface Report {
  version: string;
  errors: string[];
  /** Each with its place. */
  warnings: string[];
  /** Like "12 runs are missing". */
  missing: string | null;
  /** Sentences on the runs that are missing, and on those that sampling passed over. */
  omissions: string[];
  assertions: Assertion[];
  builds: { id: string; commit: string | null }[];
  answers: Answer[][];
  runs: { ids: string[]; labels: string[]; started: number[]; builds: number[]; answers: number[]; cut_short: number[] };
  surveyed: number;
  functions: { name: string; file: string; line: number; runs: number; covered: boolean }[];
}

export interface Assertion {
  name: string;
  tags: string[];
  file: string;
  line: number;
  text: string;
  traits: { what: string; code: string | null; violating: number[]; holding: number[]; is_sampled: boolean }[];
  listed: Violation[];
}

export interface Violation {
  run: number;
  values: string[];
  visits: { visit: number; certain: boolean; shown: string[]; values: string[] }[];
}
