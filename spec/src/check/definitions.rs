//! Predicates and logic functions: their signatures and bodies in each unit, and their applications.
//!
//! An application needs only a signature. Bodies wait in a queue, so that no chain of definitions deepens the stack.

use std::rc::Rc;

use retrocheck_program::UnitId;
use rustc_hash::FxHashMap;

use super::ghost::Ghosts;
use super::overloads::conversion_cost;
use super::platform::Platform;
use super::states::in_state;
use super::types::Ty;
use super::{Checked, Moment, Operand, Storage, TypeChecker, Unit, View, build};
use crate::diagnostics::{Message, Problem};
use crate::read::written::Grammar;
use crate::syntax::tokens::Token;
use crate::syntax::{self, Node, Word};
use crate::typed::{DefinitionId, Expr, Kind, Sort, StateLabel};

/// What the annotations of one build declare.
#[derive(Default)]
pub struct Logic {
    signatures: FxHashMap<(UnitId, usize), Checked<Rc<Signature>>>,
    ids: FxHashMap<(UnitId, usize), DefinitionId>,
    /// The clause of each definition, by its id.
    pub clauses: Vec<usize>,
    /// The body of each definition that has been checked, by its id.
    pub bodies: Vec<Checked<Expr>>,
    /// Whether any of those is an `Err`.
    pub has_problems: bool,
    pub ghosts: Ghosts,
    pub(super) platforms: FxHashMap<UnitId, Platform>,
    /// The names of the C functions that annotations call, each with its file.
    pub called: Vec<(usize, Token)>,
}

pub(super) struct Signature {
    pub written: syntax::definitions::Definition,
    pub parameters: Vec<Ty>,
    result: Ty,
}

impl Signature {
    /// How many labels are passed as states. With one label or none, the body reads the state that it is applied in.
    /// The state of each struct or array argument is passed after these.
    fn states(&self) -> usize {
        Some(self.written.labels.len()).filter(|count| *count > 1).unwrap_or(0)
    }
}

impl Logic {
    pub(super) fn signature(&mut self, unit: &Unit, clause: usize) -> Checked<Rc<Signature>> {
        if let Some(known) = self.signatures.get(&(unit.id, clause)) {
            return known.clone();
        }
        let signature = self.with_checker(unit, &View::of_file(unit.model), clause, |checker| {
            let has_result = checker.fragment.grammar == Grammar::LogicFunction;
            let written = checker.parse(|tokens, typedefs| syntax::definitions::parse(tokens, has_result, typedefs))?;
            let parameters = written.parameters.iter().map(|(ty, _)| checker.resolve(ty)).collect::<Checked<_>>()?;
            let result = written.result.as_ref().map_or(Ok(Ty::Boolean), |ty| checker.resolve(ty))?;
            if result.sort() == Sort::Pointer && result.scalar().is_none() {
                let what = format!("a logic function that gives {}", result.describe(unit.model));
                return Err(Problem::unsupported(checker.word_span(&written.name), what));
            }
            Ok(Rc::new(Signature { written, parameters, result }))
        });
        self.signatures.insert((unit.id, clause), signature.clone());
        signature
    }

    /// Runs `check` on the text of a clause that is shared by the whole unit.
    pub(super) fn with_checker<T>(
        &mut self,
        unit: &Unit,
        view: &View,
        clause: usize,
        check: impl FnOnce(&mut TypeChecker) -> Checked<T>,
    ) -> Checked<T> {
        let tokens = unit.shared[&clause].as_ref().map_err(Problem::clone)?;
        check(&mut TypeChecker::new(unit, view, self, &unit.spec.fragments[unit.spec.written[clause].texts[0]], tokens))
    }

    /// Queues a definition's body, unless the unit has it.
    pub fn instantiate(&mut self, unit: &Unit, clause: usize) -> DefinitionId {
        *self.ids.entry((unit.id, clause)).or_insert_with(|| {
            self.clauses.push(clause);
            DefinitionId(self.clauses.len() as u32 - 1)
        })
    }

    /// Checks the bodies that are queued, which must all be of this unit.
    pub fn check_bodies(&mut self, unit: &Unit) {
        while let Some(&clause) = self.clauses.get(self.bodies.len()) {
            let body = self.signature(unit, clause).and_then(|signature| {
                let labels = |label: &Token| {
                    let position = signature.written.labels.iter().position(|each| each.text == label.text);
                    let state = |index| {
                        if signature.states() == 0 { StateLabel::Ambient } else { StateLabel::Parameter(index as u32) }
                    };
                    let text = format!("a definition has no label `{}` unless it declares one", label.text);
                    let is_builtin = ["Here", "Pre", "Old", "Post"].contains(&label.text.as_str());
                    let refusal = is_builtin.then(|| Err(Problem::Type(Message::new(label.span.clone(), text))));
                    position.map(|index| Ok(state(index).into())).or(refusal)
                };
                let view = View { labels: &labels, ..View::of_file(unit.model) };
                self.with_checker(unit, &view, clause, |checker| checker.body(&signature))
            });
            self.has_problems |= body.is_err();
            self.bodies.push(body);
        }
    }
}

