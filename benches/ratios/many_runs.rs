//! What it costs to record and check many short runs.

use fastrand::Rng;

use crate::bench::{Bench, STRICT_CHECK, Scale, Usage};
use crate::support::{CLANG, without_annotations};
use crate::table::{figures, header, row, times};

const MAXIMUM: &str = include_str!("../programs/maximum.c");

pub fn ten_thousand(scale: Scale) {
    let [path, inputs] = ["path", "inputs"].map(|level| maximum_figures(level, scale.pick(10_000, 10)));
    header(&["what", "`path`", "`inputs`"]);
    for ((what, path), (_, inputs)) in path.into_iter().zip(inputs) {
        row(what, [path, inputs]);
    }
}

fn maximum_figures(level: &str, runs: usize) -> [(&'static str, String); 6] {
    let unannotated = String::from_utf8(without_annotations(MAXIMUM.as_bytes())).expect("UTF-8");
    let bench = Bench::with_program(&unannotated, &format!("--record={level}"));
    let mut rng = Rng::with_seed(1);
    let line = |label| {
        let numbers = Vec::from_iter((0..rng.u8(8..=24)).map(|_| rng.u32(..1000).to_string()));
        format!("RETROCHECK_LABEL={label} $1 {}\n", numbers.join(" "))
    };
    bench.0.write("runs.sh", String::from_iter((0..runs).map(line)));
    let [plain, recorded] = bench.race(1, ["sh runs.sh ./plain", "sh runs.sh ./recorded"]);
    let (added_cpu, bytes) = ((recorded.cpu - plain.cpu) / runs as f64, bench.bytes("store") / runs as f64);

    let check = |source: &str, assertions| {
        bench.0.write("program.c", source);
        let (usage, rows) = bench.check("program.c", assertions * runs);
        rows.iter().for_each(|row| assert_ne!(row.verdict, "unknown", "{row:?}"));
        usage
    };
    let (first, unchanged) = (check(MAXIMUM, 1), check(MAXIMUM, 1));
    let one_more = check(&MAXIMUM.replace("    return m;", "    //@ assert not_less: m >= a[0];\n    return m;"), 2);
    let over_first = |again: Usage| times(again.wall / first.wall);
    [
        ("CPU time that recording adds to a process, with its keeper", format!("{:.2} ms", added_cpu * 1e3)),
        ("stored for a run", format!("{bytes:.0} bytes")),
        ("checking all", format!("{:.2} s", first.wall)),
        ("its CPU time, over that of running them", times(first.cpu / plain.cpu)),
        ("asking again unchanged, over the first time", over_first(unchanged)),
        ("asking again with one more assertion, over the first time", over_first(one_more)),
    ]
}

#[derive(Clone, Copy)]
enum RunKind {
    Process,
    Call,
}

/// A store of runs that each sort `length` numbers.
fn recorded_sorts(kind: RunKind, runs: u32, length: u32) -> Bench {
    let (flags, how) = match kind {
        RunKind::Process => ("", "fork"),
        RunKind::Call => ("--record-fn=job", ""),
    };
    let bench = Bench::with_files(&[("program.c", include_str!("../programs/sorts.c"))]);
    bench.run(&format!("{CLANG} -O2 -DLAUNCHER -c program.c -o launcher.o"));
    bench.run(&format!("retrocheck cc {flags} -O2 -DLENGTH={length} program.c launcher.o -o recorded"));
    let half = runs / 2;
    bench.run(&side_by_side(&format!("./recorded 0 {half} {how}"), &format!("./recorded {half} {runs} {how}")));
    bench
}

/// A line of shell that runs two at once, and fails if either does.
fn side_by_side(one: &str, other: &str) -> String {
    format!("{one} & {other} && wait $!")
}

pub fn cores(scale: Scale) {
    let bench = recorded_sorts(RunKind::Process, scale.pick(10_000, 10), 24);
    let [one_job, two_jobs] = [1, 2].map(|jobs| format!("{STRICT_CHECK} -j{jobs}"));
    // Two cores that share their hardware do less than twice the work of one, whatever they run.
    let two_checks = side_by_side(&one_job, &one_job);
    let [one_job, two_jobs, two_checks] = bench.race(scale.pick(3, 1), [one_job, two_jobs, two_checks]);
    figures([
        ("speed on two cores, over that on one", times(one_job.wall / two_jobs.wall)),
        ("cores that are busy meanwhile", format!("{:.2}", two_jobs.cpu / two_jobs.wall)),
        ("speed of two separate checks at once, over that of one", times(2.0 * one_job.wall / two_checks.wall)),
    ]);
}

pub fn million(scale: Scale) {
    let [few, many] = scale.pick([10_000, 1_000_000], [10, 20]).map(|runs| {
        let [processes, calls] = [RunKind::Process, RunKind::Call].map(|kind| recorded_sorts(kind, runs, 12));
        // The cache is on, as users have it, and starts empty.
        let check = |bench: &Bench| {
            let usage = bench.run("retrocheck check --fail-on possible,unknown --format jsonl");
            bench.run("rm -r store/cache");
            (usage.cpu / f64::from(runs), usage.megabytes)
        };
        let loose = check(&processes);
        processes.run("retrocheck pack");
        [loose, check(&processes), check(&calls)]
    });
    header(&["a million runs", "CPU time for each", "over that at 10,000 runs", "largest process"]);
    let kinds = ["processes, a file each", "processes, packed", "calls"];
    for ((kind, (cpu_of_few, _)), (cpu, megabytes)) in kinds.into_iter().zip(few).zip(many) {
        row(kind, [format!("{:.0} µs", cpu * 1e6), times(cpu / cpu_of_few), format!("{megabytes} MB")]);
    }
}
