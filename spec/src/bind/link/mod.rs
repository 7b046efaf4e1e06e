//! Links one build's clauses: premises become guards, and whatever depends on an unresolved clause is unresolved.

pub mod ghosts;

use rustc_hash::FxHashMap;

use crate::bind::attempt::{Attempt, BuildAttempts};
use crate::check::build;
use crate::diagnostics::Problem;
use crate::read::written::{self, Clause, Written};
use crate::typed::{ConditionId, Connective, Definition, Expr, Kind, Sort};
use crate::{Binding, Block, Bound, Condition, Formula, Probe, Site, Spec};

pub fn link(spec: &Spec, BuildAttempts { mut attempts, logic, warnings, .. }: BuildAttempts) -> Bound {
    let own: Vec<Option<String>> =
        spec.written.iter().zip(&attempts).map(|(written, attempt)| why_unresolved(written, attempt)).collect();
    // A clause that is unresolved in places keeps its other sites. One that depends on an unresolved clause has none.
    let mut inherited = own.clone();
    ghosts::spread_unresolved(spec, &mut inherited);
    let as_premise = inherited.clone();
    inherit_from_premises(spec, &as_premise, &mut inherited);

    let mut conditions = FxHashMap::default();
    for premise in spec.written.iter().flat_map(|written| written.premises.iter().flatten().flatten()) {
        let next = ConditionId(conditions.len() as u32);
        conditions.entry(*premise).or_insert(next);
    }
    let ghost_code = attempts.iter_mut().flat_map(|attempt| std::mem::take(&mut attempt.ghost_code));
    let ghost_code = ghost_code.filter(|code| !code.statements.is_empty()).collect();
    let linker = Linker { spec, attempts: &attempts, reasons: &inherited, conditions: &conditions };
    let mut premises = Vec::from_iter(conditions.iter().map(|(clause, id)| (id.0, *clause)));
    premises.sort_unstable();
    // A broken definition gets a dummy body, which is safe since nothing that applies it has sites.
    let definition = |body: Result<Expr, Problem>| Definition { body: body.unwrap_or(build::boolean(false)) };
    Bound {
        bindings: spec.asserted.iter().map(|&clause| linker.binding(clause, &own[clause])).collect(),
        conditions: premises.into_iter().map(|(_, clause)| linker.condition(clause)).collect(),
        definitions: logic.bodies.into_iter().map(definition).collect(),
        ghosts: logic.ghosts.all,
        ghost_code,
        warnings,
    }
}

pub fn why_unresolved(written: &Written, attempt: &Attempt) -> Option<String> {
    let failed = attempt.failures.first().map(|failure| match &failure.problem {
        Problem::Unsupported(message) => message.on_one_line(),
        problem => format!("in this build, {}", problem.message().on_one_line()),
    });
    written.unsupported.clone().or(failed).or(attempt.unresolved.clone())
}

/// Marks the users of unresolved premises. This goes on through named conditions, whose truth depends on their own
/// premises, but not through assertions, whose truth does not.
fn inherit_from_premises(spec: &Spec, own: &[Option<String>], reasons: &mut [Option<String>]) {
    let mut users = FxHashMap::<usize, Vec<usize>>::default();
    for (user, written) in spec.written.iter().enumerate() {
        written.premises.iter().flatten().flatten().for_each(|premise| users.entry(*premise).or_default().push(user));
    }
    let mut pending: Vec<(usize, usize)> =
        (0..own.len()).filter(|&clause| own[clause].is_some()).map(|clause| (clause, clause)).collect();
    while let Some((premise, origin)) = pending.pop() {
        for user in users.remove(&premise).into_iter().flatten() {
            reasons[user] = own[origin].as_ref().map(|why| rests_on(&spec.written[origin], why));
            pending.extend((spec.written[user].clause == Clause::Condition).then_some((user, origin)));
        }
    }
}

fn rests_on(written: &Written, why: &str) -> String {
    format!("it depends on `{}`, and {why}", written.name())
}

struct Linker<'a> {
    spec: &'a Spec,
    attempts: &'a [Attempt],
    reasons: &'a [Option<String>],
    conditions: &'a FxHashMap<usize, ConditionId>,
}

