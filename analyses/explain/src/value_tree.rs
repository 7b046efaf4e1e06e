//! Reads variables as trees that follow their C types, with what their pointers lead to.
//!
//! A tree holds terms, and becomes text only after the replay, when the rest of the path has narrowed them.

use retrocheck_monitor::inspect::{Integer, Layout, Precision, Sample, integer_of};
use retrocheck_monitor::{Knowledge, logic};
use retrocheck_program::source::{Field, Meaning, Scope, SourceModel, Type, TypeId};
use retrocheck_replay::{StateView, Value};
use retrocheck_solver::{Comparison, Term};
use retrocheck_spec::{Access, Mention};
use rustc_hash::FxHashSet;

use crate::source_map::MappedFunction;

const MAX_ELEMENTS: u64 = 16;
/// The most scalars and strings in one tree.
const MAX_LEAVES: usize = 48;
const MAX_VARIABLES: usize = 40;
const MAX_NESTING: u32 = 8;

pub enum ValueTree {
    Leaf(Sample),
    /// A struct's members with their names, or an array's elements with empty ones. `more` says that some were left
    /// out.
    Aggregate {
        parts: Vec<(String, ValueTree)>,
        more: bool,
        /// Whether all the parts are known to lie in one object. If not, those after an unknown one are not shown,
        /// since they may belong to something else.
        is_bounded: bool,
    },
    /// What a pointer that is not null leads to.
    Pointee(Box<ValueTree>),
}

impl ValueTree {
    const OPAQUE: Self = Self::Leaf(Sample::Opaque);

    pub fn terms(&self) -> Vec<Term> {
        match self {
            Self::Leaf(sample) => sample.terms(),
            Self::Aggregate { parts, .. } => parts.iter().flat_map(|(_, part)| part.terms()).collect(),
            Self::Pointee(target) => target.terms(),
        }
    }

    /// The value as text, or `None` if nothing is known of it.
    pub fn describe(&self, precision: &mut Precision) -> Option<String> {
        match self {
            Self::Leaf(sample) => {
                Some(sample.knowledge(precision)).filter(|it| *it != Knowledge::Nothing).map(|it| it.to_string())
            }
            Self::Pointee(target) => {
                Some(target.describe(precision).map_or("not NULL".to_owned(), |it| format!("&{it}")))
            }
            Self::Aggregate { parts, more, is_bounded } => {
                let mut texts = Vec::from_iter(parts.iter().map(|(name, part)| (name, part.describe(precision))));
                texts.truncate(texts.iter().take_while(|(_, text)| *is_bounded || text.is_some()).count());
                texts.truncate(texts.iter().rposition(|(_, text)| text.is_some())? + 1);
                let rest = (*more || texts.len() < parts.len()).then(|| "...".to_owned());
                let texts =
                    texts.into_iter().map(|(name, text)| match (name.as_str(), text.as_deref().unwrap_or("?")) {
                        ("", text) => text.to_owned(),
                        (name, text) => format!("{name}: {text}"),
                    });
                Some(format!("{{{}}}", Vec::from_iter(texts.chain(rest)).join(", ")))
            }
        }
    }
}

/// Where a value is in memory, and its C type.
#[derive(Clone, Copy)]
pub struct TypedAddress {
    address: Value,
    ty: TypeId,
    /// A bit-field's lowest bit in its first byte, and its width.
    bits: Option<(u32, u32)>,
}

/// Reads the variables of the innermost call, which must be one of the given function.
pub struct ValueReader<'a, 'p, 's, 'm> {
    function: &'a MappedFunction<'a>,
    source: &'a SourceModel,
    view: &'p mut StateView<'s, 'm>,
    leaves_left: usize,
}

impl<'a, 'p, 's, 'm> ValueReader<'a, 'p, 's, 'm> {
    pub fn new(function: &'a MappedFunction<'a>, view: &'p mut StateView<'s, 'm>) -> Self {
        Self { function, source: function.source, view, leaves_left: 0 }
    }

