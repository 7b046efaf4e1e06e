//! The search for the least index at which something is true, such as the end of a string.

use retrocheck_solver::Term;
use retrocheck_spec::typed::{Expr, VariableId};

use super::effects::{Abort, Evaluated};
use super::{Evaluator, Operand};
use crate::limits::{Limit, MAX_FORKS};
use crate::logic;
use crate::numbers::Integer;

impl<'a> Evaluator<'a, '_, '_, '_> {
    pub(super) fn search(&mut self, variable: VariableId, found: &'a Expr) -> Evaluated<Operand> {
        // Each index at which the search may end, with the condition that it does once it gets there.
        let (mut ends, mut gets_here) = (Vec::new(), Term::TRUE);
        for index in (0..).map(|index| Operand::Integer(Integer::Small(index))) {
            self.bind(variable, index.clone(), Term::FALSE);
            if ends.len() == MAX_FORKS as usize {
                self.give_up_if(gets_here, Limit::Search);
                self.may_fail(found, gets_here);
                ends.push((Term::TRUE, index));
                break;
            }
            let Some(is_found) = self.guarded(gets_here, |this| this.truth(found))? else { break };
            if logic::known(self.solver(), is_found) != Some(false) {
                ends.push((is_found, index));
                gets_here = logic::and_not(self.solver(), gets_here, is_found);
                if logic::known(self.solver(), gets_here) == Some(false) {
                    break;
                }
            }
        }
        // An execution that goes past the last of them has failed.
        let (_, last) = ends.pop().ok_or(Abort::Undefined)?;
        ends.into_iter().try_rfold(last, |later, (is_found, index)| self.join(is_found, index, later))
    }
}
