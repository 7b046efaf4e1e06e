//! Macros that expand to integer constant expressions, which have the value that C gives them.

use std::borrow::Cow;

use num_traits::{ToPrimitive, Zero};
use retrocheck_program::source::Meaning;

use super::types::Ty;
use super::{Checked, Operand, TypeChecker, build};
use crate::syntax::literals::Literal;
use crate::syntax::tokens::Token;
use crate::syntax::{self, Dialect, Form, Node, Typedefs, Unary};
use crate::typed::{BigInt, Conversion, Expr, Kind, Operator, Sort};

impl<'a> TypeChecker<'a> {
    /// The fragment's tokens, with [`Token::constant`] filled in.
    pub(super) fn with_constants_marked(&self, typedefs: Typedefs) -> Cow<'a, [Token]> {
        let mut marked = Cow::Borrowed(self.tokens);
        let mut start = 0;
        while self.dialect == Dialect::Acsl && start < self.tokens.len() {
            let is_constant = |&length: &usize| {
                let node = syntax::parse(&self.tokens[start..=start + length], Dialect::C, typedefs);
                node.is_ok_and(|node| self.sort_of_constant(&node) == Some(Sort::Integer))
            };
            let length = self.tokens[start].expansions.iter().copied().find(is_constant);
            if let Some(length) = length {
                marked.to_mut()[start..start + length].iter_mut().for_each(|token| token.constant = Some(start));
            }
            start += length.unwrap_or(1);
        }
        marked
    }

    /// The sort of a constant expression, or `None` if it is not one. Like clang, this takes `(int)(0.5 * 4)`,
    /// `"abc"[0]` and `(size_t)&((struct s *)0)->member` for integer constants.
    fn sort_of_constant(&self, node: &Node) -> Option<Sort> {
        let widest = |nodes: &[&Node]| {
            let sorts = nodes.iter().map(|node| self.sort_of_constant(node)).collect::<Option<Vec<_>>>()?;
            Some([Sort::Pointer, Sort::Real].into_iter().find(|sort| sorts.contains(sort)).unwrap_or(Sort::Integer))
        };
        let is_text = |node: &Node| matches!(node.form, Form::Literal(Literal::String(_)));
        match &node.form {
            Form::Literal(Literal::Integer { .. } | Literal::Character(_)) => Some(Sort::Integer),
            Form::Literal(Literal::Real { .. }) => Some(Sort::Real),
            Form::Literal(Literal::String(_)) => Some(Sort::Pointer),
            Form::Index(text, index) if is_text(text) => widest(&[index]),
            Form::Unary(Unary::Dereference, text) if is_text(text) => Some(Sort::Integer),
            // What lies at a fixed address counts as that address, since it may be an array.
            Form::Member { .. } | Form::Index(..) | Form::Unary(Unary::AddressOf | Unary::Dereference, _) => {
                widest(&node.form.operands()).filter(|&sort| sort == Sort::Pointer)
            }
            Form::Arithmetic(Operator::Subtract, left, right) => match (widest(&[left])?, widest(&[right])?) {
                (_, Sort::Pointer) => Some(Sort::Integer),
                (Sort::Integer, sort) | (sort, _) => Some(sort),
            },
            Form::SizeOfType(_) | Form::Unary(Unary::SizeOf, _) | Form::OffsetOf(..) => Some(Sort::Integer),
            Form::Name(name) if self.view.parameter(name).is_none() => match self.meaning(name) {
                Some(meaning) => matches!(meaning, Meaning::Enumerator { .. }).then_some(Sort::Integer),
                None => matches!(name.as_str(), "true" | "false").then_some(Sort::Integer),
            },
            Form::Unary(Unary::Plus | Unary::Minus | Unary::Complement, _) | Form::Arithmetic(..) => {
                widest(&node.form.operands())
            }
            Form::Unary(Unary::Not, _) | Form::Logic(..) | Form::Chain(..) => {
                widest(&node.form.operands()).and(Some(Sort::Integer))
            }
            Form::Choose(operands) => widest(&[&operands[0]]).and(widest(&[&operands[1], &operands[2]])),
            // A type that this build lacks is reported when the cast is checked.
            Form::Cast(target, operand) => match self.resolve(target).ok()? {
                ty @ (Ty::Flag | Ty::Int { .. } | Ty::Float(_)) => widest(&[operand]).and(Some(ty.sort())),
                Ty::Pointer(_) => widest(&[operand]).and(Some(Sort::Pointer)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Checks the node by C's rules, and folds it to a literal if possible.
    pub(super) fn constant(&mut self, node: &Node) -> Checked<Operand> {
        let operand = self.as_c(node)?;
        let storage = operand.storage.map(|expr| fold(&expr).map_or(expr, build::integer));
        Ok(Operand { storage, ..operand })
    }

    pub(super) fn as_c(&mut self, node: &Node) -> Checked<Operand> {
        let outer = std::mem::replace(&mut self.dialect, Dialect::C);
        let operand = self.operand(node);
        self.dialect = outer;
        operand
    }
}

/// The value of arithmetic on integer literals. `None` for anything else, and for what fails.
pub fn fold(expr: &Expr) -> Option<BigInt> {
    Some(match &expr.kind {
        Kind::Integer(value) => value.clone(),
        Kind::Negate(operand) => -fold(operand)?,
        &Kind::Convert(Conversion::Wrap { bits, signed }, ref operand) => {
            let (modulus, value) = (BigInt::from(1) << bits, fold(operand)?);
            let rest = value & (&modulus - 1u8);
            if signed && rest.bit(u64::from(bits) - 1) { rest - modulus } else { rest }
        }
        Kind::Arithmetic(operator, left, right) => {
            let (left, right) = (fold(left)?, fold(right)?);
            match operator {
                Operator::Add => left + right,
                Operator::Subtract => left - right,
                Operator::Multiply => left * right,
                Operator::Divide | Operator::Remainder if right.is_zero() => return None,
                Operator::Divide => left / right,
                Operator::Remainder => left % right,
                Operator::BitAnd => left & right,
                Operator::BitOr => left | right,
                Operator::BitXor => left ^ right,
                Operator::ShiftLeft => left << right.to_u8()?,
                Operator::ShiftRight => left >> right.to_u8()?,
            }
        }
        _ => return None,
    })
}
