//! One seed: a plain run for the truth, then a recorded run and its verdicts at each level.

use std::path::Path;
use std::process::Output;

use anyhow::{Context, Result, ensure};
use assert_cmd::Command;
use fastrand::Rng;

use crate::claims::{Claim, claims};
use crate::compiled::same_rows;
use crate::generate::{Program, generate};
use crate::probes::{self, ENDLESS};
use crate::support::{CLANG, Row, Sandbox, parse_rows};

pub const LEVELS: [&str; 2] = ["path", "inputs"];

pub enum TrialResult {
    /// The plain program loops too long.
    Skipped,
    /// For each level, a row for each claim.
    Checked { has_input: bool, claims: Vec<Claim>, rows: Vec<Vec<Row>> },
}

pub fn run(seed: u64, retrocheck: &Path, sandbox: &Sandbox) -> Result<TrialResult> {
    let mut random = Rng::with_seed(seed);
    let program = generate(seed, &mut random, sandbox)?;
    let probes = probes::choose(&program.source, &mut random)?;
    sandbox.write("command", format!("{}\n{}\n", program.flags.join(" "), program.arguments.join(" ")));

    // Unoptimised, it is the quickest to build and the least likely to be built wrongly.
    sandbox.write("plain.c", probes::reporting(&program.source, &probes));
    succeed(sandbox.command(CLANG).args(&program.flags).args(["-O0", "plain.c", "-o", "plain"]))?;
    let plain = sandbox.command(sandbox.path("plain")).args(&program.arguments).output()?;
    if plain.status.code() == Some(ENDLESS) {
        return Ok(TrialResult::Skipped);
    }
    ensure!(plain.status.success(), "the plain program ended with {}", plain.status);
    let visits = probes::read_report(&String::from_utf8_lossy(&plain.stderr), probes.len())?;
    let claims = claims(&probes, &visits, &mut random);

    sandbox.write("program.c", &program.source);
    for level in LEVELS {
        record(&program, level, retrocheck, &plain, sandbox).with_context(|| format!("at `{level}`"))?;
    }
    let annotation =
        |(index, claim): (usize, &Claim)| (claim.line, format!("//@ assert c{index}: {};", claim.condition));
    sandbox.write("program.c", probes::inserting(&program.source, claims.iter().enumerate().map(annotation)));
    let rows = LEVELS.iter().map(|level| check(level, claims.len(), retrocheck, sandbox)).collect::<Result<_>>()?;
    Ok(TrialResult::Checked { has_input: !program.arguments.is_empty(), claims, rows })
}

fn record(program: &Program, level: &str, retrocheck: &Path, plain: &Output, sandbox: &Sandbox) -> Result<()> {
    let mut compiler = sandbox.command(retrocheck);
    compiler.args(["cc", &format!("--record={level}")]).args(&program.flags).args(["program.c", "-o", "recorded"]);
    succeed(&mut compiler)?;
    let mut recorded = sandbox.command(sandbox.path("recorded"));
    let recorded = succeed(recorded.args(&program.arguments).env("RETROCHECK_STORE", sandbox.path(level)))?;
    ensure!(
        recorded.stdout == plain.stdout && recorded.stderr.is_empty(),
        "recording changed the output: {recorded:?}"
    );
    Ok(())
}

fn check(store: &str, claims: usize, retrocheck: &Path, sandbox: &Sandbox) -> Result<Vec<Row>> {
    if claims == 0 {
        return Ok(Vec::new());
    }
    let [interpreted, compiled] = ["never", "all"].map(|policy| check_by(policy, store, claims, retrocheck, sandbox));
    let interpreted = interpreted?;
    same_rows(&interpreted, &compiled?)?;
    Ok(interpreted)
}

/// `policy` says which functions replay compiles.
fn check_by(policy: &str, store: &str, claims: usize, retrocheck: &Path, sandbox: &Sandbox) -> Result<Vec<Row>> {
    let arguments = ["check", "program.c", "--store", store, "--format", "jsonl", "--no-cache"];
    let output = sandbox.command(retrocheck).args(arguments).env("RETROCHECK_COMPILE", policy).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        matches!(output.status.code(), Some(0 | 1 | 3)),
        "check ended with {} at `{store}`\n{errors}",
        output.status
    );
    let mut rows = parse_rows(&output.stdout)?;
    rows.sort_by_key(|row| row.assertion[1..].parse::<usize>().ok());
    ensure!(rows.len() == claims, "{} verdicts for {claims} assertions at `{store}`", rows.len());
    Ok(rows)
}

fn succeed(command: &mut Command) -> Result<Output> {
    let output = command.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{:?} ended with {}\n{errors}", command.get_program(), output.status);
    Ok(output)
}
