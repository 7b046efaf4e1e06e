//! Reading the trace in compiled code. It takes only short items that lie within the current block.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I64};
use cranelift_codegen::ir::{self, InstBuilder, Type};
use retrocheck_program::ir::Reg;
use retrocheck_traces::protocol::LONG_ID;
use retrocheck_traces::protocol::observation::MARK;

use super::Translator;
use crate::compiler::{Context, NO_PATH};

/// What the translator knows of [`Context::path`].
#[derive(Clone, Copy, Default)]
pub(super) enum Path {
    #[default]
    Untested,
    Unread,
    /// What is left of the id.
    Read(ir::Value),
}

/// The next bytes of the trace, which are still unread.
#[derive(Clone, Copy)]
pub(super) struct Item {
    /// The bytes as a number.
    pub bits: ir::Value,
    end: ir::Value,
}

impl Translator<'_, '_> {
    /// The next item if it has that type, behind a guard that it and one more byte are in the block.
    pub(super) fn peek(&mut self, ty: Type) -> Item {
        let (cursor, limit) =
            (self.field(offset_of!(Context, trace.start)), self.field(offset_of!(Context, trace.end)));
        let end = self.ins().iadd_imm_u(cursor, i64::from(ty.bytes()));
        self.require_that(end, IntCC::UnsignedLessThan, limit);
        let narrow = self.load(ty, cursor, 0);
        Item { bits: self.ins().uextend(I64, narrow), end }
    }

    pub(super) fn take(&mut self, item: Item) {
        self.set_field(offset_of!(Context, trace.start), item.end);
        if self.source.is_observing {
            // If a record may come next, the interpreter must look at it before a load is counted.
            let next = self.load(I8, item.end, 0);
            let may_be_record = self.ins().icmp_imm_u(IntCC::Equal, next, i64::from(MARK[0]));
            let (none, loads) = (self.word(0), self.field(offset_of!(Context, loads_without_record)));
            let loads = self.ins().select(may_be_record, none, loads);
            self.set_field(offset_of!(Context, loads_without_record), loads);
        }
    }

    /// Takes a logged number of up to two bytes, behind a guard that the register has it already.
    pub(super) fn learn(&mut self, register: Reg) {
        let (known, pair) = (self.number(register), self.peek(I16));
        let (low, high) = (self.ins().band_imm_u(known, 0x7f), self.ins().ushr_imm_u(known, 7));
        self.require_constant(high, IntCC::UnsignedLessThan, 0x80);
        let raised = self.ins().ishl_imm_u(high, 8);
        let (joined, first) = (self.ins().bor(low, raised), self.ins().band_imm_u(pair.bits, 0xff));
        let (flagged, after_first) = (self.ins().bor_imm_u(joined, 0x80), self.ins().iadd_imm_s(pair.end, -1));
        let [expected, bits, end] = [(flagged, low), (pair.bits, first), (pair.end, after_first)]
            .map(|(if_two, if_one)| self.ins().select(high, if_two, if_one));
        self.require_that(bits, IntCC::Equal, expected);
        self.take(Item { bits, end });
    }

    /// Counts an observed load, behind a guard that it has no record.
    pub(super) fn count_load(&mut self) {
        let (loads, limit) =
            (self.field(offset_of!(Context, loads)), self.field(offset_of!(Context, loads_without_record)));
        self.require_that(loads, IntCC::UnsignedLessThan, limit);
        let counted = self.ins().iadd_imm_u(loads, 1);
        self.set_field(offset_of!(Context, loads), counted);
    }

    /// What is left of the region's path id. To read it early changes nothing, so guards may still follow.
    pub(super) fn path_id(&mut self) -> ir::Value {
        let id = match self.known.path {
            Path::Read(id) => id,
            Path::Unread => self.read_path_id(),
            Path::Untested => {
                let (held, [read, after]) =
                    (self.field(offset_of!(Context, path)), [(); 2].map(|()| self.builder.create_block()));
                let is_unread = self.ins().icmp_imm_u(IntCC::Equal, held, NO_PATH as i64);
                let id = self.builder.append_block_param(after, I64);
                self.ins().brif(is_unread, read, &[], after, &[held.into()]);
                self.builder.switch_to_block(read);
                let new = self.read_path_id();
                self.ins().jump(after, &[new.into()]);
                self.builder.switch_to_block(after);
                id
            }
        };
        self.known.path = Path::Read(id);
        id
    }

    fn read_path_id(&mut self) -> ir::Value {
        if self.source.is_observing && self.source.profile.comes_after_records(self.at) {
            self.pass_records();
        }
        let item = self.peek(I8);
        self.require_constant(item.bits, IntCC::NotEqual, LONG_ID.into());
        self.take(item);
        self.set_field(offset_of!(Context, path), item.bits);
        item.bits
    }

    /// Has the reader queue any records that come next, as it would before the item that follows them.
    fn pass_records(&mut self) {
        let first = self.peek(I8).bits;
        let may_be_record = self.ins().icmp_imm_u(IntCC::Equal, first, i64::from(MARK[0]));
        self.call_if(may_be_record, offset_of!(Context, pass_records));
    }

    /// Takes a decision's share off the path id.
    pub(super) fn reduce_path_id(&mut self, id: ir::Value, share: u8) {
        if share > 0 {
            let rest = self.ins().iadd_imm_s(id, -i64::from(share));
            self.set_field(offset_of!(Context, path), rest);
            self.known.path = Path::Read(rest);
        }
    }

    pub(super) fn cut(&mut self, writes: bool) {
        if writes {
            let id = self.path_id();
            self.require_constant(id, IntCC::Equal, 0);
            let unread = self.word(NO_PATH);
            self.set_field(offset_of!(Context, path), unread);
            self.known.path = Path::Unread;
        } else {
            // After the trace's end, the interpreter counts the rounds of a loop that may be endless.
            self.require_more_trace();
        }
    }

    pub(super) fn require_more_trace(&mut self) {
        let (cursor, limit) =
            (self.field(offset_of!(Context, trace.start)), self.field(offset_of!(Context, trace.end)));
        self.require_that(cursor, IntCC::UnsignedLessThan, limit);
    }
}
