//! Streams that write to the program's own memory, from `fmemopen` or `open_memstream` until `fclose`.

use retrocheck_program::library::{Quantity, flushed_length};

use super::hidden_state::IoHavoc;
use super::{Call, Failure, LibcState, heap, text};
use crate::state::State;
use crate::value::{ObjectId, Value};

/// Each open stream adds to the cost of every call. What further ones write to is unknown for good.
const MAX_OPEN_STREAMS: usize = 16;

pub(super) struct MemoryStream {
    handle: ObjectId,
    /// The start and length of each run of bytes that it may write.
    targets: Vec<(Value, u64)>,
    /// Whether the targets are where a stream of bytes reports its buffer and its length.
    reports_length: bool,
}

impl MemoryStream {
    /// Any call may flush any stream, since the program may have made it `stdout` or `stderr`.
    pub(super) fn forget_targets(&self, state: &mut State) {
        self.targets.iter().for_each(|&(start, length)| state.havoc_at_most(start, length));
    }
}

impl Call<'_> {
    /// `fmemopen`.
    pub(super) fn open_buffer(&self, state: &mut State, libc: &mut LibcState) {
        let mode = text::known_text(state, self.argument(2));
        if mode.is_some_and(|mode| mode.starts_with(b"r") && !mode.contains(&b'+')) {
            state.memory.escape_pointer(self.argument(0));
        } else if state.simplify(self.argument(0)) != Value::NULL {
            let length = self.range(&Quantity::Argument(1)).unsigned().1;
            self.open_stream(state, libc, vec![(self.argument(0), length)], false);
        }
    }

    /// `open_memstream` and `open_wmemstream`.
    pub(super) fn open_growing(&self, state: &mut State, libc: &mut LibcState, is_wide: bool) {
        self.open_stream(state, libc, vec![(self.argument(0), 8), (self.argument(1), 8)], !is_wide);
    }

    fn open_stream(&self, state: &mut State, libc: &mut LibcState, targets: Vec<(Value, u64)>, reports_length: bool) {
        let is_followed = libc.memory_streams.len() < MAX_OPEN_STREAMS
            && targets.iter().all(|&(start, _)| state.memory.is_certainly_there(start));
        let Some(handle) = self.result.object().filter(|_| is_followed) else {
            return targets.into_iter().for_each(|(start, _)| libc.share(state, start));
        };
        targets.iter().for_each(|&(start, _)| state.memory.escape_pointer(start));
        let stream = MemoryStream { handle, targets, reports_length };
        stream.forget_targets(state);
        libc.memory_streams.push(stream);
        // The program may be told where a growing buffer is.
        libc.widen_io_havoc(IoHavoc::Wildcards);
        state.memory.forget_library_internals();
    }

    /// `fflush` and `fclose`. Like every call, they have made replay forget the targets.
    pub(super) fn flush(&self, state: &mut State, libc: &mut LibcState, closes: bool) -> Result<(), Failure> {
        let is_given = |stream: &MemoryStream| self.argument(0).as_exact() == Some((stream.handle, 0));
        let Some(position) = libc.memory_streams.iter().position(is_given) else { return Ok(()) };
        let stream = &libc.memory_streams[position];
        // Another thread may write to an open stream before its length is logged.
        if let (true, &[(buffer, _), (length, _)]) = (stream.reports_length, &stream.targets[..])
            && let Ok(with_nul @ 1..) = self.number(&flushed_length(closes))
            && (closes || !libc.profile.may_start_threads)
        {
            if closes {
                let block = heap::block(state, Some(with_nul));
                state.write_unknown(Value::pointer(block, 0), with_nul - 1, false)?;
                state.store(Value::pointer(block, with_nul - 1), 1, Value::known(0))?;
                state.store(buffer, 8, Value::pointer(block, 0))?;
            }
            state.store(length, 8, Value::known(with_nul - 1))?;
        }
        if closes {
            libc.memory_streams.swap_remove(position);
        }
        Ok(())
    }
}
