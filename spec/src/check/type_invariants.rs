//! Type invariants. As in ACSL, one applies to the globals, parameters and results that have its type.

use retrocheck_program::source::{Meaning, SourceFunctionId, Type, TypeId};
use rustc_hash::FxHashSet;

use super::types::Ty;
use super::{Checked, Logic, Operand, Unit, View, build};
use crate::diagnostics::{Message, Problem};
use crate::syntax::BaseType;
use crate::typed::{Expr, Kind, Point};

/// A global, parameter or result to which a type invariant may apply.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Global(&'a str),
    Parameter(SourceFunctionId, usize),
    Result(SourceFunctionId),
}

impl Logic {
    /// Where the invariant is checked, and as what. A build keeps no typedef's name in the types of its variables, so
    /// for all but structs `is_spelt` must say whether a holder is declared with that word.
    pub fn type_invariant(
        &mut self,
        unit: &Unit,
        clause: usize,
        is_spelt: &dyn Fn(Holder, &str) -> bool,
    ) -> Checked<Vec<(Point, Expr)>> {
        let signature = self.signature(unit, clause)?;
        self.instantiate(unit, clause);
        self.with_checker(unit, &View::of_file(unit.model), clause, |checker| {
            let ([ty], [(written, name)]) = (&signature.parameters[..], &signature.written.parameters[..]) else {
                let span = checker.word_span(&signature.written.name);
                return Err(Problem::Type(Message::new(span, "a type invariant has one parameter")));
            };
            let node = signature.written.body.as_ref().map_err(Problem::clone)?;
            let word = match (&written.base, innermost(ty)) {
                (_, Ty::Record(_)) => None,
                (BaseType::Named(word) | BaseType::Tagged { tag: word, .. }, _) => Some(&word.text),
                _ => {
                    return Err(Problem::unsupported(
                        checker.word_span(name),
                        "an invariant of a type with no name of its own",
                    ));
                }
            };
            let mut sites = Vec::new();
            for (holder, id, point, address) in holders(unit) {
                if Ty::of(unit.model, id) == *ty && word.is_none_or(|word| is_spelt(holder, word)) {
                    let operand = Operand::memory(ty.clone(), build::pointer(address));
                    let applied = checker.application(clause, &signature, &[], vec![(operand, node)])?;
                    sites.push((point, checker.load(applied, node)?.expr));
                }
            }
            Ok(sites)
        })
    }
}

fn innermost(ty: &Ty) -> &Ty {
    if let Ty::Pointer(inner) | Ty::Array(inner, _) = ty { innermost(inner) } else { ty }
}

fn holders<'a>(unit: &Unit<'a>) -> Vec<(Holder<'a>, TypeId, Point, Kind)> {
    let (model, mut holders, mut seen) = (unit.model, Vec::new(), FxHashSet::default());
    for declaration in model.visible(model.file_scope) {
        if let Meaning::Global { symbol, ty } = &declaration.meaning
            && seen.insert(symbol)
        {
            holders.push((Holder::Global(&declaration.name), *ty, Point::AnyReturn, Kind::Global(symbol.clone())));
        }
    }
    for (id, function) in (0..).map(SourceFunctionId).zip(&model.functions) {
        for (_, local, ty) in super::parameters(model, id) {
            holders.push((Holder::Parameter(id, local.0 as usize), ty, Point::Entry(id), Kind::Local(local)));
        }
        if let Type::Function { result, .. } = model.ty(function.ty) {
            holders.push((Holder::Result(id), *result, Point::Return(id), Kind::Result));
        }
    }
    holders
}
