//! `O_DIRECT`, with which a device writes whole blocks into the program's buffer, however few bytes the file has left.

use retrocheck_program::ir::IntOperator;
use retrocheck_program::library::Quantity;

use super::{Call, Library};
use crate::memory::{Kind, Memory};
use crate::values::Value;

const O_DIRECT: u64 = 0o40000;
/// No device has smaller ones.
const SMALLEST_BLOCK: u64 = 512;

impl Call<'_> {
    pub(super) fn note_flags(&self, memory: &mut Memory, library: &mut Library, flags: u8) {
        let Some(&(flags, width)) = self.arguments.get(usize::from(flags)) else { return };
        let bit = memory.binary(IntOperator::And, flags, Value::known(O_DIRECT), width);
        library.may_read_directly |= bit != Value::known(0);
    }

    pub(super) fn transfer(&self, memory: &mut Memory, library: &Library, at: u8, room: &Quantity) {
        let (buffer, room) = (memory.anchor(self.argument(at)), self.range(room).unsigned().1);
        // A descriptor that replay did not see opened is read directly only into a buffer that was aligned for it.
        let may_be_aligned = buffer.object().is_none_or(|id| match memory.kind(id) {
            Kind::Foreign | Kind::Library => true,
            Kind::Heap if library.habits.aligns_blocks => true,
            _ if memory.is_aligned_by_hand(buffer, SMALLEST_BLOCK) => true,
            _ => memory.layout(id).0 >= SMALLEST_BLOCK,
        });
        if room >= SMALLEST_BLOCK && (library.may_read_directly || may_be_aligned) {
            memory.clobber_at_most(buffer, room);
        }
    }
}
