//! Prints the tables of docs/performance.md, in Markdown: `cargo bench --bench ratios [TABLE]...`.
//!
//! Each time is measured beside its baseline, in the same run. A check that stops short of a run's end fails the
//! benchmark, so that giving up cannot pass for speed. Under `cargo test --bench ratios` every size is at its smallest,
//! which shows that the benchmark works and measures nothing.

mod bench;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/campaign.rs"]
mod campaign;
mod long_runs;
mod many_runs;
mod recording;
mod reports;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;
mod workloads;

use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::bench::Scale;

type PrintTable = fn(Scale);

/// In the order of docs/performance.md.
const TABLES: [(&str, PrintTable); 11] = [
    ("recording", recording::whole_programs),
    ("server", recording::server),
    ("compile", recording::compile),
    ("long-inputs", long_runs::at_inputs),
    ("long-path", long_runs::at_path),
    ("decisions", long_runs::decisions),
    ("visits", long_runs::visits),
    ("many", many_runs::ten_thousand),
    ("cores", many_runs::cores),
    ("million", many_runs::million),
    ("reports", reports::report_and_viewer),
];

#[derive(Parser)]
struct Arguments {
    /// The tables to print [default: all]
    #[arg(value_parser = PossibleValuesParser::new(TABLES.map(|(name, _)| name)))]
    tables: Vec<String>,
    /// Measure at full size. `cargo bench` passes this, and `cargo test` does not
    #[arg(long)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let scale = if arguments.bench { Scale::Full } else { Scale::Smallest };
    if !arguments.bench {
        eprintln!("Every size is at its smallest, so the figures mean nothing. `cargo bench` measures.");
    }
    for (name, print_table) in TABLES {
        if arguments.tables.is_empty() || arguments.tables.iter().any(|chosen| chosen == name) {
            println!("{name}\n");
            let started = Instant::now();
            print_table(scale);
            println!("\n({name} took {} s)\n", started.elapsed().as_secs());
        }
    }
}
