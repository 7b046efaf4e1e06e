//! `Effect::Scatters`: a call spreads its input over several buffers, as `readv` does.

use retrocheck_program::library::Scatter;

use super::ranges::Range;
use super::{Call, Failure, LibcState, Logged};
use crate::state::State;
use crate::value::Value;

const VECTOR_BYTES: u64 = 16;
/// The kernel refuses more.
const MAX_VECTORS: u64 = 1024;

/// What one `struct iovec` says.
struct Buffer {
    start: Value,
    room: Range,
}

impl Call<'_> {
    pub(super) fn scatter(&self, state: &mut State, libc: &LibcState, scatter: &Scatter) -> Result<(), Failure> {
        // Bounds on the bytes that the remaining buffers get.
        let (mut least, mut most) =
            (self.range(&scatter.stored).unsigned().0, self.range(&scatter.touched).unsigned().1);
        // The log is made from the vectors and their header as the call has left them.
        let count @ 1..=MAX_VECTORS = self.number(&scatter.count)? else { return all_stored(least) };
        let Some(vectors) = self.address(state, &scatter.vectors)? else { return all_stored(least) };
        let buffers = buffers(state, vectors, count);
        let descriptions = [(vectors, count * VECTOR_BYTES), (self.argument(1), scatter.header_bytes as u64)];
        for (buffer, description) in buffers.iter().flat_map(|buffer| descriptions.map(|it| (buffer, it))) {
            let filled = (buffer.start, buffer.room.unsigned().1.min(most));
            if description.1 > 0 && state.may_share_bytes(filled, description) {
                return Err(Failure::NotLogged);
            }
        }
        let pieces = self.logged_pieces().filter(|_| least == most);
        for (index, &Buffer { start, room }) in buffers.iter().enumerate() {
            if scatter.may_be_direct {
                self.transfer(state, libc, start, room);
            }
            let piece = pieces.and_then(|pieces| pieces.get(index));
            let (least_taken, most_taken) = piece.map_or(room.unsigned(), |it| (it.len() as u64, it.len() as u64));
            let (certain, possible) = (least.min(least_taken), most.min(most_taken));
            match piece {
                Some(bytes) => state.write_bytes(start, bytes)?,
                None if certain == possible => state.write_unknown(start, certain, false)?,
                None => state.havoc_at_most(start, possible),
            }
            if scatter.may_be_direct && self.may_hide_flags(libc, Some(0), room) {
                self.pad_with_zeros(state, start, certain, room);
            }
            (least, most) = (least.saturating_sub(most_taken), most.saturating_sub(least_taken));
        }
        all_stored(least)
    }

    fn logged_pieces(&self) -> Option<&[Vec<u8>]> {
        self.logged.iter().find_map(|(_, it)| if let Logged::Pieces(pieces) = it { Some(&pieces[..]) } else { None })
    }
}

/// If bytes are left over, the input has overwritten the count of the vectors.
fn all_stored(bytes_left: u64) -> Result<(), Failure> {
    if bytes_left == 0 { Ok(()) } else { Err(Failure::NotLogged) }
}

/// A call that failed need not have been given that many.
fn buffers(state: &mut State, vectors: Value, count: u64) -> Vec<Buffer> {
    let word = |state: &mut State, offset| {
        let at = state.displace(vectors, offset);
        let (value, is_faulty) = state.inspect(at, 8);
        (is_faulty != Value::known(1)).then_some(value)
    };
    let buffer = |index| {
        let (start, room) = (word(state, index * VECTOR_BYTES)?, word(state, index * VECTOR_BYTES + 8)?);
        Some(Buffer { start, room: Range::of(state, room, 64) })
    };
    (0..count).map_while(buffer).collect()
}
