//! What it costs to check one long run.

use crate::bench::{Bench, STRICT_CHECK, Scale};
use crate::support::CLANG;
use crate::table::{figures, geometric_mean, header, row, times};
use crate::workloads::{FULL_INPUT_BYTES, WORKLOADS, Workload};

/// Of checking a workload.
struct Cost {
    /// CPU time without start-up, over the native time for the same work.
    slowdown: f64,
    /// CPU time on the full input, over that on a tenth of it.
    growth: f64,
    megabytes: u64,
}

pub fn at_inputs(scale: Scale) {
    header(&["workload", "`inputs`"]);
    let costs = WORKLOADS.map(|workload| {
        let cost = cost_of_checking(&workload, "inputs", scale);
        row(workload.name, [times(cost.slowdown)]);
        cost
    });
    let worst_growth = costs.iter().map(|cost| cost.growth).fold(0.0, f64::max);
    row("geometric mean", [mean_slowdown(&costs)]);
    row("worst growth for ten times the input", [format!("{worst_growth:.1}x")]);
    row("peak memory", [peak_memory(&costs)]);
}

pub fn at_path(scale: Scale) {
    let costs = WORKLOADS.map(|workload| {
        let cost = cost_of_checking(&workload, "path", scale);
        eprintln!("{}: {}, {} MB", workload.name, times(cost.slowdown), cost.megabytes);
        cost
    });
    header(&["all workloads", "`path`"]);
    row("geometric mean", [mean_slowdown(&costs)]);
    row("peak memory", [peak_memory(&costs)]);
}

fn mean_slowdown(costs: &[Cost]) -> String {
    times(geometric_mean(costs.iter().map(|cost| cost.slowdown)))
}

fn peak_memory(costs: &[Cost]) -> String {
    format!("{} MB", costs.iter().map(|cost| cost.megabytes).fold(0, u64::max))
}

fn cost_of_checking(workload: &Workload, level: &str, scale: Scale) -> Cost {
    let (bench, full_bytes) = (workload.bench(), scale.pick(FULL_INPUT_BYTES, 2_000));
    bench.run(&workload.build_line(scale, CLANG, "plain"));
    bench.run(&workload.build_line(scale, &format!("retrocheck cc --record={level}"), "recorded"));
    let [short, long] = [full_bytes / 10, full_bytes].map(|bytes| {
        let input = workload.input(bytes);
        bench.0.write("input", &input);
        bench.run("rm -rf store && ./recorded 1 <input");
        bench.0.write("program.c", with_final_assertions(workload, input.len()));
        let (usage, rows) = bench.check("program.c", 2);
        for row in rows {
            let allowed: &[&str] = match (row.assertion.as_str(), level) {
                ("ended", _) => &["holds"],
                (_, "inputs") => &["holds", "violated"],
                // The solver may give up on the byte. That `ended` holds shows that all was replayed.
                _ => &["holds", "violated", "possible", "unknown"],
            };
            if let Some(reason) = &row.reason {
                eprintln!("{} on {bytes} bytes: `{}` is unknown: {reason}", workload.name, row.assertion);
            }
            assert!(allowed.contains(&row.verdict.as_str()), "{} at {level}: {row:?}", workload.name);
        }
        usage
    });
    let repeats = scale.pick(workload.repeats, 1);
    let native = bench.run(&format!("./plain {repeats} <input")).cpu / f64::from(repeats);
    // The difference between the checks is nine tenths of the work, and no start-up. Noise must not make it negative.
    let slowdown = (long.cpu - short.cpu).max(0.001) / (0.9 * native);
    Cost { slowdown, growth: long.cpu / short.cpu, megabytes: long.megabytes }
}

/// The source, asking before its last `printf` about one byte of the input and about its length.
fn with_final_assertions(workload: &Workload, input_bytes: usize) -> String {
    let (before, after) = workload.source.split_at(workload.source.rfind("    printf(").expect("a printed result"));
    let input = workload.input_variable;
    format!("{before}    /*@ assert byte: {input}[len / 2] != 77; assert ended: len == {input_bytes}; */\n{after}")
}

pub fn decisions(scale: Scale) {
    let (bench, count) = (Bench::with_program(include_str!("../programs/decisions.c"), ""), scale.pick(1e9, 1e4));
    let [short, long] = [count / 10.0, count].map(|count: f64| {
        bench.run(&format!("rm -rf store && ./recorded {count}"));
        bench.run(STRICT_CHECK)
    });
    let native = bench.run(&format!("./plain {count}"));
    figures([
        ("CPU time of checking a billion decisions, over native", times(long.cpu / native.cpu)),
        ("peak memory", format!("{} MB", long.megabytes)),
        ("the same for a tenth of them", format!("{} MB", short.megabytes)),
    ]);
}

pub fn visits(scale: Scale) {
    let cost = |source, flags, count: u32| {
        let bench = Bench::with_program(source, flags);
        bench.run(&format!("./recorded {}", scale.pick(count, 100)));
        let [bare, checked] = bench.race(scale.pick(3, 1), ["retrocheck verify", STRICT_CHECK]);
        times(checked.cpu / bare.cpu)
    };
    figures([
        ("a million visits, each about a new unknown value", cost(include_str!("../programs/visits.c"), "", 1_000_000)),
        (
            "a hundred million visits about known values",
            cost(include_str!("../programs/known_visits.c"), "--record=inputs", 100_000_000),
        ),
    ]);
}
