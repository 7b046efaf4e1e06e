//! Sets of memory: what `assigns` names, and what `\valid`, `\initialized` and `\separated` ask about.

use super::ranges::mentions;
use super::sets::{Each, SetPart, over};
use super::types::Ty;
use super::{Checked, Operand, Storage, TypeChecker, build};
use crate::diagnostics::Problem;
use crate::syntax::builtins::Builtin;
use crate::syntax::{self, Form, Node};
use crate::typed::{
    Connective, Expr, Extent, FloatFormat, Kind, Operator, Quantifier, Region, Requirement, Sort, StateLabel,
};

/// An extent for each value of the variables where the guard is true.
#[derive(Clone)]
struct Extents {
    each: Vec<Each>,
    guard: Option<Expr>,
    extent: Extent,
}

impl Extents {
    /// Objects of `size` bytes at `address`. Contiguous ones are merged into one extent.
    fn new(mut each: Vec<Each>, guard: Option<Expr>, address: Expr, size: u64) -> Self {
        let is_row = |(variable, ..): &mut Each| match &address.kind {
            Kind::Advance { pointer, index, stride } => {
                index.kind == Kind::Variable(variable.id) && *stride == size && !mentions(pointer, &[variable.id])
            }
            _ => false,
        };
        let (start, bytes) = match (each.pop_if(|last| guard.is_none() && is_row(last)), address.kind) {
            (Some((_, low, high)), Kind::Advance { pointer, .. }) => {
                let span = build::arithmetic(Operator::Subtract, high, low.clone());
                let count = build::arithmetic(Operator::Add, span, build::integer(1));
                (
                    build::advance(*pointer, low, size),
                    build::arithmetic(Operator::Multiply, count, build::integer(size)),
                )
            }
            (_, kind) => (build::pointer(kind), build::integer(size)),
        };
        Self { each, guard, extent: Extent { start: start.into(), bytes: bytes.into() } }
    }

    fn all(self, test: impl FnOnce(Extent) -> Expr) -> Expr {
        over(Quantifier::ForAll, self.each, self.guard, test(self.extent))
    }
}

/// Whether the type is certain to have no padding.
fn is_dense(ty: &Ty) -> bool {
    match ty {
        Ty::Array(element, _) => is_dense(element),
        _ => !matches!(ty, Ty::Record(_) | Ty::Float(FloatFormat::Extended)),
    }
}

