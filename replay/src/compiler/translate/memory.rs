//! Loads and stores on a page that exists, as `memory/fast_path.rs` makes them. No page reaches past the end of its
//! object, and a dead object has none, so an access that finds its bytes on one is valid.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I32X4, I64};
use cranelift_codegen::ir::{self, InstBuilder, Type};
use retrocheck_program::ir::{Op, Reg};

use super::Translator;
use super::calls::result_offset;
use super::registers::{Held, Origin};
use crate::compiler::Context;
use crate::memory::Kind;
use crate::memory::object::Object;
use crate::memory::page::{MAX_OBJECTS, PAGE_BYTES, Page, TAG_BYTES, pointer_tags};
use crate::memory::page_table::PageTable;
use crate::value::ObjectId;

/// A pointer as its origin, its bits and a displacement.
type Address = (ir::Value, ir::Value, i32);

/// What the code has looked up in memory since the interpreter last ran.
#[derive(Clone, Default)]
pub(super) struct Accesses {
    /// The address of the [`Object`] for each origin.
    objects: Vec<(ir::Value, ir::Value)>,
    places: Vec<(Address, Place)>,
    /// What so many bytes at an address hold. A store may change any of them.
    contents: Vec<((Address, u8), Held)>,
}

impl Accesses {
    pub fn forget_contents(&mut self) {
        self.contents.clear();
    }
}

fn find<K: PartialEq, V: Copy>(list: &[(K, V)], wanted: K) -> Option<V> {
    list.iter().rfind(|(key, _)| *key == wanted).map(|&(_, value)| value)
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub object: ir::Value,
    page: ir::Value,
    /// The offset in the page.
    at: ir::Value,
}

impl Translator<'_, '_> {
    /// Returns false for any other op.
    pub(super) fn memory_op(&mut self, op: Op) -> bool {
        match op {
            Op::Load { to, at, displacement, bytes: bytes @ (1 | 2 | 4 | 8), observed } => {
                let pointer = self.get(at);
                let loaded = self.read(pointer, displacement, bytes);
                self.finish_load(to, loaded, observed);
            }
            Op::Store { from, at, displacement, bytes: bytes @ (1 | 2 | 4 | 8) } => {
                self.write(from, at, displacement, bytes);
            }
            Op::Copy { to, from, length, may_overlap } => return self.copy(to, from, length, may_overlap),
            Op::Observe { .. } | Op::ObserveCopy { .. } => self.count_load(),
            _ => return false,
        }
        true
    }

    pub(super) fn finish_load(&mut self, to: Reg, loaded: Held, is_observed: bool) {
        if is_observed && self.source.is_observing {
            self.count_load();
        }
        self.set(to, loaded);
    }

    /// As [`Self::read`], through a number. The pointers that a run has observed are numbers.
    pub(super) fn read_by_address(&mut self, at: Reg, displacement: i32, bytes: u8) -> Held {
        let (base, load) = (self.number(at), self.field(offset_of!(Context, load_by_address)));
        let (address, bytes) = (self.ins().iadd_imm_s(base, i64::from(displacement)), self.index(bytes.into()));
        self.call_native(load, &[self.context, address, bytes]);
        let [loaded, is_loaded] = [0, 1].map(|position| self.load_value(self.context, result_offset(position)));
        self.require(is_loaded.bits);
        loaded
    }

    /// The [`Object`] for an origin, behind a guard that it has no term. A number gets object 0, which has no pages.
    pub(super) fn object(&mut self, origin: ir::Value) -> ir::Value {
        find(&self.known.memory.objects, origin).unwrap_or_else(|| {
            let count = self.field(offset_of!(Context, object_count));
            self.require_that(origin, IntCC::UnsignedLessThan, count);
            self.learn_origin(origin, Origin::Exact(origin));
            let objects = self.field(offset_of!(Context, objects));
            let object = self.element::<Object>(objects, origin);
            self.known.memory.objects.push((origin, object));
            object
        })
    }

    /// A guard for `Memory::is_placed`, which object 0 passes too.
    pub(super) fn require_placed(&mut self, origin: ir::Value) {
        let object = self.object(origin);
        let kind = self.load(I8, object, offset_of!(Object, kind));
        self.require_constant(kind, IntCC::NotEqual, Kind::Wildcard as u64);
        self.require_clear(object, offset_of!(Object, may_be_absent));
    }

    /// A guard that the flag at that offset of a struct is not set.
    pub(super) fn require_clear(&mut self, start: ir::Value, flag: usize) {
        let flag = self.load(I8, start, flag);
        self.require_constant(flag, IntCC::Equal, 0);
    }

    /// Where a pointer leads, behind a guard that its object has an entry for that page.
    pub(super) fn place(&mut self, pointer: Held, displacement: i32) -> Place {
        let address @ (origin, bits, _) = (self.origin(pointer), pointer.bits, displacement);
        find(&self.known.memory.places, address).unwrap_or_else(|| {
            let object = self.object(origin);
            let offset = if displacement == 0 { bits } else { self.ins().iadd_imm_s(bits, i64::from(displacement)) };
            let number = self.ins().ushr_imm_u(offset, i64::from(PAGE_BYTES.ilog2()));
            let count = self.load(I64, object, offset_of!(Object, pages) + PageTable::COUNT_OFFSET);
            self.require_that(number, IntCC::UnsignedLessThan, count);
            let pages = self.load(I64, object, offset_of!(Object, pages) + PageTable::START_OFFSET);
            let (page, at) =
                (self.element::<Page>(pages, number), self.ins().band_imm_u(offset, PAGE_BYTES as i64 - 1));
            self.known.memory.places.push((address, Place { object, page, at }));
            Place { object, page, at }
        })
    }

