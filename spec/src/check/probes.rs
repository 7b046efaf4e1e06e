//! Expressions whose values a report shows: the parts of a condition, and those that the user asks for.

use super::types::Ty;
use super::{Checked, TypeChecker};
use crate::Probe;
use crate::syntax::{self, Form, Node, Unary};

/// The most subexpressions that are reported for one assertion. Each costs an evaluation of its own.
const MAX_PARTS: usize = 48;

impl TypeChecker<'_> {
    /// The fragment as a value of any sort.
    pub fn shown(mut self) -> Checked<Probe> {
        let node = self.parse(|tokens, typedefs| syntax::parse(tokens, self.dialect, typedefs))?;
        self.probe(&node, 0)
    }

    /// The fragment's subexpressions, in preorder. Those with no value of their own, such as ranges, are left out.
    pub fn parts(mut self) -> Checked<Vec<Probe>> {
        let root = self.parse(|tokens, typedefs| syntax::parse(tokens, self.dialect, typedefs))?;
        let mut pending = Vec::from_iter(operands(&root).into_iter().rev().map(|node| (node, 0)));
        let mut parts = Vec::<Probe>::new();
        while let Some((node, depth)) = pending.pop().filter(|_| parts.len() < MAX_PARTS) {
            if matches!(node.form, Form::Literal(_) | Form::Bool(_) | Form::Null) {
                continue;
            }
            if let Ok(part) = self.probe(node, depth) {
                parts.push(part);
                let inner = operands(node).into_iter().filter(|_| !node.is_constant);
                pending.extend(inner.rev().map(|node| (node, depth + 1)));
            }
        }
        Ok(parts)
    }

    fn probe(&mut self, node: &Node, depth: u32) -> Checked<Probe> {
        self.bound.clear();
        (self.now, self.each) = (self.view.start, None);
        let value = self.value(node)?;
        let is_text = matches!(&value.ty, Ty::Pointer(target) if **target == self.platform.char());
        Ok(Probe { text: self.text(node), depth, value: self.finish(value.expr)?, is_text })
    }
}

/// The operands that can be evaluated by themselves, outside the node.
fn operands(node: &Node) -> Vec<&Node> {
    match &node.form {
        Form::Logic(_, operands) | Form::Chain(_, operands) => operands.iter().collect(),
        Form::Call { labels, arguments, .. } if labels.is_empty() => arguments.iter().collect(),
        Form::Choose(operands) => operands.iter().collect(),
        Form::Arithmetic(_, left, right) => vec![left, right],
        Form::Unary(Unary::Not | Unary::Minus | Unary::Complement, only) | Form::Cast(_, only) => vec![only],
        Form::Index(_, index) => vec![index],
        _ => Vec::new(),
    }
}
