//! Where in a build each clause is to be type-checked.

use std::cell::RefCell;
use std::rc::Rc;

use retrocheck_program::UnitId;
use retrocheck_program::source::{PlaceId, Role, SourceFunctionId, SourceModel, StatementKind, TypeId};
use rustc_hash::FxHashMap;

use super::owning_units::OwningUnits;
use super::places::{self, Located, Nowhere};
use super::unrecorded::UnrecordedCache;
use super::versions::Versions;
use crate::bind::archive::{Inclusion, LexedBuild, OldFile};
use crate::bind::attempt::{Attempt, Failure};
use crate::bind::diff::follow::{self, Seek};
use crate::bind::identity::counterparts::{Counterparts, FunctionQuery};
use crate::bind::identity::evidence::Evidence;
use crate::bind::identity::renamings::Renamings;
use crate::bind::lineage::Aliases;
use crate::diagnostics::Problem;
use crate::read::written::{Anchor, Block, Clause, Formula};
use crate::read::{Position, anchors};
use crate::{Spec, c};

/// One of today's functions, by the indexes of its file and of itself.
pub type TodaysFunction = (usize, usize);

/// A function of the build, as one unit compiled it.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub file: &'a OldFile<'a>,
    pub text: &'a c::Function,
    pub inclusion: Inclusion<'a>,
}

/// One unit, function or place of a build at which a clause is type-checked.
#[derive(Clone)]
pub struct Target<'a> {
    pub clause: usize,
    pub unit: UnitId,
    pub function: Option<SourceFunctionId>,
    /// The type of a function that the unit only declares. Such a target has no sites.
    pub declared: Option<TypeId>,
    /// Today's definition of the function, and the build's, where they were matched by their text.
    pub versions: Option<(TodaysFunction, Compiled<'a>)>,
    pub place: Option<PlaceId>,
    /// How many macro directives come before the place, if that is certain.
    pub macros: Option<usize>,
    pub is_same_file: bool,
    pub aliases: Aliases,
}

/// Finds the targets of clauses in one build.
pub struct Locator<'a> {
    pub spec: &'a Spec,
    pub archive: &'a LexedBuild<'a>,
    pub is_lint: bool,
    pub evidence: &'a Evidence,
    counterparts: RefCell<FxHashMap<TodaysFunction, Rc<Counterparts<'a>>>>,
    pub owning_units: RefCell<FxHashMap<usize, Rc<OwningUnits>>>,
    pub other_programs: RefCell<FxHashMap<usize, bool>>,
    pub versions: Versions<'a>,
    pub unrecorded_cache: UnrecordedCache<'a>,
}

impl Target<'_> {
    pub fn in_unit(clause: usize, unit: UnitId, is_same_file: bool) -> Self {
        let (function, declared, versions, place, macros, aliases) = Default::default();
        Self { clause, unit, function, declared, versions, place, macros, is_same_file, aliases }
    }

    /// Today's file that defines the target's function, or else `otherwise`.
    pub fn todays_file(&self, otherwise: usize) -> usize {
        self.versions.map_or(otherwise, |((file, _), _)| file)
    }
}

impl<'a> Locator<'a> {
    pub fn new(spec: &'a Spec, evidence: &'a Evidence, archive: &'a LexedBuild<'a>, is_lint: bool) -> Self {
        let (counterparts, owning_units, other_programs, versions, unrecorded_cache) = Default::default();
        Self {
            spec,
            archive,
            is_lint,
            evidence,
            counterparts,
            owning_units,
            other_programs,
            versions,
            unrecorded_cache,
        }
    }

