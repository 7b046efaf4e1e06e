//! Calls of the program's own functions.

use retrocheck_program::source::{FloatFormat, Meaning, Type};

use super::types::{INT, Ty};
use super::{Checked, Operand, Storage, TypeChecker, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::{Form, Node, Word};
use crate::typed::{Expr, Kind, Passed};

impl TypeChecker<'_> {
    pub(super) fn call(&mut self, callee: &Node, labels: &[Word], arguments: &[Node], node: &Node) -> Checked<Operand> {
        if let Form::Name(name) = &callee.form {
            // What glibc's and musl's `errno` expands to.
            if name == "__errno_location" {
                return Ok(Operand::value(INT.pointer(), build::pointer(Kind::Global("__errno".to_owned()))));
            }
            if name.starts_with("__builtin_") {
                return Err(Problem::unsupported(self.span(node), format_args!("calling `{name}`")));
            }
            let is_of_c = matches!(self.meaning(name), Some(Meaning::Global { .. } | Meaning::Local { .. }));
            if !self.in_scope(self.unit.spec.today.definitions.get(name), is_of_c).is_empty() {
                return self.apply(name, labels, arguments, node);
            }
            if let Some(function) = self.logic_of_libc(name, labels, callee) {
                return self.apply_of_libc(function, name, labels, arguments, node);
            }
        }
        let function = self.value(callee)?;
        let signature = match &function.ty {
            Ty::Pointer(target) if let Ty::Function(signature) = **target => signature.map(|id| self.model.ty(id)),
            other => return Err(self.mismatch(callee, "a function", other)),
        };
        let Some(Type::Function { result, parameters, variadic }) = signature else {
            return Err(Problem::unsupported(self.span(callee), "calling through a cast"));
        };
        if let Some(label) = labels.first() {
            return Err(Problem::Type(Message::new(self.word_span(label), "a C function takes no labels")));
        }
        if arguments.len() < parameters.len() || (arguments.len() > parameters.len() && !variadic) {
            return Err(self.miscounted(&self.text(callee), parameters.len(), "argument", arguments.len(), node));
        }
        let mut passed = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            passed.push(self.argument(parameters.get(index).map(|id| Ty::of(self.model, *id)), argument)?);
        }
        if let Kind::Global(_) = function.expr.kind {
            let name = self.fragment.own_text.is_none().then(|| self.tokens[callee.tokens.start].clone());
            self.logic.called.extend(name.map(|name| (self.fragment.file, name)));
        }
        let ty = Ty::of(self.model, *result);
        let (result, text) = (self.passed(&ty, node)?, self.text(node));
        let call = Expr {
            sort: ty.sort(),
            kind: Kind::Call { function: function.expr.into(), arguments: passed, result, text },
        };
        Ok(if ty.is_aggregate() { Operand::memory(ty, call) } else { Operand::value(ty, call) })
    }

    /// Converts an argument to its parameter's type. A variadic argument gets C's default promotions.
    fn argument(&mut self, parameter: Option<Ty>, node: &Node) -> Checked<(Passed, Expr)> {
        let operand = self.operand(node)?;
        if let (Ty::Record(_), Storage::Memory { address }) = (&operand.ty, &operand.storage) {
            return match parameter {
                Some(other) if other != operand.ty => {
                    Err(self.mismatch(node, &other.describe(self.model), &operand.ty))
                }
                _ if operand.state.is_some_and(|state| state != self.now.state) => {
                    Err(Problem::unsupported(self.span(node), "passing a struct of another state to a C function"))
                }
                _ => Ok((self.passed(&operand.ty, node)?, address.clone())),
            };
        }
        let value = self.load(operand, node)?;
        let ty = match (parameter, &value.ty) {
            (Some(Ty::Array(element, _)), _) => Ty::Pointer(element),
            (Some(function @ Ty::Function(_)), _) => function.pointer(),
            (Some(record @ Ty::Record(_)), found) => {
                return Err(self.mismatch(node, &record.describe(self.model), found));
            }
            (Some(parameter), _) => parameter,
            (None, Ty::Pointer(_)) => value.ty.clone(),
            (None, Ty::Integer) => Ty::Int { bytes: 8, signed: true },
            (None, Ty::Real) => Ty::Float(FloatFormat::Double),
            (None, Ty::Float(_)) => value.ty.common(&Ty::Float(FloatFormat::Double)),
            (None, other) => other.common(&INT),
        };
        Ok((self.passed(&ty, node)?, self.assigned(value, &ty, node)?))
    }

    fn passed(&self, ty: &Ty, node: &Node) -> Checked<Passed> {
        match ty {
            Ty::Record(_) => Ok(Passed::Record { bytes: self.size(ty, node)? }),
            _ => self.scalar(ty, node).map(Passed::Scalar),
        }
    }

    pub(super) fn miscounted(&self, name: &str, wanted: usize, noun: &str, given: usize, node: &Node) -> Problem {
        let text = format!("`{name}` takes {wanted} {noun}{}, not {given}", if wanted == 1 { "" } else { "s" });
        Problem::Type(Message::new(self.span(node), text))
    }
}