impl TypeChecker<'_> {
    fn body(&mut self, signature: &Signature) -> Checked<Expr> {
        let mut states = signature.states() as u32..;
        for (ty, (_, name)) in signature.parameters.iter().zip(&signature.written.parameters) {
            let variable = build::variable(self.new_variable(), ty.sort());
            let operand = match ty.is_aggregate() {
                true => {
                    Operand { state: states.next().map(StateLabel::Parameter), ..Operand::memory(ty.clone(), variable) }
                }
                false => Operand::value(ty.clone(), variable),
            };
            self.bound.push((name.text.clone(), operand));
        }
        self.now = StateLabel::Ambient.into();
        let node = signature.written.body.as_ref().map_err(Problem::clone)?;
        let operand = self.operand(node)?;
        if signature.result != Ty::Boolean && conversion_cost(&signature.result, &operand, node).is_none() {
            return Err(self.mismatch(node, &signature.result.describe(self.model), &operand.ty));
        }
        let body = self.as_logic(operand, &signature.result, node)?;
        self.finish(body)
    }

    /// Logic values are exact, so nothing wraps or rounds on its way in or out.
    fn as_logic(&mut self, operand: Operand, ty: &Ty, node: &Node) -> Checked<Expr> {
        if let (Ty::Record(_), Storage::Memory { address }) = (ty, &operand.storage) {
            return Ok(address.clone());
        }
        // The state of an array goes with it.
        let value = self.load(if ty.is_aggregate() { operand.without_array_state() } else { operand }, node)?;
        match ty.sort() {
            Sort::Bool => Ok(build::truth(value.expr)),
            Sort::Pointer => Ok(self.address(value, node)?.1),
            sort => Ok(build::widen(value.expr, sort)),
        }
    }

    /// Whether a bare name means a predicate or logic function.
    pub(super) fn is_logic_constant(&mut self, name: &str, is_of_c: bool) -> bool {
        let clauses = self.in_scope(self.unit.spec.today.definitions.get(name), is_of_c);
        clauses.into_iter().any(|clause| {
            !is_of_c || self.logic.signature(self.unit, clause).is_ok_and(|signature| signature.parameters.is_empty())
        })
    }

    pub(super) fn apply(&mut self, name: &str, labels: &[Word], nodes: &[Node], node: &Node) -> Checked<Operand> {
        let arguments = nodes.iter().map(|each| Ok((self.operand(each)?, each))).collect::<Checked<Vec<_>>>()?;
        let (clause, signature) = self.overload(name, &arguments, node)?;
        let wanted = signature.written.labels.len();
        if labels.len() != wanted && wanted.max(labels.len()) > 1 {
            return Err(self.miscounted(name, wanted, "label", labels.len(), node));
        }
        let moments = labels.iter().map(|label| self.moment(label)).collect::<Checked<Vec<_>>>()?;
        self.application(clause, &signature, &moments, arguments)
    }

    pub(super) fn application(
        &mut self,
        clause: usize,
        signature: &Signature,
        moments: &[Moment],
        operands: Vec<(Operand, &Node)>,
    ) -> Checked<Operand> {
        let mut states = Vec::from_iter(moments.iter().take(signature.states()).map(|moment| moment.state));
        let state = if let [only] = moments { only.state } else { self.now.state };
        let (mut arguments, mut evaluated_here) = (Vec::new(), Vec::new());
        for ((operand, node), ty) in operands.into_iter().zip(&signature.parameters) {
            if ty.is_aggregate() {
                states.push(operand.state.filter(|_| operand.ty.is_aggregate()).unwrap_or(self.now.state));
            }
            let mut argument = self.as_logic(operand, ty, node)?;
            if state != self.now.state {
                let id = self.new_variable();
                let stand_in = build::variable(id, argument.sort);
                evaluated_here.push((id, std::mem::replace(&mut argument, stand_in)));
            }
            arguments.push(argument);
        }
        let definition = self.logic.instantiate(self.unit, clause);
        let applied = Expr { sort: signature.result.sort(), kind: Kind::Apply { definition, states, arguments } };
        let there = in_state(self.now.state, state)(applied);
        let expr = evaluated_here.into_iter().rfold(there, |body, (id, value)| build::let_in(id, value, body));
        Ok(Operand::value(signature.result.clone(), expr))
    }
}
