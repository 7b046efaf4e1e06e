//! How a value of an IR type is spread over registers.

use crate::llvm::{Module, Shape, Type, Value};

/// Values with more scalars than this are only ever copied through memory by clang.
const MAX_SCALARS: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    pub width: u8,
    pub is_float: bool,
    pub bit_offset: u64,
}

impl Scalar {
    pub fn bytes(self) -> u8 {
        self.width.div_ceil(8)
    }
}

/// `None` for a type that replay has no model for.
pub fn scalars(module: &Module, ty: Type) -> Option<Vec<Scalar>> {
    let mut found = Vec::new();
    collect(module, ty, 0, &mut found)?;
    Some(found)
}

fn collect(module: &Module, ty: Type, bit_offset: u64, found: &mut Vec<Scalar>) -> Option<()> {
    let mut repeat = |element, count: u64, step: u64| {
        (count <= MAX_SCALARS as u64).then_some(())?;
        (0..count).try_for_each(|index| collect(module, element, bit_offset + index * step, found))
    };
    match ty.shape() {
        Shape::Void => {}
        Shape::Array(element, count) => repeat(element, count, module.size_of(element) * 8)?,
        Shape::Vector(lane, count) => repeat(lane, count, lane.scalar_bits().or(lane.inert_bits())?.into())?,
        Shape::Struct(fields) => {
            for field in 0..fields {
                collect(module, ty.field(field), bit_offset + module.field_offset(ty, field) * 8, found)?;
            }
        }
        shape if let Some(bits) = ty.inert_bits() => found.extend((0..bits).step_by(64).map(|low_bit| Scalar {
            width: (bits - low_bit).min(64) as u8,
            is_float: !matches!(shape, Shape::Integer(_)),
            bit_offset: bit_offset + u64::from(low_bit),
        })),
        shape => found.push(Scalar {
            width: ty.scalar_bits()? as u8,
            is_float: matches!(shape, Shape::Float(_)),
            bit_offset,
        }),
    }
    (found.len() <= MAX_SCALARS).then_some(())
}

/// Which of an aggregate's scalars make up the member at that path.
pub fn member_range(module: &Module, mut ty: Type, path: &[u32]) -> Option<std::ops::Range<usize>> {
    let count = |ty| Some(scalars(module, ty)?.len());
    let mut start = 0;
    for &index in path {
        if let Shape::Array(element, _) = ty.shape() {
            start += count(element)? * index as usize;
            ty = element;
        } else {
            start += (0..index).map(|field| count(ty.field(field))).sum::<Option<usize>>()?;
            ty = ty.field(index);
        }
    }
    Some(start..start + count(ty)?)
}

/// What one index of a `getelementptr` does.
pub struct IndexStep<'m> {
    /// What the pointer points to before it.
    pub outer: Type<'m>,
    /// The same after it. The first index steps over whole objects, so for that the two are the same.
    pub inner: Type<'m>,
    pub index: Value<'m>,
    pub distance: Distance,
}

pub enum Distance {
    Fixed(u64),
    /// The index times so many bytes.
    Scaled(u64),
}

pub fn index_steps<'m>(module: &'m Module, address: Value<'m>) -> Option<Vec<IndexStep<'m>>> {
    let (mut inner, mut steps) = (address.indexed_type(), Vec::new());
    for index in address.operands().skip(1) {
        let (outer, Shape::Integer(width)) = (inner, index.ty().shape()) else { return None };
        let mut field_offset = None;
        match outer.shape() {
            _ if steps.is_empty() => {}
            Shape::Array(element, _) | Shape::Vector(element, _) => inner = element,
            _ => {
                let field = index.integer()? as u32;
                (inner, field_offset) = (outer.field(field), Some(module.field_offset(outer, field)));
            }
        }
        let size = module.size_of(inner);
        let in_bytes = |bits: u128| (((bits << (128 - width)) as i128 >> (128 - width)) as u64).wrapping_mul(size);
        let distance = field_offset.or(index.integer().map(in_bytes)).map_or(Distance::Scaled(size), Distance::Fixed);
        steps.push(IndexStep { outer, inner, index, distance });
    }
    Some(steps)
}

/// How far a `getelementptr` moves its pointer, if all its indices are constants.
pub fn fixed_offset(module: &Module, address: Value) -> Option<u64> {
    index_steps(module, address)?.iter().try_fold(0u64, |sum, step| match step.distance {
        Distance::Fixed(bytes) => Some(sum.wrapping_add(bytes)),
        Distance::Scaled(_) => None,
    })
}
