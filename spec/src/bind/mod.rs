//! Binds annotations to builds: find each clause's targets, expand macros, check types, then link the clauses.

mod absences;
mod align;
mod archive;
mod cases;
mod changes;
mod counterparts;
mod definitions;
mod evidence;
mod exits;
mod expand;
mod extractions;
mod follow;
mod functions;
mod ghosts;
mod git;
mod heads;
mod homes;
mod judge;
mod labels;
mod likeness;
mod lineage;
mod link;
mod macros;
mod places;
mod rearrangements;
mod renamings;
mod revision;
mod sites;
mod splits;
mod targets;
mod texts;
mod units;
mod unread_asserts;
mod unrecorded;
mod unseen_macros;
mod versions;

use std::collections::BTreeMap;

use retrocheck_program::{Build, UnitId};
use rustc_hash::FxHashMap;

use crate::check::Logic;
use crate::diagnostics::{Diagnostics, Problem};
use crate::typed::Function;
use crate::{Block, Bound, GhostCode, Site, Spec};
pub(crate) use absences::has_undefined_function;
use archive::Archive;
use evidence::Evidence;
use judge::Judge;
use targets::{Locator, Target};

/// What became of one clause in one build.
#[derive(Default)]
struct Attempt {
    /// Without the guard of `assuming`.
    sites: Vec<Site>,
    ghost_code: Vec<GhostCode>,
    /// What a `block` names.
    blocks: Vec<Block>,
    /// The functions that its formula names as blocks.
    functions: FxHashMap<String, Vec<Function>>,
    /// Whether it made sense somewhere.
    is_checked: bool,
    doubt: Option<String>,
    failures: Vec<Failure>,
}

struct Failure {
    problem: Problem,
    /// Whether the build's file is token for token today's.
    is_same_file: bool,
}

/// Binds every clause to one build.
struct Binder<'a, 'b> {
    spec: &'a Spec,
    locator: &'a Locator<'b>,
    /// One for each clause.
    attempts: Vec<Attempt>,
    logic: Logic,
    warnings: Diagnostics,
    mistakes: &'a mut Diagnostics,
}

/// The attempts of one build, with what they share.
struct Outcome {
    attempts: Vec<Attempt>,
    logic: Logic,
    warnings: Diagnostics,
    /// Those of today's annotated files that it compiled.
    built_files: Vec<usize>,
}

pub(crate) fn bind(spec: &Spec, builds: &[&Build]) -> Result<Vec<Bound>, Diagnostics> {
    let (archives, mut mistakes) = (Archive::all(builds), spec.mistakes.clone());
    let mut outcomes = attempt(spec, &archives, false, &mut mistakes);
    Judge::new(spec, &archives, false).report(&outcomes, &mut mistakes);
    if !mistakes.is_empty() {
        return Err(mistakes);
    }
    absences::doubt_undefined_functions(spec, &archives, &mut outcomes);
    let unbuilt = absences::unbuilt_files(spec, &outcomes);
    outcomes.iter_mut().take(1).for_each(|outcome| outcome.warnings.merge(&unbuilt));
    Ok(outcomes.into_iter().map(|outcome| link::link(spec, outcome)).collect())
}

/// The mistakes and the warnings, where `build` is made of today's files.
pub(crate) fn lint(spec: &Spec, build: &Build) -> (Diagnostics, Diagnostics) {
    let (archives, mut mistakes) = (Archive::all(&[build]), spec.mistakes.clone());
    let mut outcomes = attempt(spec, &archives, true, &mut mistakes);
    let judge = Judge::new(spec, &archives, true);
    judge.report(&outcomes, &mut mistakes);
    absences::doubt_undefined_functions(spec, &archives, &mut outcomes);
    (mistakes, judge.unchecked(&outcomes[0]))
}

fn attempt(spec: &Spec, archives: &[Archive], is_lint: bool, mistakes: &mut Diagnostics) -> Vec<Outcome> {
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
        let mut binder = Binder { spec, locator: &locator, attempts, logic, warnings, mistakes };
        for (unit, targets) in targets {
            binder.check_unit(unit, targets);
        }
        binder.allow_for_unread_asserts();
        binder.settle_trials();
        binder.compare_called_functions();
        let built_files = (0..spec.files.len()).filter(|&file| !locator.homes(file).is_empty()).collect();
        Outcome { attempts: binder.attempts, logic: binder.logic, warnings: binder.warnings, built_files }
    };
    archives.iter().map(of_build).collect()
}
