//! Every row against the real glibc.
//!
//! A trial makes one call, then reports its result, `errno`, its buffers and libc's variables. The report becomes an
//! assertion about that same run. If the row or its model rules out what glibc did, the assertion is `violated`.

mod recipes;
mod trial;
mod truth;

use std::time::Duration;

use fastrand::Rng;
use retrocheck_program::library::{self, Row};

use self::recipes::Recipes;
use self::trial::Trial;
use crate::campaign::{Tally, campaign, tested_retrocheck};
use crate::support::{Sandbox, parse_rows};

/// So many rounds in a row try each function.
const ROUNDS_IN_PASS: u64 = 12;
const RECORDINGS: [&[&str]; 4] =
    [&["--record=path"], &["--record=inputs"], &["--record=path"], &["--record=inputs", "--private=dispatch"]];
/// What `malloc` fills new blocks with: in the run that is checked, and in those that show which bytes were written.
const FILLERS: [u8; 4] = [0x5a, 0xc3, 0x96, 0xe1];

fn tried_rows(recipes: &Recipes) -> Vec<(&'static str, &'static Row)> {
    let mut rows: Vec<_> = library::rows().filter(|(name, row)| recipes.needs_trial(name, row)).collect();
    rows.sort_by_key(|&(name, _)| name);
    rows
}

#[test]
fn every_row_has_a_recipe() {
    let recipes = Recipes::read();
    let mut rows = tried_rows(&recipes);
    rows.retain(|(name, row)| recipes.call(name, row, true, &mut Rng::with_seed(1)).is_none());
    assert_eq!(rows.iter().map(|&(name, _)| name).collect::<Vec<_>>(), [""; 0], "these need a line in recipes.txt");
    assert_eq!(
        recipes.names().filter(|name| !library::has_row(name)).collect::<Vec<_>>(),
        [""; 0],
        "these have no row"
    );
}

#[test]
fn rows_allow_what_glibc_does() {
    let recipes = Recipes::read();
    let mut rows = tried_rows(&recipes);
    if !has_c23_functions() {
        rows.retain(|(name, _)| !name.starts_with("__isoc23_"));
    }
    let chosen = std::env::var("FUNCTIONS").ok();
    if let Some(names) = &chosen {
        rows.retain(|(name, _)| names.split(',').any(|it| it == *name));
        assert!(!rows.is_empty(), "none of {names} has a row that is tried");
    }
    // A few chosen functions fit into every round.
    let parts = if chosen.is_some() { 1 } else { ROUNDS_IN_PASS };
    let tally = campaign("rows", ROUNDS_IN_PASS, |seed, sandbox, tally| {
        let (pass, part) = (seed.saturating_sub(1) / ROUNDS_IN_PASS, (seed % parts) as usize);
        // What else a program names changes what replay assumes, so each pass has other neighbours.
        let mut rows = rows.clone();
        Rng::with_seed(pass).shuffle(&mut rows);
        let (mut random, mut trials) = (Rng::with_seed(seed), Vec::new());
        for &(name, row) in rows.iter().skip(part).step_by(parts as usize) {
            // The first pass shows that each recipe works. Later ones spend their time where there is memory to change.
            let count = 1 + row.signature.matches('p').count().min(if pass == 0 { 1 } else { 3 });
            for is_ordinary in (0..count).map(|index| pass == 0 && index == 0) {
                let call = recipes.call(name, row, is_ordinary, &mut random).ok_or(format!("{name} has no recipe"))?;
                trials.push(Trial::new(name, row.signature, call, is_ordinary, &mut random));
            }
        }
        round(&trials, RECORDINGS[((seed + pass) % 4) as usize], sandbox, tally)
    });
    assert!(tally.count("holds") + tally.count("possible") > 10 * tally.count("unknown"), "too little was checked");
}

/// They came with glibc 2.38.
fn has_c23_functions() -> bool {
    let sandbox = Sandbox::new();
    sandbox.write("probe.c", "int __isoc23_strtol(); int main(void) { return __isoc23_strtol(); }");
    sandbox.command(crate::support::CLANG).arg("probe.c").output().is_ok_and(|it| it.status.success())
}

