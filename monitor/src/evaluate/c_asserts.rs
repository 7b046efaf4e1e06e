//! C's own `assert`s. They may have side effects, which evaluating an assertion never has.

use retrocheck_solver::Term;
use retrocheck_spec::typed::{Expr, Unchecked};

use super::Evaluator;
use super::effects::{Abort, Evaluated};
use crate::limits::Limit;

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn without_effects(&mut self, condition: &'a Expr) -> Evaluated<Term> {
        if !self.context.history.has_lost_effect {
            let (truth, effects) = self.scoped(|this| this.truth(condition))?;
            if !self.has_side_effect {
                self.merge(Term::TRUE, effects);
                return truth.ok_or(Abort::Undefined);
            }
        }
        Ok(self.unknown_truth(Limit::Unchecked(Unchecked::SideEffect)))
    }

    /// Evaluates an `assert` that the build left out, only to learn whether it would have changed memory. It runs as
    /// ghost code, so it clears any limit that it hit, which would otherwise make the ghost variables inexact.
    pub(super) fn dry_run(&mut self, condition: &'a Expr) -> Term {
        if !self.context.history.has_lost_effect {
            let is_out_of_terms = self.scoped(|this| this.truth(condition)).is_err();
            self.context.history.has_lost_effect = is_out_of_terms || self.has_side_effect;
            self.limit = None;
        }
        Term::TRUE
    }
}
