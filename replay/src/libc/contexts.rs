//! What glibc keeps in a `ucontext_t`. The offsets are those of `sysdeps/unix/sysv/linux/x86_64/ucontext_i.sym`.

use retrocheck_program::ir::{Class, Function};

use crate::memory::Memory;
use crate::state::State;
use crate::stop::Stop;
use crate::value::{ObjectId, Value};

const LINK: u64 = 8;
const STACK_START: u64 = 16;
const STACK_SIZE: u64 = 32;
/// Where the general registers start, where the signal mask and the other registers do, and where those end.
const REGISTERS: [u64; 3] = [40, 224, 968];
const INSTRUCTION_POINTER: u64 = 168;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const ARGUMENTS: [u64; 6] = [104, 112, 136, 152, 40, 48];

/// A pointer to a `ucontext_t`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UserContext(pub Value);

/// The memory that the program gives a coroutine for its stack.
#[derive(Clone, Copy, PartialEq)]
pub struct StackMemory {
    pub start: Value,
    /// At most so many bytes.
    size: u64,
}

impl UserContext {
    fn load(self, state: &mut State, offset: u64, bytes: u8) -> Result<Value, Stop> {
        let at = state.displace(self.0, offset);
        state.load(at, bytes)
    }

    fn store(self, state: &mut State, offset: u64, (value, width): (Value, u8)) -> Result<(), Stop> {
        let at = state.displace(self.0, offset);
        state.store(at, width / 8, value)
    }

    /// What goes on when its routine returns.
    pub fn link(self, state: &mut State) -> Result<Self, Stop> {
        self.load(state, LINK, 8).map(Self)
    }

    pub fn stack(self, state: &mut State) -> Result<StackMemory, Stop> {
        let (start, size) = (self.load(state, STACK_START, 8)?, self.load(state, STACK_SIZE, 8)?);
        Ok(StackMemory { start: state.with_provenance(start), size: state.bounds(size).1 })
    }

    /// As `getcontext` does.
    pub fn save(self, state: &mut State) -> Result<(), Stop> {
        let [general, others, end] = REGISTERS;
        let [at_general, at_others] = [general, others].map(|offset| state.displace(self.0, offset));
        state.write_unknown(at_general, others - general, false)?;
        state.havoc(at_others, end - others)
    }

    /// As `makecontext` does. The arguments that go onto the stack escape.
    pub fn prepare(
        self,
        state: &mut State,
        routine: Value,
        count: Value,
        arguments: &[(Value, u8)],
    ) -> Result<(), Stop> {
        self.store(state, INSTRUCTION_POINTER, (routine, 64))?;
        let count = count.as_known().map_or(0, |count| (count as i32).max(0) as usize);
        let is_word = |(_, width): &&(Value, u8)| [32, 64].contains(width);
        let in_registers = arguments.iter().take(count.min(ARGUMENTS.len())).take_while(is_word).count();
        for (&argument, offset) in arguments[..in_registers].iter().zip(ARGUMENTS) {
            self.store(state, offset, argument)?;
        }
        arguments[in_registers..].iter().for_each(|&(argument, _)| state.memory.escape_pointer(argument));
        Ok(())
    }

    /// The first arguments of a function, if this certainly starts it and they are all in general registers.
    pub fn arguments_of(self, state: &mut State, function: &Function) -> Result<Option<Vec<Value>>, Stop> {
        let routine = self.load(state, INSTRUCTION_POINTER, 8)?;
        if routine != Value::pointer(Memory::global(function.address), 0) || function.variadic {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for (parameter, offset) in function.parameters.iter().zip(ARGUMENTS) {
            match (parameter.class, &parameter.parts[..]) {
                (Class::Integer | Class::Pointer, [part]) if [8, 16, 32, 64].contains(&part.width) => {
                    arguments.push(self.load(state, offset, part.width / 8)?);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(arguments))
    }
}

impl StackMemory {
    /// From here on, its addresses are those of the coroutine's variables.
    pub fn reserve(self, state: &mut State) {
        state.memory.note_stack(self.start, self.size);
        self.forget(state);
    }

    /// Replay has objects of its own for the variables there, and does not know how they were laid out.
    pub fn forget(self, state: &mut State) {
        let is_whole = |&(id, offset): &(ObjectId, u64)| {
            let object = state.memory.object(id);
            offset == 0 && object.alive && !object.read_only && object.size == Some(self.size)
        };
        // This comes at every switch, and dropping an object's pages is much quicker than filling them.
        if let Some((id, _)) = self.start.as_exact().filter(is_whole) {
            state.memory.escape_contents(id);
            state.memory.forget_bytes(id);
        } else {
            state.havoc_at_most(self.start, self.size);
        }
    }
}
