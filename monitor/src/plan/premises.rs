//! Extracts the premises of an assertion's implications, for the [vacuity check](crate::vacuity).

use retrocheck_spec::Site;
use retrocheck_spec::typed::{Connective, Expr, Kind, Quantifier, Sort};

/// Each premise takes one bit of [`crate::Finding::false_premises`].
pub(crate) const MAX_PREMISES: usize = u32::BITS as usize;

/// A site for the premise of each implication among the condition's conjuncts. Its guard is that premise.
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
