//! Binds assertions to builds: find the function, follow the gap, find its places, expand macros, check types.

mod align;
mod archive;
mod counterparts;
mod expand;
mod follow;
mod judge;
mod macros;
mod places;

use std::collections::BTreeMap;

use retrocheck_program::source::{PlaceId, SourceModel};
use retrocheck_program::{Build, UnitId};

use crate::diagnostics::{Diagnostics, Message, Problem};
use crate::read::{self, Position, Written};
use crate::syntax::tokens::{Kind, Token, span_of};
use crate::typed::Point;
use crate::{Bound, Site, Spec, c, check};
use archive::Archive;
use counterparts::Subject;
use expand::Request;
use macros::Macros;
use places::Nowhere;

/// What became of one assertion in one build.
#[derive(Default)]
struct Attempt {
    sites: Vec<Site>,
    doubt: Option<String>,
    failures: Vec<Failure>,
}

struct Failure {
    problem: Problem,
    /// Whether the build's file is token for token today's.
    is_same_file: bool,
}

/// A place that an assertion is still to be type-checked at.
struct Target {
    assertion: usize,
    place: PlaceId,
    macros: Option<usize>,
    is_same_file: bool,
    redeclared: Vec<u64>,
}

pub(crate) fn bind(spec: &Spec, builds: &[&Build]) -> Result<Vec<Bound>, Diagnostics> {
    let archives = Archive::all(builds);
    let subjects = spec.written.iter();
    let subjects: Vec<_> = subjects
        .map(|written| Subject::new(&spec.today, &spec.files[written.file], written.function, &archives))
        .collect();
    let mut mistakes = spec.mistakes.clone();
    let mut outcomes = Vec::new();
    for archive in &archives {
        let attempts = spec.written.iter().map(|_| Attempt::default()).collect();
        let mut binder = Binder { spec, attempts, targets: BTreeMap::new(), warnings: Diagnostics::default() };
        for (assertion, subject) in subjects.iter().enumerate() {
            binder.locate(assertion, subject, archive);
        }
        for (unit, targets) in std::mem::take(&mut binder.targets) {
            binder.check(unit, &archive.build.units[unit.0 as usize].source, &targets, &mut mistakes);
        }
        outcomes.push((binder.attempts, binder.warnings));
    }
    judge::judge(spec, &archives, outcomes, mistakes)
}

/// Binds every assertion to one build.
struct Binder<'a> {
    spec: &'a Spec,
    attempts: Vec<Attempt>,
    targets: BTreeMap<UnitId, Vec<Target>>,
    warnings: Diagnostics,
}

