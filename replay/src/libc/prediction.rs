//! Library calls that have no trace to say what they did.
//!
//! A row describes a call in terms of quantities that a recorded run logs, such as the length of a string. A machine
//! without a trace works them out by the [scans](super::strings), and the row then says the rest as it does in replay.

use retrocheck_program::ir::Part;
use retrocheck_program::library::{Effect, EffectClass, Probe, Quantity, Returns, Row, Search};
use smallvec::SmallVec;

use super::strings::{Measured, Scanner};
use super::{Call, LibcState, Logged};
use crate::state::State;
use crate::value::Value;

/// Whether a row gives every access of its function and its result, so that a call can be followed without a trace.
///
/// Most rows say only what a call did in a run that survived it, and nothing of what it reads or how it may crash.
pub fn is_predictable(row: &Row) -> bool {
    let (mut described, mut measures_result) = (Vec::new(), false);
    for effect in &row.effects {
        match effect {
            Effect::Notes(_) | Effect::Reads { .. } | Effect::Copied { .. } | Effect::Separates { .. } => {}
            Effect::Aligns { .. } => {}
            // No scan measures a wide string.
            Effect::Copies { length, .. } if has_wide_length(length) => return false,
            Effect::Bounds { least, most, .. } => measures_result |= least == most,
            Effect::Measures { at: Quantity::Argument(text), length, .. } => {
                described.push(*text);
                measures_result |= *length == Quantity::Result;
            }
            Effect::Compares { .. } | Effect::Matches { .. } | Effect::Searches(_) => {
                described.extend([0, 1]);
                measures_result = true;
            }
            Effect::Copies { to, from, .. } => described.extend([to, from].into_iter().filter_map(base_argument)),
            Effect::Sets { at, .. } => described.extend(base_argument(at)),
            Effect::Frees(block) => described.push(*block),
            _ => return false,
        }
    }
    let sizes = size_arguments(row);
    let mut parameters = (0..).zip(row.signature.bytes().skip("v:".len()));
    let is_whole = match row.returns {
        Returns::Nothing | Returns::Argument(_) => !described.is_empty(),
        Returns::Shape | Returns::Sign | Returns::Inside(_) => measures_result,
        // Any other argument, such as an alignment, may make it fail.
        Returns::Heap { .. } => {
            parameters.clone().all(|(index, _)| described.contains(&index) || sizes.contains(&index))
        }
        _ => false,
    };
    let covers = |(index, letter)| letter != b'.' && (letter != b'p' || described.contains(&index));
    is_whole && row.effect_class <= EffectClass::Local && parameters.all(covers)
}

fn has_wide_length(quantity: &Quantity) -> bool {
    matches!(quantity, Quantity::WideLength(..)) || quantity.parts().into_iter().any(has_wide_length)
}

/// The positions of the arguments that say how far a call goes. They must be known for a prediction.
pub fn size_arguments(row: &Row) -> Vec<u8> {
    fn collect(quantity: &Quantity, found: &mut Vec<u8>) {
        match quantity {
            Quantity::Argument(index) => found.push(*index),
            _ => quantity.parts().into_iter().for_each(|part| collect(part, found)),
        }
    }
    let mut found = Vec::new();
    if let Returns::Heap { size, .. } | Returns::Resized { size } = &row.returns {
        collect(size, &mut found);
    }
    for effect in &row.effects {
        match effect {
            Effect::Measures { limit: Some(size), .. }
            | Effect::Compares { limit: Some(size), .. }
            | Effect::Matches { length: size }
            | Effect::Copies { length: size, .. }
            | Effect::Sets { length: size, .. } => collect(size, &mut found),
            Effect::Searches(Search::FirstByte | Search::LastByte) => found.push(2),
            _ => {}
        }
    }
    found
}

fn base_argument(address: &Quantity) -> Option<u8> {
    match address {
        Quantity::Argument(index) => Some(*index),
        Quantity::Sum(base, _) => base_argument(base),
        _ => None,
    }
}

/// A pointer that is `offset` bytes past the one in an argument or, without an argument, past the result.
#[derive(Clone, Copy)]
pub struct Address {
    pub argument: Option<u8>,
    pub offset: u64,
}

pub enum Write {
    Copy { to: Address, from: Address, length: u64 },
    Fill { at: Address, byte: Value, length: u64 },
}

/// A call, with the quantities that have been worked out in place of its log.
#[derive(Clone)]
pub struct Prediction<'a> {
    row: &'a Row,
    /// Each with its width.
    arguments: SmallVec<[(Value, u8); 6]>,
    results: &'a [Part],
    facts: Vec<(Probe, u64)>,
}

impl<'a> Prediction<'a> {
    pub fn new(row: &'a Row, arguments: SmallVec<[(Value, u8); 6]>, results: &'a [Part]) -> Self {
        Self { row, arguments, results, facts: Vec::new() }
    }

