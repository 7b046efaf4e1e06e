//! Binds annotations to builds, which may be older than the annotated sources.
//!
//! For each build, [`locate`] finds each clause's targets, [`macros`] expands its text there, [`lower`] type-checks it,
//! and [`link`] joins the clauses that depend on one another. [`diagnose`] then reports what fits no build.
//!
//! Where the sources have changed, `locate` asks [`identity`] for the function, [`diff`] for the place in it, and
//! [`lineage`] for the variables. None of them guesses: without one certain answer, the clause is *unresolved*.
//!
//! A pair `[T; 2]` is today's version and then the build's. A function's *key* is the hash of its name, and a
//! *fingerprint* is a hash of tokens.

mod archive;
mod attempt;
mod diagnose;
mod diff;
mod identity;
mod lineage;
mod link;
mod locate;
mod lower;
mod macros;

use std::collections::BTreeMap;

use retrocheck_program::{Build, UnitId};

use crate::diagnostics::Diagnostics;
use crate::{Bound, Spec};
use archive::LexedBuild;
use attempt::{Attempt, BuildAttempts};
use diagnose::absences;
pub(crate) use diagnose::absences::has_undefined_function;
use diagnose::mistakes::Diagnoser;
use identity::evidence::Evidence;
use locate::targets::{Locator, Target};
use lower::Binder;
use macros::expansions::Expansions;
pub use macros::expansions::{Expansion, ExpansionCache};

pub(crate) fn bind(
    spec: &Spec,
    builds: &[&Build],
    cache: Option<&dyn ExpansionCache>,
) -> Result<Vec<Bound>, Diagnostics> {
    let (lexed_builds, mut mistakes) = (LexedBuild::all(builds), spec.mistakes.clone());
    let mut all_attempts = attempt(spec, &lexed_builds, &Expansions::new(cache), false, &mut mistakes);
    Diagnoser::new(spec, &lexed_builds, false).report(&all_attempts, &mut mistakes);
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    absences::mark_undefined_functions(spec, &lexed_builds, &mut all_attempts);
    let unbuilt = absences::unbuilt_files(spec, &all_attempts);
    all_attempts.iter_mut().take(1).for_each(|of_build| of_build.warnings.merge(&unbuilt));
    Ok(all_attempts.into_iter().map(|of_build| link::link(spec, of_build)).collect())
}

/// Returns the mistakes and the warnings. `build` must be made of today's files.
pub(crate) fn lint(spec: &Spec, build: &Build) -> (Diagnostics, Diagnostics) {
    let (lexed_builds, mut mistakes) = (LexedBuild::all(&[build]), spec.mistakes.clone());
    let mut all_attempts = attempt(spec, &lexed_builds, &Expansions::new(None), true, &mut mistakes);
    let diagnoser = Diagnoser::new(spec, &lexed_builds, true);
    diagnoser.report(&all_attempts, &mut mistakes);
    absences::mark_undefined_functions(spec, &lexed_builds, &mut all_attempts);
    (mistakes, diagnoser.unchecked(&all_attempts[0]))
}

fn attempt(
    spec: &Spec,
    lexed_builds: &[LexedBuild],
    expansions: &Expansions,
    is_lint: bool,
    mistakes: &mut Diagnostics,
) -> Vec<BuildAttempts> {
    let (evidence, needed) = (Evidence::default(), spec.needed());
    let of_build = |archive| {
        let locator = Locator::new(spec, &evidence, archive, is_lint);
        let mut targets = BTreeMap::<UnitId, Vec<Target>>::new();
        let mut attempts = Vec::new();
        for (clause, is_needed) in needed.iter().enumerate() {
            attempts.push(Attempt::default());
            for target in if *is_needed { locator.targets(clause, &mut attempts[clause]) } else { Vec::new() } {
                targets.entry(target.unit).or_default().push(target);
            }
        }
        if is_lint {
            (0..archive.build.units.len() as u32).for_each(|unit| _ = targets.entry(UnitId(unit)).or_default());
        }
        let (logic, warnings) = Default::default();
        let mut binder = Binder { spec, locator: &locator, expansions, attempts, logic, warnings, mistakes };
        for (unit, targets) in targets {
            binder.check_unit(unit, targets);
        }
        binder.allow_for_unread_asserts();
        binder.settle_unowned_invariants();
        binder.compare_called_functions();
        let built_files = (0..spec.files.len()).filter(|&file| !locator.owning_units(file).is_empty()).collect();
        BuildAttempts { attempts: binder.attempts, logic: binder.logic, warnings: binder.warnings, built_files }
    };
    lexed_builds.iter().map(of_build).collect()
}
