//! Entering a recorded function from external code, as `main` is entered.

use retrocheck_program::ir::{Function, ParameterLog};

use super::Replayer;
use crate::interpreter::{self, Storage};
use crate::memory::Kind;
use crate::stop::Stop;
use crate::value::Value;

impl<'a> Replayer<'a, '_> {
    /// Enters a function that unrecorded code called, with the arguments that `logs` has. Replay may know the
    /// first ones already, if each is one scalar.
    pub(super) fn enter_from_external_code(
        &mut self,
        function: &'a Function,
        logs: &[ParameterLog],
        known: &[Value],
    ) -> Result<(), Stop> {
        self.thread.push_frame(function, true)?;
        self.at.is_external = false;
        let mut known = known.iter();
        for (parameter, log) in function.parameters.iter().zip(logs) {
            match known.next() {
                Some(&argument) => self.thread.set(parameter.parts[0].register, argument),
                None => self.thread.receive_unknown(parameter)?,
            }
            for part in &parameter.parts {
                match log {
                    ParameterLog::Nothing => {}
                    ParameterLog::Value => {
                        let bits = self.at.reader.scalar(part.width)?;
                        interpreter::learn_register(self, part.register, bits, part.width)?;
                    }
                    ParameterLog::Lengths | ParameterLog::Strings => {
                        let list = self.string_list(*log == ParameterLog::Strings)?;
                        self.thread.libc.share_arguments(&mut self.thread.state, list);
                        self.thread.set(part.register, list);
                    }
                }
            }
        }
        Ok(())
    }

    /// Builds `argv`.
    fn string_list(&mut self, with_bytes: bool) -> Result<Value, Stop> {
        let mut strings = Vec::new();
        for _ in 0..self.at.reader.number()? {
            let length = self.at.reader.number()?.min(u32::MAX.into());
            let bytes = with_bytes.then(|| self.at.reader.bytes(length)).transpose()?;
            let string = self.thread.state.memory.allocate(Kind::Static, Some(length + 1), 1);
            self.thread.state.memory.initialise(string, 0, length, bytes.as_deref(), true);
            self.thread.state.memory.initialise(string, length, 1, Some(&[0]), false);
            self.thread.state.memory.object_mut(string).is_argument = true;
            strings.push(Value::pointer(string, 0));
        }
        let list = self.thread.state.memory.allocate(Kind::Static, Some((strings.len() as u64 + 1) * 8), 8);
        for (slot, string) in (0..).zip(strings.into_iter().chain([Value::NULL])) {
            self.thread.state.store(Value::pointer(list, slot * 8), 8, string)?;
        }
        Ok(Value::pointer(list, 0))
    }
}
