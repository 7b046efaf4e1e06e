//! Short copies between pages that exist, as `Memory::fast_copy` makes them.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I32X4, I64};
use cranelift_codegen::ir::{self, InstBuilder};
use retrocheck_program::ir::Reg;

use super::Translator;
use super::registers::Held;
use crate::compiler::Context;
use crate::memory::object::Object;
use crate::memory::page::{MAX_CLIP_BYTES, POSITION_SHIFT, Page, TAG_BYTES, TRACKED_TAGS, pointer_tags};
use crate::value::ObjectId;

/// The tags of so many cells fill a vector.
const LANES: usize = 4;

impl Translator<'_, '_> {
    /// Returns false unless the length is a short constant.
    pub(super) fn copy(&mut self, to: Reg, from: Reg, length: Reg, may_overlap: bool) -> bool {
        let length = self.constant(length).and_then(|it| it.as_known()).map(|it| it as usize);
        let Some(length @ 1..=MAX_CLIP_BYTES) = length.filter(|it| it.is_multiple_of(LANES)) else { return false };
        self.require_clear(self.context, offset_of!(Context, tracks_initialisation));
        let (to, from) = (self.get(to), self.get(from));
        let (target, source) = (self.place(to, 0), self.place(from, 0));
        let [source_bytes, source_tags] = self.cells(source, length as u8, Page::LENGTH_OFFSET);
        let [target_bytes, target_tags] = self.writable_cells(target, length as u8);
        if !may_overlap {
            self.require_apart(to, from, length);
        }
        let tags = Vec::from_iter((0..length * TAG_BYTES).step_by(16).map(|at| self.load(I32X4, source_tags, at)));
        self.require_untracked(&tags);
        self.require_no_split_pointer(source_tags, length);

        // The tag of a pointer has its top bit set.
        let all = tags[1..].iter().fold(tags[0], |all, &next| self.ins().bor(all, next));
        let top_bits = self.ins().vhigh_bits(I32, all);
        let has_pointers = self.ins().icmp_imm_u(IntCC::NotEqual, top_bits, 0);
        // All that an escaped object points to has escaped too.
        self.note_pointers_in(target.object, has_pointers, source.object);

        let (ty, step) = if length.is_multiple_of(8) { (I64, 8) } else { (I32, 4) };
        let bytes = Vec::from_iter((0..length).step_by(step).map(|at| (at, self.load(ty, source_bytes, at))));
        bytes.into_iter().for_each(|(at, bits)| self.store(bits, target_bytes, at));
        tags.into_iter().enumerate().for_each(|(index, tags)| self.store(tags, target_tags, index * 16));
        self.known.memory.forget_contents();
        true
    }

    /// A guard that two runs of bytes are in different objects, or at least their length apart.
    fn require_apart(&mut self, a: Held, b: Held, length: usize) {
        let ([first, second], distance) = ([a, b].map(|it| self.origin(it)), self.ins().isub(a.bits, b.bits));
        let (differ, shifted) =
            (self.ins().icmp(IntCC::NotEqual, first, second), self.ins().iadd_imm_u(distance, length as i64 - 1));
        let is_far = self.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, shifted, 2 * length as i64 - 1);
        let are_apart = self.ins().bor(differ, is_far);
        self.require(are_apart);
    }

    /// A guard that no cell is of a symbolic array whose bytes depend on their offset.
    fn require_untracked(&mut self, tags: &[ir::Value]) {
        let [before, end] = [TRACKED_TAGS.start - 1, TRACKED_TAGS.end]
            .map(|tag| self.vector([tag.to_le_bytes(); LANES].as_flattened()));
        let mut any = self.vector(&[0; 16]);
        for &tags in tags {
            let is_past_start = self.ins().icmp(IntCC::SignedGreaterThan, tags, before);
            let is_before_end = self.ins().icmp(IntCC::SignedLessThan, tags, end);
            let is_tracked = self.ins().band(is_past_start, is_before_end);
            any = self.ins().bor(any, is_tracked);
        }
        self.require_zeros(any);
    }

    /// A guard that the cells neither begin nor end in the middle of a pointer.
    fn require_no_split_pointer(&mut self, tags: ir::Value, length: usize) {
        let start_of_pointer = u32::from_le_bytes(pointer_tags(ObjectId(0))[0]) >> POSITION_SHIFT;
        for (cell, first_split) in [(0, start_of_pointer + 1), (length - 1, start_of_pointer)] {
            let tag = self.load(I32, tags, cell * TAG_BYTES);
            let kind_and_position = self.ins().ushr_imm_u(tag, i64::from(POSITION_SHIFT));
            let distance = self.ins().iadd_imm_s(kind_and_position, -i64::from(first_split));
            self.require_constant(distance, IntCC::UnsignedGreaterThanOrEqual, 7);
        }
    }

    /// The last guard of a write that may put pointers into an object, and its first effect. They must not come to escape,
    /// which `witness` rules out if it has escaped.
    pub(super) fn note_pointers_in(&mut self, object: ir::Value, has_pointers: ir::Value, witness: ir::Value) {
        let [has_escaped, has_leaked] =
            [offset_of!(Object, escaped), offset_of!(Object, address_leaked)].map(|flag| self.load(I8, object, flag));
        let is_harmless = self.load(I8, witness, offset_of!(Object, escaped));
        let (is_aliased, may_escape) =
            (self.ins().bor(has_escaped, has_leaked), self.ins().band_not(has_pointers, is_harmless));
        let escapes = self.ins().band(is_aliased, may_escape);
        self.require_constant(escapes, IntCC::Equal, 0);
        let held_pointers = self.load(I8, object, offset_of!(Object, holds_pointers));
        let holds_pointers = self.ins().bor(held_pointers, has_pointers);
        self.store(holds_pointers, object, offset_of!(Object, holds_pointers));
    }
}
