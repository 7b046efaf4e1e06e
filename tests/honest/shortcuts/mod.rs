//! A verdict must not depend on the way to it: each fast path has to agree with the general one.

mod asking;
mod calls;
mod conditions;
mod program;
mod strings;

use anyhow::{Result, ensure};
use fastrand::Rng;

use self::asking::{Asker, Verdicts, agree};
use self::conditions::Conditions;
use self::program::{Assertions, Program};
use crate::campaign::{Tally, campaign};
use crate::support::Sandbox;

fn run(name: &str, rounds: u64, round: fn(&mut Rng, &Sandbox, &mut Tally) -> Result<()>) {
    let tally = campaign(name, rounds, |seed, sandbox, tally| {
        round(&mut Rng::with_seed(seed), sandbox, tally).map_err(|error| format!("{error:#}"))
    });
    assert!(tally.count("holds") > 0 && tally.count("violated") > 0, "nothing was settled");
}

#[test]
fn known_values_are_evaluated_as_any_others() {
    run("known-values", 6, known_values);
}

#[test]
fn a_call_from_an_annotation_gives_what_the_real_one_did() {
    run("calls", 6, calls::round);
}

#[test]
fn string_functions_are_exact_in_a_call_from_an_annotation() {
    run("strings", 16, strings::round);
}

#[test]
fn a_verdict_does_not_depend_on_what_else_was_asked() {
    run("company", 3, company);
}

/// The short way through a visit gives up at a call, so one in front leaves a condition to the general evaluator.
fn known_values(random: &mut Rng, sandbox: &Sandbox, tally: &mut Tally) -> Result<()> {
    let program = Program::sound(random);
    let asker = Asker::record(sandbox, &program.source(&Assertions::default()), &program.arguments, random)?;
    let mut conditions = Conditions::plain(random);
    let conditions = Vec::from_iter((0..60).map(|_| conditions.truth(3)).flat_map(|it| [format!("!{it}"), it]));
    let ask = |before: &str| {
        let conditions = conditions.iter().map(|condition| format!("{before}{condition}")).collect();
        asker.write(&program.source(&Assertions { conditions, ..Assertions::default() }));
        asker.check("--no-cache")
    };
    agree("after a call", &ask("")?, &ask("same(1) == 1 && ")?, tally)
}

fn company(random: &mut Rng, sandbox: &Sandbox, tally: &mut Tally) -> Result<()> {
    let program = if random.u8(..3) == 0 { Program::faulty(random) } else { Program::sound(random) };
    let asker = Asker::record(sandbox, &program.source(&Assertions::default()), &program.arguments, random)?;
    let mut assertions = Assertions::new(16, random);
    asker.write(&program.source(&assertions));
    let together = asker.check("--no-cache")?;
    agree("in `show`", &together, &asker.show()?, tally)?;

    // What one assertion leaves in the cache must serve the next check as well.
    let mut names = Vec::from_iter(together.keys());
    random.shuffle(&mut names);
    for name in names.into_iter().take(4).map(String::as_str).chain([program::AT_END]) {
        let expected = Verdicts::from([(name.to_owned(), together[name].clone())]);
        agree("alone", &expected, &asker.check(&format!("--only {name}"))?, tally)?;
    }
    agree("partly from the cache", &together, &asker.check("")?, tally)?;
    agree("from the cache", &together, &asker.check("")?, tally)?;

    let (at_end, is_whole) = (&together[program::AT_END].verdict, asker.replays_to_the_end()?);
    ensure!((at_end == "holds") == is_whole, "the last assertion is {at_end}, but `verify` says {is_whole}");
    tally.add(if is_whole { "runs replayed to the end" } else { "runs with a stop" });

    for _ in 0..2 {
        assertions.edit(random);
        asker.write(&program.source(&assertions));
        agree("from the cache after an edit", &asker.check("--no-cache")?, &asker.check("")?, tally)?;
    }
    Ok(())
}
