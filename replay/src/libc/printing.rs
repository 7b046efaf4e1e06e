//! Addresses that leave the program as output. They may come back as input, so their objects escape.

use retrocheck_program::library::{
    Intake, Printed, Row, Sent, has_added_conversion, printed_arguments, prints_into_memory,
};

use super::va_list::VaList;
use super::{Call, Failure, LibcState};
use crate::state::State;
use crate::value::Value;

impl Call<'_> {
    pub(super) fn send(&self, state: &mut State, sent: Sent) {
        match sent {
            Sent::Bytes(index) => state.memory.escape_pointees(self.argument(index)),
            Sent::Text(index) => state.escape_text(self.argument(index)),
            Sent::Value(index) => state.memory.escape_pointer(self.argument(index)),
        }
    }

    /// Lets an address escape that libc is given as a number, such as the offset of `lseek`, since it may come back as
    /// one.
    pub(super) fn send_numbers(&self, state: &mut State, row: &Row) {
        let parameters = row.signature.bytes().skip("v:".len());
        for (_, &(value, _)) in parameters.zip(&self.arguments).filter(|(letter, _)| !b"p.".contains(letter)) {
            state.memory.escape_pointer(value);
        }
    }

    /// Lets the addresses escape that are among the bytes which libc reads, such as the times of `futimens`.
    pub(super) fn send_intake(&self, state: &mut State, row: &Row) {
        for intake in &row.intake {
            match *intake {
                // All that a pointer without an object leads to has escaped.
                Intake::Text(argument) | Intake::Record { argument, .. }
                    if self.argument(argument).object().is_none() => {}
                Intake::Text(argument) => state.escape_text(self.argument(argument)),
                Intake::Record { argument, ref length } => {
                    state.escape_bytes(self.argument(argument), self.range(length).unsigned().1);
                }
            }
        }
    }

    /// Lets the addresses escape that `printf` or its kin prints, where the format is no literal or the arguments are
    /// in a `va_list`.
    pub(super) fn print(
        &self,
        state: &mut State,
        libc: &LibcState,
        row: &Row,
        format: u8,
        read_format: fn(&mut State, Value) -> Option<Vec<u8>>,
    ) -> Result<(), Failure> {
        // The trace does not say whether a library that was loaded later has added a conversion.
        if libc.may_hand_on_arguments()
            && read_format(state, self.argument(format)).is_some_and(|it| has_added_conversion(&it))
        {
            return Err(Failure::NotLogged);
        }
        let arguments = &self.arguments[usize::from(format) + 1..];
        if arguments.iter().all(|&(_, width)| width != 64) {
            return Ok(());
        }
        let format = read_format(state, self.argument(format)).filter(|it| !prints_into_memory(it));
        let printed = printed_arguments(&format.ok_or(Failure::NotLogged)?);
        if !row.signature.ends_with('.') {
            if printed.and_then(|printed| print_list(state, arguments[0].0, &printed)).is_none() {
                state.memory.escape_pointees(arguments[0].0);
            }
            return Ok(());
        }
        for (position, &(value, _)) in arguments.iter().enumerate() {
            match printed.as_ref().and_then(|printed| printed.get(position)) {
                Some(Printed::Text) => state.escape_text(value),
                _ => state.memory.escape_pointer(value),
            }
        }
        Ok(())
    }
}

/// Lets what is printed from a `va_list` escape. `None` if replay cannot tell its arguments apart.
fn print_list(state: &mut State, list: Value, printed: &[Printed]) -> Option<()> {
    let mut list = VaList::read(state, list)?;
    for &argument in printed {
        let slot = if argument == Printed::Double { list.next_float() } else { list.next_word() }?;
        let (value, _) = state.inspect(slot, 8);
        if argument == Printed::Text { state.escape_text(value) } else { state.memory.escape_pointer(value) }
    }
    Some(())
}
