//! Finds the implications of an assertion whose premises were never true, so that they checked nothing.
//!
//! This has no say in a verdict. A premise is evaluated by itself, and only until it has been true once.

use retrocheck_replay::StateView;
use retrocheck_solver::{Answer, Solver, Term};
use retrocheck_spec::Site;
use retrocheck_spec::typed::{Connective, Expr, Kind, Quantifier, Sort};

use super::evaluate::{self, Context};
use super::limits::UNCERTAIN_STEPS;
use super::logic;

/// One for each bit of [`super::Finding::false_premises`].
const MAX_PREMISES: usize = u32::BITS as usize;
/// A premise that is open at more visits than this is taken to have been true at one.
const MAX_OPEN_VISITS: usize = 64;

/// A site for each implication that the condition is a conjunction of. It is required where that premise is true.
pub(super) fn sites(site: &Site) -> Vec<Site> {
    let of_premise = |premise| {
        let guard = Some(site.guard.iter().fold(premise, |premise, guard| and(guard.clone(), premise)));
        let (unit, point, order, condition) = (site.unit, site.point, site.order, boolean(Kind::Bool(true)));
        Site { unit, point, order, guard, condition, parts: Vec::new(), shown: Vec::new() }
    };
    premises(&site.condition).into_iter().take(MAX_PREMISES).map(of_premise).collect()
}

fn boolean(kind: Kind) -> Expr {
    Expr { sort: Sort::Bool, kind }
}

fn and(left: Expr, right: Expr) -> Expr {
    boolean(Kind::Logic(Connective::And, left.into(), right.into()))
}

fn premises(condition: &Expr) -> Vec<Expr> {
    let inside = |body, wrap: &dyn Fn(Box<Expr>) -> Kind| {
        Vec::from_iter(premises(body).into_iter().take(MAX_PREMISES).map(|it| boolean(wrap(it.into()))))
    };
    match &condition.kind {
        Kind::Logic(Connective::And, left, right) => [premises(left), premises(right)].concat(),
        Kind::Logic(Connective::Implies, premise, conclusion) => {
            let inner = inside(conclusion, &|it| Kind::Logic(Connective::And, premise.clone(), it));
            if inner.is_empty() { vec![Expr::clone(premise)] } else { inner }
        }
        Kind::At { state, value } => inside(value, &|value| Kind::At { state: *state, value }),
        Kind::Let { variable, value, body } => {
            inside(body, &|body| Kind::Let { variable: *variable, value: value.clone(), body })
        }
        Kind::Quantified { quantifier: Quantifier::ForAll, variable, low, high, body } => inside(body, &|body| {
            let (quantifier, variable, low, high) = (Quantifier::Exists, variable.clone(), low.clone(), high.clone());
            Kind::Quantified { quantifier, variable, low, high, body }
        }),
        _ => Vec::new(),
    }
}

/// For each premise: where it was true at the visits so far, or `None` once it is taken to have been.
#[derive(Default)]
pub(super) struct Premises(Vec<Option<Vec<Term>>>);

impl Premises {
    #[inline]
    pub fn visit<'a>(&mut self, sites: &'a [Site], view: &mut StateView<'_, '_>, context: &mut Context<'a>) {
        self.0.resize(self.0.len().max(sites.len()), Some(Vec::new()));
        for (site, slot) in sites.iter().zip(&mut self.0) {
            let Some(open) = slot else { continue };
            let is_true = evaluate::visit(site, UNCERTAIN_STEPS, view, context).map_or(Term::TRUE, |it| it.required);
            match logic::known(view.solver(), is_true) {
                Some(false) => {}
                None if open.len() < MAX_OPEN_VISITS => open.push(is_true),
                _ => *slot = None,
            }
        }
    }

    /// A bit for each that was false at every visit, in every execution that fits the path.
    pub fn always_false(&self, solver: &mut Solver) -> u32 {
        let mut is_false = |open: &Vec<Term>| open.is_empty() || matches!(solver.any(open), Answer::Never);
        self.0.iter().rev().fold(0, |bits, open| bits << 1 | u32::from(open.as_ref().is_some_and(&mut is_false)))
    }
}
