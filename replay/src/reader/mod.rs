//! Decodes a stream of a trace: path ids, logged numbers and logged bytes.

mod observations;

use retrocheck_traces::protocol::LONG_ID;
use retrocheck_traces::{Ending, Stream};

pub use self::observations::Observation;
use self::observations::Observations;
use crate::stop::Stop;

/// As many as any version has.
const MAX_ADDRESS_SLOTS: usize = 32;

pub struct Reader {
    /// Up to the next gap.
    stream: Stream,
    /// The parts after each gap, the last first.
    after_gaps: Vec<Stream>,
    block: Vec<u8>,
    next: usize,
    /// How many bytes came before this block.
    passed: u64,
    /// The last address that was logged in each slot. The next is logged as its XOR with that.
    addresses: [u64; MAX_ADDRESS_SLOTS],
    observations: Observations,
    last_ticket: u64,
    /// Whether something was withheld since the journal last looked.
    pub(crate) has_withheld: bool,
}

impl Reader {
    pub fn new(mut stream: Stream) -> Self {
        Self {
            after_gaps: stream.split_at_gaps(),
            stream,
            block: Vec::new(),
            next: 0,
            passed: 0,
            addresses: [0; _],
            observations: Observations::default(),
            last_ticket: 0,
            has_withheld: false,
        }
    }

    pub fn ending(&self) -> Ending {
        self.stream.ending
    }

    /// Whether the stream goes on after what looks like its end.
    #[inline]
    pub(crate) fn has_gap(&self) -> bool {
        !self.after_gaps.is_empty()
    }

    /// Goes on after the next gap, where the program began its logs afresh.
    pub(crate) fn cross_gap(&mut self) {
        if let Some(stream) = self.after_gaps.pop() {
            (self.stream, self.addresses, self.observations) = (stream, [0; _], Observations::default());
        }
    }

    /// Whether replay is still in the part of a forked child's stream that its parent ran.
    pub(crate) fn is_in_inherited_past(&self) -> bool {
        self.stream.inherited > 0 && self.passed + self.next as u64 <= self.stream.inherited
    }

    #[inline(always)]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.next == self.block.len() && self.stream.remaining() == 0
    }

    #[cold]
    fn refill(&mut self) -> Result<(), Stop> {
        let block =
            self.stream.next_block().map_err(|error| Stop::Damaged(error.to_string().into()))?.ok_or(Stop::End)?;
        self.passed += self.block.len() as u64;
        (self.block, self.next) = (block, 0);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn has_byte_at_hand(&self) -> bool {
        self.next < self.block.len()
    }

    /// What is left of the current block.
    #[inline(always)]
    pub(crate) fn at_hand(&self) -> &[u8] {
        &self.block[self.next..]
    }

    /// Passes over all but so many bytes of the current block.
    #[inline(always)]
    pub(crate) fn keep_at_hand(&mut self, count: usize) {
        self.next = self.block.len() - count;
    }

    /// The next path id, if it is one byte and is in the current block.
    #[inline(always)]
    pub(crate) fn path_id_at_hand(&mut self) -> Option<u64> {
        let byte = *self.block.get(self.next).filter(|&&byte| byte != LONG_ID)?;
        self.next += 1;
        Some(byte.into())
    }

    pub(crate) fn path_id(&mut self) -> Result<u64, Stop> {
        self.pass_observations()?;
        match self.byte()? {
            LONG_ID => self.number()?.checked_add(LONG_ID.into()).ok_or(Stop::Contradiction),
            id => Ok(id.into()),
        }
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Stop> {
        if self.next == self.block.len() {
            self.refill()?;
        }
        self.next += 1;
        Ok(self.block[self.next - 1])
    }

    /// The next bytes, which stay unread: at least `count` of them, unless the stream ends before.
    pub(crate) fn peek(&mut self, count: usize) -> Result<&[u8], Stop> {
        while self.block.len() - self.next < count && self.stream.remaining() > 0 {
            let rest = self.block.split_off(self.next);
            self.refill()?;
            self.block.splice(..0, rest);
        }
        Ok(&self.block[self.next..])
    }

    /// The ticket that is so far past the stream's last one.
    pub(crate) fn ticket(&mut self, distance: u64) -> Result<u64, Stop> {
        self.last_ticket = self.last_ticket.checked_add(distance).ok_or(Stop::Contradiction)?;
        Ok(self.last_ticket)
    }

    /// An unsigned LEB128 number, or `None` where the program withheld it.
    pub fn input(&mut self) -> Result<Option<u64>, Stop> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                self.has_withheld |= number == 0 && shift > 0;
                return Ok((number != 0 || shift == 0).then_some(number));
            }
        }
        Err(Stop::Contradiction)
    }

    /// An unsigned LEB128 number that is never withheld.
    pub fn number(&mut self) -> Result<u64, Stop> {
        self.input()?.ok_or(Stop::Contradiction)
    }

    /// A logged scalar of that many bits, unless it was withheld.
    pub fn scalar(&mut self, width: u8) -> Result<Option<u128>, Stop> {
        let (low, high) = (self.input()?, if width > 64 { self.input()? } else { Some(0) });
        let bits = low.zip(high).map(|(low, high)| u128::from(low) | u128::from(high) << 64);
        if bits.is_some_and(|bits| width < 128 && bits >> width != 0) { Err(Stop::Contradiction) } else { Ok(bits) }
    }

    pub fn address(&mut self, slot: u8) -> Result<Option<u64>, Stop> {
        let Some(change) = self.input()? else { return Ok(None) };
        let address = self.addresses.get_mut(usize::from(slot)).ok_or(Stop::Contradiction)?;
        *address ^= change;
        Ok(Some(*address))
    }

    /// Reads `length` bytes. It allocates only for those that are there, so a damaged length cannot exhaust memory.
    pub fn bytes(&mut self, length: u64) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < length {
            if self.next == self.block.len() {
                self.refill()?;
            }
            let taken = (length - bytes.len() as u64).min((self.block.len() - self.next) as u64) as usize;
            bytes.extend_from_slice(&self.block[self.next..][..taken]);
            self.next += taken;
        }
        Ok(bytes)
    }

    /// What a `Probe::Scattered` logs.
    pub(crate) fn pieces(&mut self) -> Result<Vec<Vec<u8>>, Stop> {
        let mut pieces = Vec::new();
        while self.number()? != 0 {
            pieces.push(self.counted_bytes()?.ok_or(Stop::Contradiction)?);
        }
        Ok(pieces)
    }

    /// A length and then that many bytes. `None` if they were withheld.
    pub(crate) fn counted_bytes(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        self.input()?.map(|length| self.bytes(length)).transpose()
    }
}
