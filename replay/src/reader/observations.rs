//! The records of observed loads, which `protocol::observation` describes.
//!
//! The program writes a region's path id after the region's records, but replay needs the id first. So records may be
//! read ahead, and then wait in a queue for their loads.

use std::collections::VecDeque;

use retrocheck_traces::protocol::observation::{IS_RECORD, IS_VOLATILE, LENGTH, MARK, MAY_RACE, SLOT};
use smallvec::SmallVec;

use super::Reader;
use crate::stop::Stop;

/// Further records of one region are dropped, and their values stay unknown.
const MAX_QUEUED: usize = 1 << 24;

/// No record takes more whose length is in its flags.
const MAX_SHORT_BYTES: usize = 64;

/// Some bytes that the program read, with their address.
pub struct Observation {
    pub address: u64,
    pub bytes: SmallVec<[u8; 16]>,
    /// Whether they may have changed again at once.
    pub is_volatile: bool,
    /// Whether a thread that replay does not run may have changed them since it last saw them.
    pub may_race: bool,
}

#[derive(Default)]
pub(super) struct Observations {
    is_on: bool,
    /// Whether the stream has said that another thread or a handler may write.
    is_sharing: bool,
    /// How many loads the thread has observed so far.
    loads: u64,
    /// The number of the load that the next record counts from.
    base: u64,
    /// Each with the number of its load.
    queue: VecDeque<(u64, Observation)>,
}

impl Reader {
    pub(crate) fn set_observing(&mut self, is_on: bool) {
        self.observations.is_on = is_on;
    }

    #[inline(always)]
    pub(crate) fn is_observing(&self) -> bool {
        self.observations.is_on
    }

    pub(crate) fn begin_sharing(&mut self) {
        self.observations.is_sharing = true;
    }

    pub(crate) fn has_volatile_loads(&self) -> bool {
        self.observations.is_on || self.observations.is_sharing
    }

    /// At a callback.
    pub(crate) fn restart_count_of_loads(&mut self) {
        self.observations.base = self.observations.loads;
    }

    /// Whether the next observed load certainly has no record. If so, [`Self::count_load`] may stand for
    /// [`Self::observation`].
    #[inline(always)]
    pub(crate) fn has_no_observation(&self) -> bool {
        !self.observations.is_on || self.observations.loads < self.loads_without_record()
    }

    /// How many loads the thread can have observed before one may have a record, unless the stream is read on.
    #[inline(always)]
    pub(crate) fn loads_without_record(&self) -> u64 {
        match self.observations.queue.front() {
            Some(&(load, _)) => load.saturating_sub(1),
            None if self.block.get(self.next).is_some_and(|&byte| byte != MARK[0]) => u64::MAX,
            None => 0,
        }
    }

    /// How many it has observed so far.
    #[inline(always)]
    pub(crate) fn loads(&mut self) -> &mut u64 {
        &mut self.observations.loads
    }

    #[inline(always)]
    pub(crate) fn count_load(&mut self) {
        self.observations.loads += u64::from(self.observations.is_on);
    }

    /// Counts an observed load, and gives its record if it has one.
    pub(crate) fn observation(&mut self) -> Result<Option<Observation>, Stop> {
        if !self.observations.is_on {
            return Ok(None);
        }
        self.count_load();
        if self.observations.queue.is_empty() {
            self.read_record()?;
        }
        let Observations { loads, queue, .. } = &mut self.observations;
        match queue.pop_front_if(|(load, _)| load <= loads) {
            Some((load, _)) if load < *loads => Err(Stop::Contradiction),
            record => Ok(record.map(|(_, observation)| observation)),
        }
    }

    /// Queues the records that stand before the next item.
    pub(super) fn pass_observations(&mut self) -> Result<(), Stop> {
        while self.read_record()? {}
        Ok(())
    }

    /// The same as far as they are short and lie within the current block.
    pub(crate) fn pass_observations_at_hand(&mut self) -> Result<(), Stop> {
        let is_short = |bytes: &[u8]| bytes.len() > MAX_SHORT_BYTES && bytes[MARK.len()] & LENGTH != LENGTH;
        while is_short(self.at_hand()) && self.read_record()? {}
        Ok(())
    }

    /// Whether the next item may be a record.
    pub(crate) fn may_be_at_record(&self) -> bool {
        self.at_hand().starts_with(&MARK)
    }

    /// Queues the next item if it is a record, and tells whether it was.
    fn read_record(&mut self) -> Result<bool, Stop> {
        if self.peek(1)?.first() != MARK.first() {
            return Ok(false);
        }
        let flags = match self.peek(MARK.len() + 1)?.strip_prefix(&MARK) {
            Some(&[flags, ..]) if flags & IS_RECORD != 0 => flags,
            _ => return Ok(false),
        };
        self.next += MARK.len() + 1;
        let load = self.observations.base.checked_add(self.number()?).ok_or(Stop::Contradiction)?;
        let address = self.address(SLOT)?.ok_or(Stop::Contradiction)?;
        let bytes = match flags & LENGTH {
            LENGTH => self.counted_bytes()?.ok_or(Stop::Contradiction)?.into(),
            length => (0..length).map(|_| self.byte()).collect::<Result<_, _>>()?,
        };
        self.observations.base = load;
        // One without bytes may make replay forget.
        if self.observations.queue.len() < MAX_QUEUED || flags & LENGTH == 0 {
            let (is_volatile, may_race) = (flags & IS_VOLATILE != 0, flags & MAY_RACE != 0);
            self.observations.queue.push_back((load, Observation { address, bytes, is_volatile, may_race }));
        }
        Ok(true)
    }
}