    /// The addresses of some cells' bytes and of their tags, behind a guard that they lie within the length that the
    /// [`Page`] has at that offset.
    pub(super) fn cells(&mut self, Place { page, at, .. }: Place, bytes: u8, length_offset: usize) -> [ir::Value; 2] {
        let length = self.load(I32, page, length_offset);
        let (length, end) = (self.ins().uextend(I64, length), self.ins().iadd_imm_u(at, i64::from(bytes)));
        self.require_that(end, IntCC::UnsignedLessThanOrEqual, length);
        let start = self.load(I64, page, Page::START_OFFSET);
        let tags = self.ins().iadd(start, length);
        [self.ins().iadd(start, at), self.element::<[u8; TAG_BYTES]>(tags, at)]
    }

    /// The same, behind guards that a store to them needs no bookkeeping.
    pub(super) fn writable_cells(&mut self, place: Place, bytes: u8) -> [ir::Value; 2] {
        let allows_fast_store = self.load(I8, place.object, offset_of!(Object, allows_fast_store));
        self.require(allows_fast_store);
        self.cells(place, bytes, Page::WRITABLE_OFFSET)
    }

    /// The tags of a word with that origin, in two vectors.
    fn tags_of_word(&mut self, origin: ir::Value) -> [ir::Value; 2] {
        let origin = self.ins().ireduce(I32, origin);
        let (origins, zeros) = (self.ins().splat(I32X4, origin), self.vector(&[0; 16]));
        let is_number = self.ins().icmp(IntCC::Equal, origins, zeros);
        let positions = pointer_tags(ObjectId(0));
        [&positions[..4], &positions[4..]].map(|half| {
            let half = self.vector(half.as_flattened());
            let of_pointer = self.ins().band_not(half, is_number);
            self.ins().bor(of_pointer, origins)
        })
    }

    pub(super) fn vector(&mut self, bytes: &[u8]) -> ir::Value {
        let constant = self.builder.func.dfg.constants.insert(bytes.into());
        self.ins().vconst(I32X4, constant)
    }

    /// Loads 1, 2, 4 or 8 bytes, behind guards that they hold a known number or a whole pointer.
    pub(super) fn read(&mut self, pointer: Held, displacement: i32, bytes: u8) -> Held {
        let address = (self.origin(pointer), pointer.bits, displacement);
        if let Some(held) = find(&self.known.memory.contents, (address, bytes)) {
            return held;
        }
        let place = self.place(pointer, displacement);
        let [data, tags] = self.cells(place, bytes, Page::LENGTH_OFFSET);
        let held = if bytes == 8 {
            let first = self.load(I32, tags, 0);
            let object = self.ins().band_imm_u(first, MAX_OBJECTS as i64 - 1);
            let origin = self.ins().uextend(I64, object);
            let expected = self.tags_of_word(origin);
            let [low, high] = [0, 1].map(|half| {
                let found = self.load(I32X4, tags, half * 16);
                self.ins().bxor(found, expected[half])
            });
            let differences = self.ins().bor(low, high);
            self.require_zeros(differences);
            Held { bits: self.load(I64, data, 0), origin: Origin::Exact(origin) }
        } else {
            let found = self.load(tags_type(bytes), tags, 0);
            self.require_zeros(found);
            let narrow = self.load(integer_type(bytes), data, 0);
            Held::number(self.ins().uextend(I64, narrow))
        };
        self.known.memory.contents.push(((address, bytes), held));
        held
    }

    pub(super) fn require_zeros(&mut self, tags: ir::Value) {
        let is_vector = self.builder.func.dfg.value_type(tags).is_vector();
        let any = if is_vector { self.ins().vany_true(tags) } else { tags };
        self.require_constant(any, IntCC::Equal, 0);
    }

    fn write(&mut self, from: Reg, at: Reg, displacement: i32, bytes: u8) {
        let value = if bytes == 8 { self.exact(from) } else { Held::number(self.number(from)) };
        let pointer = self.get(at);
        let address = (self.origin(pointer), pointer.bits, displacement);
        let place = self.place(pointer, displacement);
        let [data, tags] = self.writable_cells(place, bytes);
        if let Origin::Exact(origin) = value.origin {
            let (is_pointer, pointee) = (self.ins().icmp_imm_u(IntCC::NotEqual, origin, 0), self.object(origin));
            self.note_pointers_in(place.object, is_pointer, pointee);
            self.tags_of_word(origin).into_iter().zip([0, 16]).for_each(|(half, at)| self.store(half, tags, at));
        } else {
            let zeros = if bytes >= 4 { self.vector(&[0; 16]) } else { self.ins().iconst(tags_type(bytes), 0) };
            (0..usize::from(bytes) * TAG_BYTES).step_by(16).for_each(|at| self.store(zeros, tags, at));
        }
        let narrow = if bytes == 8 { value.bits } else { self.ins().ireduce(integer_type(bytes), value.bits) };
        self.store(narrow, data, 0);
        self.known.memory.contents = vec![((address, bytes), value)];
    }
}

fn integer_type(bytes: u8) -> Type {
    Type::int_with_byte_size(bytes.into()).unwrap_or(I64)
}

/// The type that holds the tags of up to four bytes.
fn tags_type(bytes: u8) -> Type {
    if bytes == 4 { I32X4 } else { integer_type(bytes * TAG_BYTES as u8) }
}