    pub fn row(&self) -> &'a Row {
        self.row
    }

    pub fn argument(&self, index: u8) -> Value {
        self.arguments[usize::from(index)].0
    }

    /// Runs the scan of one of the row's effects, if it has one.
    pub fn measure<S: Scanner>(
        &self,
        scanner: &mut S,
        effect: &Effect,
        is_in_c_locale: bool,
    ) -> Result<Measured<S>, S::Halt> {
        self.call().measure(scanner, effect, is_in_c_locale)
    }

    /// Notes the value of a quantity.
    pub fn add(&mut self, quantity: Quantity, number: u64) {
        // A row speaks of lengths after the call, so `strcat` measures the final length less what it adds.
        if let Quantity::Difference(whole, part) = &quantity
            && let Ok(part) = self.call().number(part)
        {
            self.add((**whole).clone(), number.wrapping_add(part));
        }
        let probe = if quantity == Quantity::Result { Probe::Result } else { Probe::Number(quantity) };
        self.facts.push((probe, number));
    }

    /// Adds what the row fixes once its scans are done, such as the position that `stpcpy` returns.
    pub fn complete(&mut self) {
        for effect in &self.row.effects {
            if let Effect::Bounds { quantity, least, most } = effect
                && let (true, Ok(number)) = (least == most, self.call().number(least))
            {
                self.add(quantity.clone(), number);
            }
        }
    }

    /// What a recorded call would have logged.
    pub fn logged(&self) -> Vec<(&Probe, Logged)> {
        let entries = self.facts.iter().map(|(probe, number)| match probe {
            Probe::Result => (probe, Logged::Result([(*number).into()].into())),
            _ => (probe, Logged::Number(*number)),
        });
        entries.collect()
    }

    pub fn number(&self, quantity: &Quantity) -> Option<u64> {
        self.call().number(quantity).ok()
    }

    /// The size of a block, unless it is unknown or overflows.
    pub fn block_size(&self, size: &Quantity) -> Option<u64> {
        match size {
            Quantity::Product(count, each) => self.number(count)?.checked_mul(self.number(each)?),
            _ => self.number(size),
        }
    }

    /// The call's writes, in order. `None` if a place or a length is not known.
    pub fn writes(&self, state: &mut State) -> Option<Vec<Write>> {
        let (call, mut writes) = (self.call(), Vec::new());
        for effect in &self.row.effects {
            writes.push(match effect {
                Effect::Copies { to, from, length } => {
                    Write::Copy { to: self.address(to)?, from: self.address(from)?, length: self.number(length)? }
                }
                Effect::Sets { at, byte, length } => {
                    let byte = call.fill_byte(state, byte).ok()?;
                    Write::Fill { at: self.address(at)?, byte, length: self.number(length)? }
                }
                _ => continue,
            });
        }
        Some(writes)
    }

    /// Whether a copy may share bytes with its source in one object, where C forbids that.
    pub fn may_overlap(&self, state: &mut State) -> bool {
        self.row.effects.iter().any(|effect| {
            let Effect::Separates { written, read } = effect else { return false };
            let [written, read] = [written, read].map(|length| self.number(length).unwrap_or(u64::MAX));
            state.may_share_bytes((self.argument(0), written), (self.argument(1), read))
        })
    }

    /// The result of a call that allocates no block.
    pub fn result(&self, state: &mut State, libc: &mut LibcState) -> Option<Value> {
        self.call().modelled_result(state, libc, self.row).ok()
    }

    fn call(&self) -> Call<'_> {
        Call::new(self.arguments.clone(), self.results, self.logged())
    }

    fn address(&self, address: &Quantity) -> Option<Address> {
        match address {
            Quantity::Result => Some(Address { argument: None, offset: 0 }),
            Quantity::Argument(index) => Some(Address { argument: Some(*index), offset: 0 }),
            Quantity::Sum(base, offset) => {
                let base = self.address(base)?;
                Some(Address { offset: base.offset.wrapping_add(self.number(offset)?), ..base })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use retrocheck_program::library::rows;

    use super::is_predictable;

    /// A row gets onto this list by its shape, and is then trusted to give every byte that its function reads.
    #[test]
    fn only_these_rows_are_predictable() {
        let plain = rows().filter(|(name, row)| is_predictable(row) && !name.starts_with("__"));
        let mut names = Vec::from_iter(plain.map(|(name, _)| name));
        names.sort_unstable();
        let expected = "bcmp bcopy bzero calloc explicit_bzero free index malloc memchr memcmp memcpy memmove mempcpy \
            memrchr memset rindex stpcpy stpncpy strcasecmp strcat strchr strchrnul strcmp strcpy strcspn strdup strlen \
            strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr valloc wmemcpy wmemmove";
        assert_eq!(names.join(" "), expected);
    }
}