    pub fn model(&self, unit: UnitId) -> &'a SourceModel {
        &self.archive.build.units[unit.0 as usize].source
    }

    pub fn subject(&self, (file, function): TodaysFunction) -> FunctionQuery<'a> {
        FunctionQuery::new(&self.spec.today, &self.spec.files[file], function, self.evidence)
    }

    pub fn counterparts(&self, today: TodaysFunction) -> Rc<Counterparts<'a>> {
        let find = || {
            let (subject, revision) = (&self.subject(today), &*self.revision(today.0));
            Rc::new(Renamings { subject, archive: self.archive, revision }.counterparts())
        };
        self.counterparts.borrow_mut().entry(today).or_insert_with(find).clone()
    }

    /// Each compilation of one of today's functions. Sets `unresolved` where there may be others.
    pub fn compilations(&self, today: TodaysFunction, unresolved: &mut Option<String>) -> Vec<Compiled<'a>> {
        let counterparts = self.counterparts(today);
        let inclusions = |&(file, text): &(&'a OldFile, _)| {
            file.inclusions.iter().map(move |&inclusion| Compiled { file, text, inclusion })
        };
        let all: Vec<Compiled> = counterparts.found.iter().flat_map(inclusions).collect();
        let is_compiled = all.iter().any(|it| !places::is_left_out(&it.file.code, it.text, it.inclusion));
        let why_maybe_replaced = || (!is_compiled).then(|| self.why_maybe_replaced(today, &all)).flatten();
        *unresolved = (counterparts.unresolved.clone())
            .or_else(|| self.unrecorded(today, is_compiled))
            .or_else(why_maybe_replaced)
            .or(unresolved.take());
        all
    }

    /// Why other code may have done the work of a function that the build left out, by an `#if` that has since changed.
    fn why_maybe_replaced(&self, today: TodaysFunction, left_out: &[Compiled]) -> Option<String> {
        let c::Function { name, conditions, head, .. } = &self.spec.files[today.0].code.functions[today.1];
        let is_left_out_today = |it: &Compiled| {
            it.text.conditions == *conditions
                && !(self.is_recorded(name) && self.tests_changed_macro(today.0, it.inclusion.unit, 0..head.start))
        };
        if left_out.iter().all(is_left_out_today) {
            return None;
        }
        let (subject, revision) = (&self.subject(today), &*self.revision(today.0));
        match self.is_recorded(name) {
            true => Some(format!("this build left this `{name}` out, and had another in its place")),
            false => Renamings { subject, archive: self.archive, revision }.why_maybe_present(),
        }
    }

    pub fn targets(&self, clause: usize, attempt: &mut Attempt) -> Vec<Target<'a>> {
        let written = &self.spec.written[clause];
        for part in written.formula.iter().flat_map(Formula::parts) {
            if let Formula::Every(Block::Function(name), _) | Formula::Some(Block::Function(name), _) = part {
                match self.functions_named(name, written.file, "block or function") {
                    Ok(functions) => _ = attempt.functions.insert(name.text.clone(), functions),
                    Err(problem) => attempt.failures.push(Failure { problem, is_same_file: true }),
                }
            }
        }
        match written.anchor {
            _ if written.unsupported.is_some() || !attempt.failures.is_empty() => Vec::new(),
            _ if self.spec.files[written.file].code.is_dead(written.gap) => Vec::new(),
            Anchor::Statement { function, position } => self.statement(clause, function, position, attempt),
            Anchor::Definition { function } => self.definition(clause, (written.file, function), attempt),
            Anchor::Prototype { name } => self.prototype(clause, name, attempt),
            Anchor::File => self.at_file_level(clause),
        }
    }

    fn statement(&self, clause: usize, function: usize, position: Position, attempt: &mut Attempt) -> Vec<Target<'a>> {
        let written = &self.spec.written[clause];
        let (today, code) = ((written.file, function), &self.spec.files[written.file].code);
        let name = &code.functions[function].name;
        let is_of_statement =
            written.clause.is_of_loop() || written.clause.is_of_contract() || written.clause == Clause::Block;
        let seek = if is_of_statement { Seek::Statement } else { Seek::Gap };
        let unmarked = format!("this build did not mark that place in `{name}`");
        let mut targets = Vec::new();
        for compiled in self.compilations(today, &mut attempt.unresolved) {
            let Compiled { file: old, text, inclusion } = compiled;
            let is_same_file = old.code.fingerprint == code.fingerprint;
            let locals = self.locals(today, compiled);
            let revision = self.revision(written.file);
            let Some(followed) = follow::follow(
                (code, &code.functions[function]),
                &locals.translated,
                written.gap,
                (&old.code, text),
                seek,
                || revision.callees(),
            ) else {
                if !places::is_left_out(&old.code, text, inclusion) {
                    attempt.unresolved =
                        Some(format!("`{name}` has changed since this build, and the place is not certain there"));
                }
                continue;
            };
            let mut mistake =
                |message| attempt.failures.push(Failure { problem: Problem::Syntax(message), is_same_file: true });
            let located = match places::locate(&old.code, followed.gap, followed.role, inclusion) {
                Ok(located) => located,
                Err(Nowhere::Skipped) => continue,
                Err(Nowhere::NoPlace) if followed.is_exact && position == Position::Unclear => {
                    mistake(anchors::in_statement(written.keyword.clone()));
                    continue;
                }
                Err(Nowhere::NoPlace | Nowhere::Unmarked) => {
                    attempt.unresolved = Some(unmarked.clone());
                    continue;
                }
            };
            let aliases = match (seek, followed.role) {
                (Seek::Statement, _) => {
                    locals.aliases(past_head(code, written.gap), past_head(&old.code, followed.gap), inclusion.model)
                }
                // The end of a body without braces is still inside it.
                (_, role) => {
                    locals.aliases(written.gap, followed.gap - usize::from(role != Role::Written), inclusion.model)
                }
            };
            for Located { place, macros } in located {
                let here = inclusion.model.place(place);
                let is_loop = here.next.as_ref().map(|next| matches!(next.kind, StatementKind::Loop { .. }));
                match is_loop {
                    Some(false) if written.clause.is_of_loop() && followed.is_exact => {
                        mistake(anchors::no_loop(written.keyword.clone()))
                    }
                    None if is_of_statement => attempt.unresolved = Some(unmarked.clone()),
                    _ if written.clause.is_of_loop() && inclusion.model.loop_places(place).is_none() => {
                        attempt.unresolved =
                            Some(format!("this build did not mark the test and the body of that loop in `{name}`"));
                    }
                    _ => targets.push(Target {
                        function: Some(here.function),
                        versions: Some((today, compiled)),
                        place: Some(place),
                        macros,
                        aliases: aliases.clone(),
                        ..Target::in_unit(clause, inclusion.unit, is_same_file)
                    }),
                }
            }
        }
        targets
    }
}

/// The first `;` or brace from a gap on. A clause about the statement there sees what has been declared by then.
fn past_head(code: &c::CFile, gap: usize) -> usize {
    gap + code.tokens[gap..].iter().position(|token| token.is(b';') || token.is(b'{')).unwrap_or(0)
}