impl TypeChecker<'_> {
    /// The fragment as a list of locations.
    pub fn regions(mut self) -> Checked<Vec<Region>> {
        let mut regions = Vec::new();
        for node in &self.parse(syntax::parse_list)? {
            if matches!(node.form, Form::Builtin { builtin: Builtin::Result, .. }) {
                self.result(node)?;
                continue;
            }
            for (set_part, node) in self.set_parts(node)? {
                regions.push(self.region(set_part, node)?);
            }
        }
        Ok(regions)
    }

    fn region(&mut self, SetPart { each, guard, element }: SetPart, node: &Node) -> Checked<Region> {
        let (address, size, bits) = match element.storage {
            Storage::Memory { address } => (address, self.size(&element.ty, node)?, None),
            Storage::BitField { address, shift, bits } => {
                (address, (shift + bits).div_ceil(8).into(), Some(shift..shift + bits))
            }
            _ => return Err(self.no_address(node)),
        };
        // Bits are counted from the start of an extent, so a dummy guard keeps bit-fields from being merged.
        let Extents { each, guard, extent } =
            Extents::new(each, guard.or(bits.as_ref().map(|_| build::boolean(true))), address, size);
        let guarded = |expr: Box<Expr>, otherwise| match guard.clone().filter(|guard| guard.kind != Kind::Bool(true)) {
            Some(guard) => self.finish(build::choose(guard, *expr, otherwise)),
            None => self.finish(*expr),
        };
        let (start, bytes) =
            (guarded(extent.start, build::pointer(Kind::Null))?, guarded(extent.bytes, build::integer(0))?);
        let each = each.into_iter().map(|(variable, low, high)| Ok((variable, self.finish(low)?, self.finish(high)?)));
        Ok(Region {
            each: each.collect::<Checked<_>>()?,
            extent: Extent { start: start.into(), bytes: bytes.into() },
            bits,
        })
    }

    /// The objects that a set of pointers points to.
    fn targets<'n>(&mut self, set: &'n Node) -> Checked<Vec<(SetPart, &'n Node)>> {
        let mut set_parts = self.set_parts(set)?;
        for (set_part, node) in &mut set_parts {
            let value = self.load(std::mem::replace(&mut set_part.element, Operand::null()), node)?;
            let (ty, address) = self.address(value, node)?;
            set_part.element = Operand::memory(ty, address);
        }
        Ok(set_parts)
    }

    fn extents(&mut self, SetPart { each, guard, element }: SetPart, node: &Node) -> Checked<Extents> {
        let Storage::Memory { address } = element.storage else { return Err(self.no_address(node)) };
        match element.ty {
            Ty::Function(_) => Err(Problem::unsupported(self.span(node), "asking about the memory of a function")),
            Ty::Record(_) if element.ty.size(self.model).is_none() => {
                Err(Problem::unsupported(self.span(node), "asking about a struct whose members are not declared"))
            }
            ty => {
                // The start of a row is written out twice.
                each.last().map_or(Ok(()), |(_, low, _)| self.count_copy(low, node))?;
                Ok(Extents::new(each, guard, address, self.size(&ty, node)?))
            }
        }
    }

    /// Whether the pointers of a set, which are read now, meet a requirement in `state`.
    pub(super) fn requirement(&mut self, requirement: Requirement, set: &Node, state: StateLabel) -> Checked<Expr> {
        let mut tests = Vec::new();
        for (set_part, node) in self.targets(set)? {
            if requirement == Requirement::Initialised && !is_dense(&set_part.element.ty) {
                let test = self.is_initialised(set_part.element, node, 0, state)?;
                tests.push(over(Quantifier::ForAll, set_part.each, set_part.guard, test));
            } else {
                let Extents { each, guard, extent } = self.extents(set_part, node)?;
                let test = self.meets(requirement, extent, state)?;
                tests.push(over(Quantifier::ForAll, each, guard, test));
            }
        }
        Ok(build::join(Connective::And, tests))
    }

    fn meets(&mut self, requirement: Requirement, extent: Extent, state: StateLabel) -> Checked<Expr> {
        let test = |extent| Expr { sort: Sort::Bool, kind: Kind::Meets(requirement, extent) };
        if state == self.now.state {
            return Ok(test(extent));
        }
        self.share(*extent.start, |checker, start| {
            checker.share(*extent.bytes, |_, bytes| {
                Ok(build::at(state, test(Extent { start: start.into(), bytes: bytes.into() })))
            })
        })
    }

    /// `\initialized` of an object, member by member, since padding need not be written.
    fn is_initialised(&mut self, object: Operand, node: &Node, depth: usize, state: StateLabel) -> Checked<Expr> {
        let (address, bytes) = match (object.storage, &object.ty) {
            (Storage::Memory { address }, ty) if ty.is_aggregate() && !is_dense(ty) => {
                return self.share(address, |checker, address| {
                    checker.for_all_parts(ty, node, depth, &mut |checker, part| {
                        checker.is_initialised(part(checker, address.clone()), node, depth + 1, state)
                    })
                });
            }
            (Storage::Memory { address }, Ty::Array(..)) => (address, self.size(&object.ty, node)?),
            (Storage::BitField { .. }, _) => {
                return Err(Problem::unsupported(self.span(node), "`\\initialized` of bit-fields"));
            }
            (storage, ty) => self.cell(storage, ty, node).map(|(address, scalar)| (address, scalar.bytes().into()))?,
        };
        let extent = Extent { start: address.into(), bytes: build::integer(bytes).into() };
        self.meets(Requirement::Initialised, extent, state)
    }

    pub(super) fn separated(&mut self, sets: &[Node], node: &Node) -> Checked<Expr> {
        let (mut earlier, mut tests) = (Vec::<Extents>::new(), Vec::new());
        for set in sets {
            let set_parts = self.targets(set)?.into_iter().map(|(set_part, node)| self.extents(set_part, node));
            let set_parts = set_parts.collect::<Checked<Vec<_>>>()?;
            for (one, other) in earlier.iter().flat_map(|one| set_parts.iter().map(move |other| (one, other))) {
                let apart =
                    |one| other.clone().all(|other| Expr { sort: Sort::Bool, kind: Kind::Separated(one, other) });
                tests.push(one.clone().all(apart));
                self.count_copy(&tests[tests.len() - 1], node)?;
            }
            earlier.extend(set_parts);
        }
        Ok(build::join(Connective::And, tests))
    }
}