impl Binder<'_> {
    fn locate(&mut self, assertion: usize, subject: &Subject, archive: &Archive) {
        let written = &self.spec.written[assertion];
        let code = &self.spec.files[written.file].code;
        let function = &code.functions[written.function];
        let name = &function.name;
        let counterparts = subject.counterparts(archive);
        let attempt = &mut self.attempts[assertion];
        attempt.doubt = counterparts.doubt;
        for (old, old_function) in counterparts.found {
            let followed = follow::follow((code, function), written.gap, (&old.code, old_function));
            let is_same_file = old.code.fingerprint == code.fingerprint;
            for &inclusion in &old.inclusions {
                let Some(followed) = &followed else {
                    let ends = [old_function.body.start, old_function.body.end - 1];
                    if !ends.into_iter().all(|brace| places::is_skipped(&old.code, brace, inclusion)) {
                        attempt.doubt =
                            Some(format!("`{name}` has changed since this build, and the place is not certain there"));
                    }
                    continue;
                };
                match places::locate(&old.code, followed.gap, followed.role, inclusion) {
                    Ok(places) => {
                        self.targets.entry(inclusion.unit).or_default().extend(places.into_iter().map(|located| {
                            let redeclared = followed.redeclared.clone();
                            Target { assertion, place: located.place, macros: located.macros, is_same_file, redeclared }
                        }))
                    }
                    Err(Nowhere::Skipped) => {}
                    Err(Nowhere::NoPlace) if followed.is_exact && written.position == Position::Unclear => {
                        let problem = Problem::Syntax(read::in_statement(written.keyword.clone()));
                        attempt.failures.push(Failure { problem, is_same_file: true });
                    }
                    Err(Nowhere::NoPlace | Nowhere::Unmarked) => {
                        attempt.doubt = Some(format!("this build did not mark that place in `{name}`"));
                    }
                }
            }
        }
    }

    fn check(&mut self, unit: UnitId, model: &SourceModel, targets: &[Target], mistakes: &mut Diagnostics) {
        let conditions = match self.expand(model, targets) {
            Ok(conditions) => conditions,
            Err((assertion, why)) => {
                let written = &self.spec.written[assertion];
                let message = Message::new(written.keyword.clone(), why);
                let message =
                    message.help("macros in assertions need clang 22: install `clang-22`, or set RETROCHECK_CLANG");
                return mistakes.error(&self.spec.files[written.file].text, &message);
            }
        };
        for (target, tokens) in targets.iter().zip(conditions) {
            let written = &self.spec.written[target.assertion];
            let attempt = &mut self.attempts[target.assertion];
            let source = self.spec.files[written.file].text.content();
            let scope = model.places[target.place.0 as usize].scope;
            match tokens.and_then(|tokens| Ok((check::condition(&tokens, source, model, scope)?, tokens))) {
                Ok((condition, tokens)) => match redeclared(&tokens, &target.redeclared) {
                    Some(name) => attempt.doubt = Some(format!("`{name}` may be another variable in this build")),
                    None => {
                        let (point, order) = (Point::Place(target.place), written.keyword.start as u32);
                        attempt.sites.push(Site { unit, point, order, guard: None, condition })
                    }
                },
                Err(problem) => attempt.failures.push(Failure { problem, is_same_file: target.is_same_file }),
            }
        }
    }

    /// Each target's condition with the unit's macros expanded. `Err` names an assertion that needed clang.
    fn expand(&mut self, model: &SourceModel, targets: &[Target]) -> Result<Vec<Expansion>, (usize, String)> {
        let macros = Macros::new(&model.macros);
        let (mut conditions, mut requests, mut requesters) = (Vec::new(), Vec::new(), Vec::new());
        for (index, target) in targets.iter().enumerate() {
            let written: &Written = &self.spec.written[target.assertion];
            let (tokens, file) = (&written.condition, &self.spec.files[written.file]);
            conditions.push(Ok(tokens.clone()));
            match target.macros.filter(|&count| !macros.may_be_popped(tokens, count)) {
                Some(count) if macros.are_used(tokens, count) && read::is_expandable(tokens) => {
                    for message in macros.changes(&self.spec.today, file, written, count) {
                        self.warnings.warning(&file.text, &message);
                    }
                    requests.push(Request { tokens, macros: count });
                    requesters.push(index);
                }
                None if macros.are_named(tokens) => {
                    let message =
                        Message::new(span_of(tokens), "which macros are defined at this place is not certain");
                    conditions[index] = Err(Problem::Unsupported(message));
                }
                _ => {}
            }
        }
        if let Some(&first) = requesters.first() {
            let expanded = expand::expand(&model.macros, &requests).map_err(|why| (targets[first].assertion, why))?;
            for (index, tokens) in requesters.into_iter().zip(expanded) {
                conditions[index] = tokens;
            }
        }
        Ok(conditions)
    }
}

type Expansion = Result<Vec<Token>, Problem>;

/// A variable of the condition that is among `names`.
fn redeclared<'a>(tokens: &'a [Token], names: &[u64]) -> Option<&'a str> {
    let is_member = |index: usize| index > 0 && (tokens[index - 1].is(".") || tokens[index - 1].is("->"));
    let is_bound = |word: &Token| {
        let is_binder = |token: &Token| token.is("\\forall") || token.is("\\exists") || token.is("\\let");
        let first = tokens.iter().position(|token| token.text == word.text).unwrap_or(0);
        tokens[..first].iter().rev().take_while(|token| token.kind != Kind::Symbol || token.is(",")).any(is_binder)
    };
    let variables = tokens.iter().enumerate().filter(|(index, token)| token.kind == Kind::Word && !is_member(*index));
    let mut changed = variables.map(|(_, token)| token).filter(|token| names.contains(&c::hash(&token.text)));
    changed
        .find(|token| !is_bound(token) && !crate::syntax::is_type_keyword(&token.text))
        .map(|token| token.text.as_str())
}
