//! Which of the definitions of a name an application means.

use std::rc::Rc;

use super::definitions::Signature;
use super::types::Ty;
use super::{Checked, Operand, Storage, TypeChecker, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Form, Node, Unary};
use crate::typed::{Kind, Sort};

impl TypeChecker<'_> {
    /// The definition that the arguments fit best, and of those the nearest.
    pub(super) fn overload(
        &mut self,
        name: &str,
        arguments: &[(Operand, &Node)],
        node: &Node,
    ) -> Checked<(usize, Rc<Signature>)> {
        let (mut fitting, mut refusal) = (Vec::new(), None);
        for clause in self.in_scope(self.unit.spec.today.definitions.get(name), false) {
            let signature = match self.logic.signature(self.unit, clause) {
                Ok(signature) => signature,
                Err(problem) => {
                    let text = format!("in the declaration of `{name}`, {}", problem.message().text);
                    refusal = Some(Problem::Unsupported(Message::new(self.span(node), text)));
                    continue;
                }
            };
            let pairs = || signature.parameters.iter().zip(arguments);
            let cost: Option<u32> = pairs().map(|(ty, (operand, node))| conversion_cost(ty, operand, node)).sum();
            let problem = match pairs().find(|(ty, (operand, node))| conversion_cost(ty, operand, node).is_none()) {
                _ if signature.parameters.len() != arguments.len() => {
                    self.miscounted(name, signature.parameters.len(), "argument", arguments.len(), node)
                }
                Some((Ty::Pointer(_), (Operand { ty: Ty::Pointer(_) | Ty::Array(..), .. }, node))) => {
                    let text = format!("`{}` does not point to the type that `{name}` takes", self.text(node));
                    Problem::Type(Message::new(self.span(node), text))
                }
                Some((ty, (operand, node))) => self.mismatch(node, &ty.describe(self.model), &operand.ty),
                None => {
                    let distance = self.distance(clause);
                    // Another program's definition, however well it fits, gives way to this one's.
                    fitting.push(((distance > 3, cost, distance), clause, signature));
                    continue;
                }
            };
            refusal = refusal.or(Some(problem));
        }
        fitting.sort_by_key(|(rank, ..)| *rank);
        let text = |clause: usize| self.unit.shared[&clause].iter().flatten().map(|token| &token.text);
        let ambiguous = || Problem::Type(Message::new(self.span(node), format!("several definitions of `{name}` fit")));
        match &fitting[..] {
            [] => Err(refusal.unwrap_or_else(ambiguous)),
            [(best, first, _), rest @ ..]
                if rest.iter().any(|(rank, other, _)| rank == best && !text(*first).eq(text(*other))) =>
            {
                Err(ambiguous())
            }
            [(_, clause, signature), ..] => Ok((*clause, signature.clone())),
        }
    }
}

/// The cost of converting an argument to a parameter's type, from 0. `None` if there is no conversion.
pub fn conversion_cost(parameter: &Ty, argument: &Operand, node: &Node) -> Option<u32> {
    let is_computed = matches!(node.form, Form::Literal(_) | Form::Arithmetic(..) | Form::Unary(Unary::Minus, _));
    let ty = match &argument.ty {
        Ty::Int { .. } if is_computed => &Ty::Integer,
        Ty::Float(_) if is_computed => &Ty::Real,
        ty => ty,
    };
    let is_null = matches!(&argument.storage, Storage::Value(expr) if expr.kind == Kind::Null || build::is_zero(expr));
    Some(match (parameter, ty) {
        _ if parameter == ty => 0,
        (Ty::Pointer(wanted) | Ty::Array(wanted, _), Ty::Pointer(found) | Ty::Array(found, _)) if wanted == found => 1,
        (Ty::Pointer(wanted), Ty::Pointer(found) | Ty::Array(found, _))
            if **wanted == Ty::Void || **found == Ty::Void =>
        {
            2
        }
        (Ty::Pointer(wanted), Ty::Function(_)) if matches!(**wanted, Ty::Function(_)) => 1,
        (Ty::Pointer(_), _) if is_null => 8,
        (Ty::Int { .. } | Ty::Float(_), _) if parameter.holds(ty) => 1,
        _ => match (parameter.sort(), ty.sort()) {
            (Sort::Integer, Sort::Integer) if *parameter == Ty::Integer => 2,
            (Sort::Real, Sort::Real) if *parameter == Ty::Real => 2,
            (Sort::Integer, Sort::Integer | Sort::Bool) | (Sort::Real, Sort::Real) | (Sort::Bool, Sort::Integer) => 4,
            (Sort::Real, Sort::Integer | Sort::Bool) => 6,
            _ => return None,
        },
    })
}