impl Linker<'_> {
    fn binding(&self, clause: usize, own: &Option<String>) -> Binding {
        let (attempt, unresolved) = (&self.attempts[clause], self.reasons[clause].clone());
        let (has_no_sites, is_sound) = (self.sites(clause).is_empty(), unresolved == *own);
        match &self.spec.written[clause].formula {
            _ if has_no_sites => {
                let is_never_required = self.spec.written[clause].premises.as_ref().is_some_and(Vec::is_empty);
                Binding { unresolved: own.clone().filter(|_| !is_never_required), ..Binding::default() }
            }
            Some(formula) if unresolved.is_none() => match self.formula(formula, attempt, true) {
                Ok(formula) => Binding { formula: Some(formula), ..Binding::default() },
                Err(unresolved) => Binding { unresolved: Some(unresolved), ..Binding::default() },
            },
            None if is_sound => Binding { sites: self.sites(clause), formula: None, unresolved },
            _ => Binding { unresolved, ..Binding::default() },
        }
    }

    /// The clause's sites, with `assuming` added to their guards. None if `assuming` lists no alternative.
    fn sites(&self, clause: usize) -> Vec<Site> {
        let sites = self.attempts[clause].sites.clone();
        let Some(premises) = &self.spec.written[clause].premises else { return sites };
        let is_true = |premise: &usize| Expr { sort: Sort::Bool, kind: Kind::Condition(self.conditions[premise]) };
        let alternatives = premises.iter().map(|all| build::join(Connective::And, all.iter().map(is_true).collect()));
        let assumed = build::join(Connective::Or, alternatives.collect());
        let guarded = |site: Site| {
            let guard = build::join(Connective::And, [assumed.clone()].into_iter().chain(site.guard).collect());
            let named = premises.iter().flatten().filter(|_| self.spec.has_parts).map(|premise| Probe {
                text: format!("assuming {}", self.spec.written[*premise].name()),
                depth: 0,
                value: is_true(premise),
                is_text: false,
            });
            Site { guard: Some(guard), parts: site.parts.into_iter().chain(named).collect(), ..site }
        };
        sites.into_iter().filter(|_| !premises.is_empty()).map(guarded).collect()
    }

    fn condition(&self, clause: usize) -> Condition {
        let is_condition = self.spec.written[clause].clause == Clause::Condition;
        let sites = if is_condition { self.sites(clause) } else { self.attempts[clause].sites.clone() };
        let unguarded = |site: Site| {
            let condition = build::join(Connective::And, site.guard.into_iter().chain([site.condition]).collect());
            Site { guard: None, condition, ..site }
        };
        Condition { sites: sites.into_iter().map(unguarded).collect() }
    }

    /// Links a `with` formula. `Err` says why it is unresolved.
    fn formula(
        &self,
        formula: &written::Formula<usize, written::Block>,
        attempt: &Attempt,
        if_unvisited: bool,
    ) -> Result<Formula, String> {
        use written::Formula as Written;
        let same = |inner| self.formula(inner, attempt, if_unvisited);
        let sure = |clause: usize| {
            self.reasons[clause].as_ref().map_or(Ok(()), |why| Err(rests_on(&self.spec.written[clause], why)))
        };
        let blocks = |block: &written::Block| match block {
            written::Block::Named(clause) => sure(*clause).map(|()| self.attempts[*clause].blocks.clone()),
            written::Block::Function(name) => {
                Ok(attempt.functions[&name.text].iter().copied().map(Block::Function).collect())
            }
        };
        Ok(match formula {
            Written::Constant(true) => Formula::All(Vec::new()),
            Written::Constant(false) => Formula::Any(Vec::new()),
            Written::Name(clause) => {
                sure(*clause).map(|()| Formula::Visits { sites: self.sites(*clause), if_unvisited })?
            }
            Written::Not(inner) => Formula::Not(same(inner)?.into()),
            Written::And(left, right) => Formula::All(vec![same(left)?, same(right)?]),
            Written::Or(left, right) => Formula::Any(vec![same(left)?, same(right)?]),
            Written::Implies(left, right) => {
                Formula::Any(vec![Formula::Not(self.formula(left, attempt, false)?.into()), same(right)?])
            }
            Written::Every(block, body) => Formula::Every(blocks(block)?, self.formula(body, attempt, true)?.into()),
            Written::Some(block, body) => Formula::Some(blocks(block)?, self.formula(body, attempt, false)?.into()),
        })
    }
}
