//! `O_DIRECT`, with which a device writes whole blocks into the program's buffer, however few bytes the file has left.

use retrocheck_program::ir::IntOperator;
use retrocheck_program::library::Quantity;
use retrocheck_traces::format::bindings::CHECKED_DESCRIPTORS;

use super::ranges::Range;
use super::{Call, LibcState};
use crate::memory::Kind;
use crate::state::State;
use crate::value::Value;

const O_DIRECT: u64 = 0o40000;
/// No device has smaller blocks.
const MIN_BLOCK_BYTES: u64 = 512;

impl Call<'_> {
    /// Notes whether the file flags in that argument may include `O_DIRECT`.
    pub(super) fn note_flags(&self, state: &mut State, libc: &mut LibcState, flags: u8) {
        let Some(&(flags, width)) = self.arguments.get(usize::from(flags)) else { return };
        let bit = state.binary(IntOperator::And, flags, Value::known(O_DIRECT), width);
        libc.may_read_directly |= bit != Value::known(0);
    }

    /// Forgets all the `room` of a buffer, if the read may have been direct.
    pub(super) fn transfer(&self, state: &mut State, libc: &LibcState, buffer: Value, room: Range) {
        let (buffer, room) = (state.with_provenance(buffer), room.unsigned().1);
        // A descriptor that replay did not see opened is most likely read directly into a buffer that was aligned for it.
        let may_be_aligned = buffer.object().is_none_or(|id| match state.memory.kind(id) {
            Kind::Wildcard | Kind::Library => true,
            Kind::Heap if libc.profile.aligns_blocks => true,
            _ if state.memory.is_aligned_by_hand(buffer, MIN_BLOCK_BYTES) => true,
            _ => state.memory.layout(id).0 >= MIN_BLOCK_BYTES,
        });
        if room >= MIN_BLOCK_BYTES && (libc.may_read_directly || may_be_aligned) {
            state.havoc_at_most(buffer, room);
        }
    }

    /// Whether a read may have been direct though nothing shows it: a buffer may be aligned by chance.
    pub(super) fn may_hide_flags(&self, libc: &LibcState, descriptor: Option<u8>, room: Range) -> bool {
        let is_unchecked = |index| self.range(&Quantity::Argument(index)).unsigned().1 >= CHECKED_DESCRIPTORS;
        // A stream rounds the room down to whole blocks itself.
        let is_refused = descriptor.is_some() && room.only().is_some_and(|it| !it.is_multiple_of(MIN_BLOCK_BYTES));
        (libc.profile.hides_descriptors || descriptor.is_some_and(is_unchecked))
            && !is_refused
            && room.unsigned().1 >= MIN_BLOCK_BYTES
            && !matches!(self.number(&Quantity::Result), Ok(0))
    }

    /// Forgets the buffer past the `stored` bytes, unless it is all zeros: that is what Linux may write after the end
    /// of a file.
    pub(super) fn pad_with_zeros(&self, state: &mut State, buffer: Value, stored: u64, room: Range) {
        let (rest, length) = (state.displace(buffer, stored), room.unsigned().1.saturating_sub(stored));
        if !state.memory.holds_only_zeros(rest, length) {
            state.havoc_at_most(rest, length);
        }
    }
}
