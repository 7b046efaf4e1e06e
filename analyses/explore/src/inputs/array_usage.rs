//! What the contract of the function says of arrays, which decides the lengths that are worth trying.

use retrocheck_spec::typed::{BigInt, Expr, Extent, Kind, Operator, Passed, PointerFact, Scalar};
use retrocheck_spec::{Bound, Spec};
use rustc_hash::FxHashSet;

/// How a contract uses pointers as arrays. Elements are known by their size, since bound expressions keep no C types.
#[derive(Default)]
pub struct ArrayUsage {
    /// The sizes of the elements that are indexed or counted.
    strides: FxHashSet<u64>,
    /// The sizes in bytes of the memory ranges of fixed length that the contract names.
    extents: FxHashSet<u64>,
    /// Whether the contract has something, such as a call of a C function, that may index any pointer.
    is_opaque: bool,
    /// Whether a `requires` says how many characters there are, so that they need not end in a 0.
    pub has_buffers: bool,
    /// Whether a `requires` speaks of what lies before a pointer, where a new object has nothing.
    pub reaches_back: bool,
}

impl ArrayUsage {
    /// `contract` gives the indices of the function's own assertions.
    pub fn of(spec: &Spec, bound: &Bound, contract: impl Iterator<Item = usize>) -> Self {
        let mut arrays = Self::default();
        for assertion in contract {
            let (binding, is_precondition) = (&bound.bindings[assertion], spec.is_precondition(assertion));
            // Binding turns a range with constant ends into a number of bytes, so only the text shows that it was one.
            arrays.has_buffers |= is_precondition && spec.assertions()[assertion].text.contains("..");
            let mut pending = Vec::from_iter(binding.all_sites().into_iter().flat_map(|site| site.trees()));
            let mut seen = FxHashSet::default();
            while let Some(expr) = pending.pop() {
                pending.extend(expr.operands());
                match &expr.kind {
                    Kind::Apply { definition, .. } if seen.insert(*definition) => {
                        pending.push(&bound.definitions[definition.0 as usize].body);
                    }
                    _ => arrays.note(expr, is_precondition),
                }
            }
        }
        arrays
    }

    /// The same, with no `char` array taken for a string.
    pub fn with_buffers(self) -> Self {
        Self { has_buffers: true, ..self }
    }

    fn note(&mut self, expr: &Expr, is_precondition: bool) {
        self.has_buffers |= is_precondition && matches!(expr.kind, Kind::Pointer(PointerFact::BlockLength, _));
        self.reaches_back |= is_precondition && reaches_back(expr);
        match &expr.kind {
            // A stride of 1 with a constant index is only the offset of a member, so it does not count.
            Kind::Advance { stride, .. } | Kind::Distance { stride, .. } if *stride > 1 => {
                _ = self.strides.insert(*stride)
            }
            Kind::Advance { index, .. } if !matches!(index.kind, Kind::Integer(_)) => _ = self.strides.insert(1),
            Kind::Meets(_, extent) => self.note_extent(extent, is_precondition),
            _ => self.is_opaque |= is_precondition && is_opaque(expr),
        }
    }

    fn note_extent(&mut self, extent: &Extent, is_precondition: bool) {
        let size = |number: &BigInt| u64::try_from(number).unwrap_or(0);
        match &extent.bytes.kind {
            Kind::Integer(bytes) => _ = self.extents.insert(size(bytes)),
            Kind::Arithmetic(Operator::Multiply, count, stride) if let Kind::Integer(stride) = &stride.kind => {
                self.strides.insert(size(stride));
                self.has_buffers |= is_precondition && size(stride) == 1;
                // As in `(char *)p + (0 .. n * sizeof *p - 1)`.
                self.strides.extend(factors(count));
            }
            _ => self.is_opaque = true,
        }
    }

    /// Whether the contract may speak of several elements of that size in a row.
    pub fn indexes(&self, bytes: u64) -> bool {
        let holds_several = |&extent: &u64| extent > bytes && extent.is_multiple_of(bytes);
        self.is_opaque || self.strides.contains(&bytes) || self.extents.iter().any(holds_several)
    }
}

/// Whether it goes to an address before a pointer, as `p[-1]` and `end - n` do, but not `a + n - 1`.
fn reaches_back(expr: &Expr) -> bool {
    let Kind::Advance { pointer, index, .. } = &expr.kind else { return false };
    !matches!(pointer.kind, Kind::Advance { .. }) && is_negative(index)
}

/// Whether it is written with a leading minus, whatever its value.
fn is_negative(number: &Expr) -> bool {
    match &number.kind {
        Kind::Integer(value) => *value < BigInt::ZERO,
        Kind::Negate(_) => true,
        Kind::Arithmetic(_, first, _) => is_negative(first),
        _ => false,
    }
}

fn is_opaque(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Call { arguments, .. } => arguments.iter().any(|(passed, _)| *passed == Passed::Scalar(Scalar::Pointer)),
        kind => matches!(kind, Kind::Pointer(PointerFact::BlockLength, _)),
    }
}

/// The constants that something in the expression is multiplied by.
fn factors(expr: &Expr) -> Vec<u64> {
    let is_product = matches!(expr.kind, Kind::Arithmetic(Operator::Multiply, ..));
    let of_operand = |operand: &Expr| match &operand.kind {
        Kind::Integer(factor) if is_product => Vec::from_iter(u64::try_from(factor).ok()),
        _ => factors(operand),
    };
    expr.operands().into_iter().flat_map(of_operand).collect()
}