fn program(trials: &[Trial], annotations: &[String]) -> String {
    let mut source = "#include \"bench.h\"\n#include \"props.h\"\n\n".to_owned();
    source.extend(trials.iter().zip(annotations).enumerate().map(|(number, (it, notes))| it.source(number, notes)));
    source += "static void dispatch(int number, char *zero) {\n    switch (number) {\n";
    // The arguments after `count` are for recipes that need a `va_list`.
    source.extend((0..trials.len()).map(|it| format!("    case {it}: trial_{it}(zero, 4, 42, \"word\", 2.5, b);\n")));
    source + "    }\n}\n\nint main(int argc, char **argv) {\n    begin();\n    dispatch(atoi(argv[1]), argv[2]);\n}\n"
}

/// `None` if the call crashed.
fn report(sandbox: &Sandbox, number: usize, filler: u8) -> Option<(u8, Vec<u8>)> {
    let mut command = sandbox.command(sandbox.path("trials"));
    command.args([&number.to_string(), "0"]).write_stdin("12 apples,3.5\n").timeout(Duration::from_secs(30));
    command.env("RETROCHECK_STORE", sandbox.path(if filler == FILLERS[0] { ".retrocheck" } else { "unchecked" }));
    command.env("RETROCHECK_LABEL", number.to_string()).env("TZ", "EAST5SUMMER,M3.2.0,M11.1.0");
    command.env("GLIBC_TUNABLES", format!("glibc.malloc.tcache_count=0:glibc.malloc.perturb={}", !filler));
    let output = command.output().ok().filter(|it| it.status.success() && it.stdout.len() > 3 * truth::ROOM)?;
    Some((filler, output.stdout))
}

fn annotations(sandbox: &Sandbox, number: usize, trial: &Trial) -> Option<String> {
    let mut reports = vec![report(sandbox, number, FILLERS[0])?];
    let mut annotations = format!("    //@ assert values_{number}: {};\n", truth::values(&reports[0].1));
    if !trial.is_poisoned {
        reports.extend(FILLERS[1..].iter().filter_map(|&filler| report(sandbox, number, filler)));
    }
    if reports.len() == FILLERS.len() {
        annotations += &format!("    //@ assert written_{number}: {};\n", truth::initialisation(&reports));
    }
    Some(annotations)
}

fn round(trials: &[Trial], recording: &[&str], sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let retrocheck = |arguments: &[&str]| {
        let output = sandbox.command(tested_retrocheck()).args(arguments).output().map_err(|it| it.to_string())?;
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(1 | 3) if arguments[0] == "check" => Ok(output.stdout),
            _ => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        }
    };
    sandbox.write("bench.h", include_str!("bench.h"));
    sandbox.write("props.h", include_str!("props.h"));
    sandbox.write("trials.c", program(trials, &vec![String::new(); trials.len()]));
    retrocheck(&[&["cc"], recording, &["-w", "-fno-builtin", "trials.c", "-o", "trials", "-lm"]].concat())?;

    let annotations: Vec<_> = trials.iter().enumerate().map(|(number, it)| annotations(sandbox, number, it)).collect();
    sandbox.write(
        "trials.c",
        program(trials, &annotations.iter().map(|it| it.clone().unwrap_or_default()).collect::<Vec<_>>()),
    );
    let verdicts =
        parse_rows(&retrocheck(&["check", "trials.c", "--format", "jsonl"])?).map_err(|it| it.to_string())?;

    let mut faults = vec![Vec::new(); trials.len()];
    let mut is_judged = vec![false; trials.len()];
    for row in verdicts.iter().filter(|it| it.verdict != "unreached") {
        let Some(number) =
            row.assertion.split_once('_').filter(|it| it.1 == row.label).and_then(|it| it.1.parse::<usize>().ok())
        else {
            continue;
        };
        tally.add(&row.verdict);
        is_judged[number] = true;
        let reason = row.reason.as_deref().unwrap_or_default();
        if row.verdict == "violated" || reason.contains("contradicts") || reason.contains("memory error") {
            faults[number].push(format!("{} is {} {reason}", row.assertion, row.verdict));
        }
    }
    let mut message = String::new();
    for (number, trial) in trials.iter().enumerate() {
        match annotations[number] {
            None if trial.must_return => faults[number].push("its ordinary call did not return".into()),
            None => tally.add("crashed"),
            Some(_) if !is_judged[number] => faults[number].push("it counts as unreached".into()),
            Some(_) => {}
        }
        if !faults[number].is_empty() {
            message += &format!("\n{}: {}\n{}", trial.function, faults[number].join("; "), trial.source(number, ""));
        }
    }
    if message.is_empty() { Ok(()) } else { Err(format!("with {recording:?}{message}")) }
}
