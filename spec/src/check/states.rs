//! Labels, `\at`, `\old`, `\result` and `\inside`.

use retrocheck_program::source::{LocalId, Meaning};

use super::types::Ty;
use super::{Checked, Moment, Operand, TypeChecker, Value, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::tokens::Token;
use crate::syntax::{Node, Word};
use crate::typed::{Conversion, Expr, Kind, Relation, Sort, StateLabel, Unchecked};

impl TypeChecker<'_> {
    pub(super) fn moment(&self, label: &Word) -> Checked<Moment> {
        // The token of `\old` stands for the label `Old`.
        let token = Token { text: label.text.clone(), ..self.tokens[label.token].clone() };
        let mistake = |text: &str, help: &str| Err(Problem::Type(Message::new(token.span.clone(), text).help(help)));
        match ((self.view.labels)(&token), label.text.as_str()) {
            (Some(moment), _) => moment,
            (None, "Here") => Ok(self.view.start),
            (None, "Init") => Err(Problem::unsupported(token.span, "the label `Init`")),
            (None, "Old" | "Post") => mistake(
                "only `ensures` and `assigns` have an old state and a new one",
                "in a function's body, `\\at(x, Pre)` is the value on entry",
            ),
            (None, "LoopEntry" | "LoopCurrent") => {
                mistake("this is not in a loop", "the label names a state of the loop around it")
            }
            (None, name) => {
                let message = Message::new(token.span.clone(), format!("there is no label `{name}` here"));
                let known = ["Here", "Pre", "Old", "Post", "LoopEntry", "LoopCurrent"];
                Err(Problem::Type(message.suggest(name, known)))
            }
        }
    }

    /// Runs `check` with memory read at that moment.
    pub(super) fn during<T>(&mut self, moment: Moment, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = std::mem::replace(&mut self.now, moment);
        let checked = check(self);
        self.now = outer;
        checked
    }

    pub(super) fn at(&mut self, node: &Node, label: &Word) -> Checked<Operand> {
        let moment = self.moment(label)?;
        let earlier = self.each.as_ref().map_or(0, Vec::len);
        let is_set = self.each.is_some();
        let operand = self.during(moment, |checker| match checker.operand(node)? {
            object if object.ty.is_aggregate() || is_set => {
                Ok(Operand { state: object.state.or(Some(moment.state)), ..object })
            }
            operand => checker.load(operand, node).map(|Value { ty, expr }| Operand::value(ty, expr)),
        })?;
        let there = in_state(self.now.state, moment.state);
        if let Some(each) = &mut self.each {
            let moved =
                each.split_off(earlier).into_iter().map(|(variable, low, high)| (variable, there(low), there(high)));
            each.extend(moved);
        }
        Ok(Operand { storage: operand.storage.map(there), ..operand })
    }

    /// The address of a parameter that stands for its value on entry, so that a pointer to it leads to that value.
    pub(super) fn on_entry(&self, parameter: Expr) -> Expr {
        match self.view.parameter_state.filter(|&entry| entry != self.view.start.state) {
            Some(entry) => build::at(entry, build::convert(Conversion::Freeze, parameter)),
            None => parameter,
        }
    }

    /// A pointer to an object of some state. It would lead to the present bytes, so it is unknown if those may differ.
    pub(super) fn pointer_into(&mut self, state: Option<StateLabel>, address: Expr) -> Checked<Expr> {
        let Some(state) = state.filter(|&state| state != self.now.state) else { return Ok(address) };
        self.share(address, |_, address| {
            let frozen = build::convert(Conversion::Freeze, address.clone());
            let is_unchanged = build::compare(Relation::Equal, build::at(state, frozen.clone()), frozen);
            Ok(build::choose(is_unchanged, address, build::unchecked(Unchecked::PastAddress, Sort::Pointer)))
        })
    }

    /// A variable has no value in a state that it is not declared in.
    pub(super) fn check_alive(&self, local: LocalId, node: &Node) -> Checked<()> {
        let (Some(scope), Some(function)) = (self.now.scope, self.view.function) else { return Ok(()) };
        let is_static =
            self.model.functions[function.0 as usize].locals.get(local.0 as usize).is_some_and(|each| each.is_static);
        let mut declared = self.model.visible(scope);
        if is_static
            || declared.any(|each| matches!(each.meaning, Meaning::Local { local: other, .. } if other == local))
        {
            return Ok(());
        }
        let name = self.text(node);
        let message = Message::new(self.span(node), format!("`{name}` does not exist in that state"));
        Err(Problem::Type(message.help(format!("`\\at({name}, Here)` is its present value"))))
    }

    pub(super) fn result(&self, node: &Node) -> Checked<Operand> {
        let text = match self.view.result.map(|id| Ty::of(self.model, id)) {
            Some(Ty::Void) => "this function has no result",
            Some(ty) => {
                return Ok(Operand {
                    state: Some(StateLabel::Here),
                    ..Operand::memory(ty, build::pointer(Kind::Result))
                });
            }
            None => "`\\result` has a value only in a function's `ensures`",
        };
        Err(Problem::Type(Message::new(self.span(node), text)))
    }

    pub(super) fn inside(&self, function: &Word) -> Checked<Operand> {
        let functions = (self.unit.functions)(&self.tokens[function.token], self.fragment.file)?;
        Ok(Operand::boolean(Expr { sort: Sort::Bool, kind: Kind::Inside(functions) }))
    }
}

/// A function that wraps an expression, in a context that reads state `from`, so that it reads state `to`.
pub fn in_state(from: StateLabel, to: StateLabel) -> impl Fn(Expr) -> Expr {
    move |expr| if from == to { expr } else { build::at(to, expr) }
}