    /// The parameters and locals that are visible in a scope, outermost first.
    pub fn variables(&mut self, scope: Scope) -> Vec<(&'a str, ValueTree)> {
        let is_inside = |meaning: &Meaning| matches!(meaning, Meaning::Local { .. });
        let mut seen = FxHashSet::default();
        let visible =
            self.source.visible(scope).filter(|it| matches!(it.meaning, Meaning::Tag(_)) || seen.insert(&it.name));
        let own = Vec::from_iter(visible.filter(|it| is_inside(&it.meaning)).take(MAX_VARIABLES));
        let trees = own.into_iter().rev().filter_map(|it| {
            let object = self.object_of(&it.meaning)?;
            Some((it.name.as_str(), self.tree(object)))
        });
        trees.collect()
    }

    /// The value that the function returns. Only meaningful at its return.
    pub fn result(&mut self) -> Option<ValueTree> {
        self.result_object().map(|object| self.tree(object))
    }

    pub fn result_object(&mut self) -> Option<TypedAddress> {
        let ty = self.source.functions[self.function.id.0 as usize].ty;
        let &Type::Function { result: ty, .. } = self.source.ty(ty) else { return None };
        let address = (*self.source.ty(ty) != Type::Void).then(|| self.view.result())??;
        Some(TypedAddress { address, ty, bits: None })
    }

