//! What recording costs a program, and its build.

use crate::bench::{Bench, Scale};
use crate::support::CLANG;
use crate::table::{figures, geometric_mean, header, row, times};
use crate::workloads::{DUKTAPE, FULL_INPUT_BYTES, WORKLOADS, Workload, require_libraries};

/// Of a recorded workload. The times are ratios to those of the plain one.
struct Cost {
    cpu: f64,
    wall: f64,
    trace_bytes: f64,
}

pub fn whole_programs(scale: Scale) {
    header(&["workload", "what it does", "cost at `path`", "trace, MB", "cost at `inputs`", "trace, MB"]);
    let costs = WORKLOADS.map(|workload| {
        let costs = costs_at_both_levels(&workload, scale);
        let cells = costs.iter().flat_map(|cost| [times(cost.cpu), megabytes(cost.trace_bytes)]);
        row(workload.name, [workload.description.to_owned()].into_iter().chain(cells));
        costs
    });
    let mean_row = |name, ratio: fn(&Cost) -> f64| {
        let [path, inputs] = [0, 1].map(|level| times(geometric_mean(costs.iter().map(|it| ratio(&it[level])))));
        row(name, [String::new(), path, String::new(), inputs, String::new()]);
    };
    mean_row("geometric mean", |cost| cost.cpu);
    mean_row("the same of elapsed time, with a core free for the keeper", |cost| cost.wall);
}

fn costs_at_both_levels(workload: &Workload, scale: Scale) -> [Cost; 2] {
    let (bench, tries, repeats) = (workload.bench(), scale.pick(5, 1), scale.pick(workload.repeats, 1));
    bench.0.write("input", workload.input(scale.pick(FULL_INPUT_BYTES, 2_000)));
    bench.run(&workload.build_line(scale, CLANG, "plain"));
    for level in ["path", "inputs"] {
        bench.run(&workload.build_line(scale, &format!("retrocheck cc --record={level}"), level));
    }
    let line = |name| format!("RETROCHECK_STORE={name}.store ./{name} {repeats} <input >{name}.out");
    let [plain, path, inputs] = bench.race(tries, ["plain", "path", "inputs"].map(line));
    [("path", path), ("inputs", inputs)].map(|(level, recorded)| {
        bench.run(&format!("cmp plain.out {level}.out"));
        let trace_bytes = bench.bytes(&format!("{level}.store/runs")) / f64::from(tries);
        Cost { cpu: recorded.cpu / plain.cpu, wall: recorded.wall / plain.wall, trace_bytes }
    })
}

fn megabytes(bytes: f64) -> String {
    match bytes / 1e6 {
        ..0.01 => "under 0.01".to_owned(),
        small @ ..1.0 => format!("{small:.2}"),
        large => format!("{large:.1}"),
    }
}

pub fn server(scale: Scale) {
    let bench = Bench::with_program(include_str!("../programs/server.c"), "--record-fn=handle");
    let (tries, calls, steps) = scale.pick((3, 1_000_000, 300_000_000), (1, 1_000, 1_000));
    let race = |calls, steps| bench.race(tries, ["plain", "recorded"].map(|name| format!("./{name} {calls} {steps}")));
    let [plain, recorded] = race(calls, 0);
    let bytes = bench.bytes("store/runs") / f64::from(tries * calls);
    let nanoseconds = (recorded.cpu - plain.cpu) * 1e9 / f64::from(calls);
    let [plain_rest, recorded_rest] = race(0, steps);
    figures([
        ("CPU time that recording adds to a call, with the keeper", format!("{nanoseconds:.0} ns")),
        ("stored for a call", format!("{bytes:.1} bytes")),
        ("CPU time of the other functions, over native", times(recorded_rest.cpu / plain_rest.cpu)),
    ]);
}

pub fn compile(scale: Scale) {
    require_libraries();
    let (tries, optimisation) = scale.pick((3, "-O2"), (1, "-O0"));
    let lines = [CLANG, "retrocheck cc"].map(|compiler| format!("{compiler} {optimisation} -w -c {DUKTAPE}"));
    let [plain, recorded] = Bench::with_files(&[]).race(tries, lines);
    figures([("CPU time of `retrocheck cc -O2` on Duktape, over clang's", times(recorded.cpu / plain.cpu))]);
}
