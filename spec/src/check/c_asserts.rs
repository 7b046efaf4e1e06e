//! The side effects of C's own `assert`s.
//!
//! An assertion changes nothing, and the writes of its calls are undone. So it means what the `assert` does only if
//! nothing comes to depend on such a write: no other part of the condition, and no later `assert` of a build that left
//! this one out.

use retrocheck_program::UnitId;
use retrocheck_program::source::SourceModel;

use super::{Checked, Logic, Platform, TypeChecker, build};
use crate::read::hidden_asserts::may_have_effect;
use crate::read::written::Grammar;
use crate::syntax::tokens::Token;
use crate::syntax::{Form, Node};
use crate::typed::{Expr, GhostStatement, Kind, Sort, Unchecked};

impl TypeChecker<'_> {
    pub(super) fn is_c_assert(&self) -> bool {
        self.fragment.grammar == Grammar::C
    }

    pub(super) fn c_assert(&mut self, node: &Node) -> Checked<Expr> {
        let condition = match assigns(node) {
            true => build::unchecked(Unchecked::SideEffect, Sort::Bool),
            false => self.truth(node)?,
        };
        let calls = build::nodes(&condition).filter(|(it, _)| is_call(it)).count();
        if !self.platform.may_lack_asserts && (calls == 0 || (calls == 1 && !reads_beside_calls(&condition))) {
            return Ok(condition);
        }
        Ok(Expr { sort: Sort::Bool, kind: Kind::WithoutEffects(condition.into()) })
    }
}

impl Logic {
    /// The ghost statement that detects the side effect of an `assert` which the unit may have compiled out. It runs
    /// whether or not that `assert`'s verdict is asked for.
    pub fn dry_run(&self, unit: UnitId, condition: &Expr) -> Option<GhostStatement> {
        let Kind::WithoutEffects(inner) = &condition.kind else { return None };
        let may_write = |(it, _): (&Expr, _)| is_call(it) || it.kind == Kind::Unchecked(Unchecked::SideEffect);
        (self.platforms[&unit].may_lack_asserts && build::nodes(inner).any(may_write))
            .then(|| dry_run_statement(inner.clone()))
    }
}

/// The ghost statement that assumes a side effect for an `assert` that cannot be checked and may have one. `tokens` is
/// `None` if macro expansion failed.
pub fn assumed_side_effect(model: &SourceModel, tokens: Option<&[Token]>) -> Option<GhostStatement> {
    (Platform::of(model).may_lack_asserts && tokens.is_none_or(may_have_effect))
        .then(|| dry_run_statement(build::unchecked(Unchecked::SideEffect, Sort::Bool).into()))
}

fn dry_run_statement(condition: Box<Expr>) -> GhostStatement {
    let condition = Expr { sort: Sort::Bool, kind: Kind::DryRun(condition) };
    GhostStatement::If { condition, then: Vec::new(), otherwise: Vec::new() }
}

fn assigns(node: &Node) -> bool {
    matches!(node.form, Form::Assign(..) | Form::Step(..)) || node.form.operands().into_iter().any(assigns)
}

fn is_call(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Call { .. })
}

/// Whether it reads memory other than for the arguments of a call.
fn reads_beside_calls(expr: &Expr) -> bool {
    !is_call(expr) && (matches!(expr.kind, Kind::Load { .. }) || expr.operands().into_iter().any(reads_beside_calls))
}