    /// What an ordinary identifier means in a scope.
    pub fn meaning(&self, name: &str, scope: Scope) -> Option<&'a Meaning> {
        let mut visible = self.source.visible(scope).filter(|it| !matches!(it.meaning, Meaning::Tag(_)));
        visible.find(|it| it.name == name).map(|it| &it.meaning)
    }

    /// Where a mention such as `p->items[i]` is in memory, if it names data at a known address.
    pub fn find(&mut self, mention: &Mention, scope: Scope) -> Option<TypedAddress> {
        let variable = self.object_of(self.meaning(&mention.name, scope)?)?;
        self.follow(variable, &mention.accesses, scope)
    }

    /// Applies member accesses, indices and dereferences to a value. Names of indices are looked up in `scope`.
    pub fn follow(&mut self, start: TypedAddress, accesses: &[Access], scope: Scope) -> Option<TypedAddress> {
        accesses.iter().try_fold(start, |object, access| match access {
            Access::Dereference => self.element(object, 0),
            Access::Element(index) => self.element(object, *index),
            Access::ElementBy(name) => {
                let index = self.object_of(self.meaning(name, scope)?)?;
                let ValueTree::Leaf(Sample::Integer(Integer::Small(index), _)) = self.tree(index) else { return None };
                self.element(object, index.try_into().ok()?)
            }
            Access::Member(name) => {
                let field = self.fields(object.ty).into_iter().find(|field| field.name == *name)?;
                Some(self.member(object, &field))
            }
        })
    }

    pub fn tree(&mut self, object: TypedAddress) -> ValueTree {
        self.leaves_left = MAX_LEAVES;
        self.subtree(object, true, 0).unwrap_or(ValueTree::OPAQUE)
    }

    /// Reads a number, or whether a pointer is null. `None` if it cannot be read, or the program never wrote it.
    pub fn scalar(&mut self, object: TypedAddress) -> Option<Sample> {
        self.read(object.address, 1)?;
        if let Ok((view, offset)) = self.view.locate(object.address)
            && let Some(offset) = offset.as_known()
            && self.view.state.are_initialised(view, offset, 1) == Term::FALSE
        {
            return None;
        }
        if let Type::Pointer(_) = self.source.ty(object.ty) {
            let pointer = self.read(object.address, 8)?;
            return Some(Sample::Pointer { is_null: self.view.compare(Comparison::Eq, pointer, Value::NULL) });
        }
        let ValueTree::Leaf(sample) = self.subtree(object, false, 0)? else { return None };
        Some(sample)
    }

    /// The element `index` positions after this one, as if it were in an array.
    pub fn neighbour(&mut self, object: TypedAddress, index: u64) -> Option<TypedAddress> {
        let offset = Value::known(self.size(object.ty)? * index);
        Some(TypedAddress { address: self.view.advance(object.address, offset), ..object })
    }

    /// Where a variable is. `None` for any other meaning.
    pub fn object_of(&mut self, meaning: &Meaning) -> Option<TypedAddress> {
        let (address, ty) = match meaning {
            Meaning::Local { local, ty } => (self.view.local(*local)?, *ty),
            Meaning::Global { symbol, ty } => (self.view.global(self.function.unit, symbol)?, *ty),
            _ => return None,
        };
        (!matches!(self.source.ty(ty), Type::Function { .. })).then_some(TypedAddress { address, ty, bits: None })
    }

    /// The size of a type in bytes, or `None` if its values cannot be shown.
    fn size(&self, ty: TypeId) -> Option<u64> {
        match *self.source.ty(ty) {
            Type::Other { .. } => None,
            Type::Array { element, .. } => self.size(element).and(self.source.size(ty)),
            _ => self.source.size(ty),
        }
    }

    /// The members of a struct or union, with those of its anonymous members in their place.
    fn fields(&self, ty: TypeId) -> Vec<Field> {
        let Type::Record(record) = self.source.ty(ty) else { return Vec::new() };
        let named = record.fields.iter().flat_map(|field| match field.name.is_empty() {
            true => Vec::from_iter(
                self.fields(field.ty)
                    .into_iter()
                    .map(|it| Field { bit_offset: field.bit_offset + it.bit_offset, ..it }),
            ),
            false => vec![field.clone()],
        });
        named.collect()
    }

    fn member(&mut self, record: TypedAddress, field: &Field) -> TypedAddress {
        let address = self.view.advance(record.address, Value::known(field.bit_offset / 8));
        TypedAddress { address, ty: field.ty, bits: field.bits.map(|width| ((field.bit_offset % 8) as u32, width)) }
    }

    fn element(&mut self, object: TypedAddress, index: i64) -> Option<TypedAddress> {
        let (start, ty) = match *self.source.ty(object.ty) {
            Type::Array { element, .. } => (object.address, element),
            Type::Pointer(target) => (self.read(object.address, 8)?, target),
            _ => return None,
        };
        let bytes = index.checked_mul(self.size(ty)?.try_into().ok()?)?;
        let start = self.view.state.with_provenance(start);
        start.as_exact()?;
        Some(TypedAddress { address: self.view.advance(start, Value::known(bytes as u64)), ty, bits: None })
    }

    /// Reads memory, if the read certainly succeeds.
    fn read(&mut self, address: Value, bytes: u32) -> Option<Value> {
        let reading = (1..=16).contains(&bytes).then(|| self.view.read(address, bytes))?;
        (logic::known(self.view.solver(), reading.fails) == Some(false)).then_some(reading.value)
    }

    fn is_char(&self, ty: TypeId) -> bool {
        matches!(self.source.ty(ty), Type::Integer { name, bytes: 1, .. } if name == "char")
    }

    /// `follows` says whether a pointer here is followed, which only the outermost is. A pointer to a string always is.
    fn subtree(&mut self, object: TypedAddress, follows: bool, nesting: u32) -> Option<ValueTree> {
        (nesting <= MAX_NESTING).then_some(())?;
        let sample = match *self.source.ty(object.ty) {
            Type::Bool => self.integer(object, Layout { width: 8, signed: false })?,
            Type::Integer { bytes, signed, .. } => self.integer(object, Layout { width: bytes * 8, signed })?,
            Type::Float(format) => {
                let bits = self.read(object.address, format.bits() / 8)?;
                Sample::Float(integer_of(self.view, bits, Layout { width: format.bits(), signed: false }), format)
            }
            Type::Array { element, length } if self.is_char(element) => {
                Sample::text(self.view, object.address, length)?
            }
            Type::Array { element, length } => return self.elements(object.address, element, length, nesting),
            Type::Pointer(target) => return self.pointer(object.address, target, follows, nesting),
            Type::Record(_) => {
                let fields = self.fields(object.ty);
                let mut parts = Vec::new();
                while let Some(field) = fields.get(parts.len()).filter(|_| self.leaves_left > 0) {
                    let member = self.member(object, field);
                    parts.push((
                        field.name.clone(),
                        self.subtree(member, false, nesting + 1).unwrap_or(ValueTree::OPAQUE),
                    ));
                }
                return Some(ValueTree::Aggregate { more: parts.len() < fields.len(), is_bounded: true, parts });
            }
            Type::Void | Type::Function { .. } | Type::Other { .. } => return None,
        };
        Some(self.leaf(sample))
    }

    fn leaf(&mut self, sample: Sample) -> ValueTree {
        self.leaves_left = self.leaves_left.saturating_sub(1);
        ValueTree::Leaf(sample)
    }

    fn integer(&mut self, object: TypedAddress, whole: Layout) -> Option<Sample> {
        let Some((shift, width)) = object.bits else {
            let value = self.read(object.address, whole.width / 8)?;
            return Some(Sample::Integer(integer_of(self.view, value, whole), Some(whole)));
        };
        let (bytes, layout) = ((shift + width).div_ceil(8), Layout { width, ..whole });
        let value = self.read(object.address, bytes).filter(|_| width > 0)?;
        let all = self.view.term(value, bytes * 8);
        let field = self.view.solver().extract(all, shift, width);
        Some(Sample::Integer(Integer::from_term(self.view.solver(), field, layout.signed), Some(layout)))
    }

    fn pointer(&mut self, address: Value, target: TypeId, follows: bool, nesting: u32) -> Option<ValueTree> {
        let pointer = self.read(address, 8)?;
        let is_null = self.view.compare(Comparison::Eq, pointer, Value::NULL);
        let pointer = self.view.state.with_provenance(pointer);
        let is_there = pointer.as_exact().is_some() && logic::known(self.view.solver(), is_null) == Some(false);
        if is_there
            && self.is_char(target)
            && let Some(text) = Sample::text(self.view, pointer, None)
        {
            return Some(self.leaf(text));
        }
        let shown = match (is_there && follows, self.source.ty(target)) {
            (false, _) => None,
            // A pointer to a struct seldom means the rest of an array.
            (_, Type::Record(_)) => {
                self.subtree(TypedAddress { address: pointer, ty: target, bits: None }, false, nesting + 1)
            }
            _ => self.elements(pointer, target, None, nesting),
        };
        Some(shown.map_or_else(|| self.leaf(Sample::Pointer { is_null }), |it| ValueTree::Pointee(it.into())))
    }

    /// Reads an array. With no `length`, it goes on to the end of the object that `start` points into.
    fn elements(&mut self, start: Value, ty: TypeId, length: Option<u64>, nesting: u32) -> Option<ValueTree> {
        let stride = self.size(ty).filter(|&size| size > 0)?;
        let length = length.or_else(|| {
            let (view, offset) = self.view.locate(start).ok()?;
            Some(self.view.state.memory.block(view).size?.checked_sub(offset.as_known()?)? / stride)
        });
        let mut parts = Vec::new();
        while (parts.len() as u64) < length.unwrap_or(u64::MAX).min(MAX_ELEMENTS) && self.leaves_left > 0 {
            let address = self.view.advance(start, Value::known(stride.wrapping_mul(parts.len() as u64)));
            let Some(part) = self.subtree(TypedAddress { address, ty, bits: None }, false, nesting + 1) else { break };
            parts.push((String::new(), part));
        }
        Some(ValueTree::Aggregate { more: length != Some(parts.len() as u64), is_bounded: length.is_some(), parts })
    }
}
