//! `Effect::Fills`: a call writes input into the program's memory, as `read` does.

use retrocheck_program::ir::Comparison;
use retrocheck_program::library::{Content, Effect, Quantity, Row};

use super::{Call, Failure, text};
use crate::state::State;
use crate::stop::Stop;
use crate::value::Value;

const POLLFD_BYTES: usize = 8;
const REVENTS_OFFSET: u64 = 6;

impl Call<'_> {
    pub(super) fn fill(
        &self,
        state: &mut State,
        address: &Quantity,
        length: &Quantity,
        content: Content,
    ) -> Result<(), Failure> {
        let written = self.written_bytes(address, length);
        let bytes = written.as_deref();
        let length = bytes.map_or_else(|| self.number(length).ok(), |bytes| Some(bytes.len() as u64));
        if length == Some(0) {
            return Ok(());
        }
        let Some(at) = self.address(state, address)? else { return Ok(()) };
        // A call through a pointer logs no lengths.
        let Some(length) = length else { return Ok(havoc_unless_null(state, at, u64::MAX)?) };
        let (is_text, last) = (content == Content::Text, length - 1);

        if let Some((block, offset)) = at.as_exact().filter(|&(block, _)| Some(block) == self.new_block) {
            state.memory.initialise(block, offset, length, bytes, is_text);
            if is_text {
                state.memory.initialise(block, offset + last, 1, Some(&[0]), false);
            }
            return Ok(());
        }
        if self.returns_old_text {
            return Ok(match bytes {
                Some(bytes) => state.learn_bytes(at, bytes),
                None => text::assume_length(state, at, last),
            }?);
        }
        match content {
            Content::Events => return Ok(fill_events(state, at, length, bytes)?),
            // The call returned, so it has left a constant alone.
            Content::Update if state.memory.is_constant(at) => return Ok(()),
            // The call may leave some bytes alone, so a pointer among them must escape before it is forgotten.
            Content::Update => state.escape_bytes(at, length),
            Content::Opaque => {}
            _ => return Ok(write(state, at, length, bytes, content)?),
        }
        // All threads write to a lock at once, and that is no race.
        state.memory.races.is_exempt = content == Content::Opaque;
        let written = state.write_partially(at, length, |state| write(state, at, length, bytes, content));
        state.memory.races.is_exempt = false;
        Ok(written?)
    }

    /// Forgets each string that `sscanf` stored where a later field may overlap it. Its length was logged after the
    /// call, so it may really have been longer.
    pub(super) fn forget_overlaid_words(&self, state: &mut State, row: &Row) {
        let mut later = Vec::new();
        for effect in row.effects.iter().rev() {
            let Effect::Fills { at: at @ Quantity::Argument(index), length, content } = effect else { continue };
            let written = self.written_bytes(at, length).map(|bytes| bytes.len() as u64);
            let mut field = (self.argument(*index), written.unwrap_or_else(|| self.range(length).unsigned().1));
            if *content == Content::Text && later.iter().any(|&other| state.may_share_bytes(field, other)) {
                field.1 = u64::MAX;
                state.havoc_at_most(field.0, field.1);
            }
            later.push(field);
        }
    }
}

fn write(state: &mut State, at: Value, length: u64, bytes: Option<&[u8]>, content: Content) -> Result<(), Stop> {
    match (bytes, content) {
        (Some(bytes), _) => state.write_bytes(at, bytes),
        (None, Content::Text | Content::Terminated) => {
            state.write_unknown(at, length, content == Content::Text)?;
            let end = state.displace(at, length - 1);
            state.store(end, 1, Value::known(0))
        }
        // Where the address is optional, a logged length does not show that it was given.
        (None, _) if may_be_null(state, at) => havoc_unless_null(state, at, length),
        (None, _) => state.write_unknown(at, length, false),
    }
}

/// Writes the `revents` of each `struct pollfd`.
fn fill_events(state: &mut State, entries: Value, length: u64, bytes: Option<&[u8]>) -> Result<(), Stop> {
    for offset in (REVENTS_OFFSET..length).step_by(POLLFD_BYTES) {
        let at = state.displace(entries, offset);
        match bytes.and_then(|bytes| bytes.get(offset as usize..offset as usize + 2)) {
            Some(events) => state.write_bytes(at, events)?,
            None => state.write_unknown(at, 2, false)?,
        }
    }
    Ok(())
}

/// A havoc through an optional pointer, which must not add to the path that the pointer is not null.
pub(super) fn havoc_unless_null(state: &mut State, at: Value, length: u64) -> Result<(), Stop> {
    let at = if length > 0 && may_be_null(state, at) { Value::ANY } else { at };
    state.havoc(at, length)
}

pub(super) fn store_unless_null(state: &mut State, slot: Value, word: Value) -> Result<(), Stop> {
    match () {
        () if state.simplify(slot) == Value::NULL => Ok(()),
        () if may_be_null(state, slot) => havoc_unless_null(state, slot, 8),
        () => state.store(slot, 8, word),
    }
}

pub(super) fn may_be_null(state: &mut State, pointer: Value) -> bool {
    let start = pointer.object().map_or(pointer, |object| Value::pointer(object, 0));
    pointer.as_known().is_none() && state.compare(Comparison::Eq, start, Value::NULL, 64) != Value::known(0)
}
