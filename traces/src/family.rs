//! One trace that stands for many forked runs, so that the past that they share is replayed once.
//!
//! It reads as their common past. Where their ways part, the process that is reading it is split in two: one goes on
//! with the runs that leave there, and the other with the rest. In the end each process reads one run's trace, and has
//! seen just the bytes that it would have seen of that trace alone. A reader that stops early has seen only what all
//! its remaining runs share, so what it finds holds for each of them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::lineage::SupplyId;
use crate::{RunKind, Stream, StreamKind, Trace};

/// Where a forked run stands in its family. In this order, runs that share more of their past lie closer together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kinship {
    /// All that replay knows of a trace before it reads a byte.
    setting: (RunKind, StreamKind, bool, bool),
    /// How many bytes it has from each ancestor, the eldest first.
    past: Vec<(SupplyId, u64)>,
}

impl Kinship {
    /// `None` unless the trace is one stream, with a past, with bytes of its own, and without a gap.
    pub(crate) fn of(trace: &Trace) -> Option<Self> {
        let [stream] = &trace.streams[..] else { return None };
        (stream.inherited > 0 && stream.remaining() > stream.inherited && stream.gaps().next().is_none()).then(|| {
            Self {
                setting: (trace.kind, stream.kind, trace.unrecorded_activity, trace.unrecorded_handlers),
                past: stream.past.iter().map(|part| (part.supply_id(), part.length())).collect(),
            }
        })
    }

    /// How many bytes of their pasts are replayed in just the same way.
    pub fn shared_bytes(&self, other: &Self) -> u64 {
        let mut shared = 0;
        for (own, other) in self.past.iter().zip(&other.past).take_while(|_| self.setting == other.setting) {
            shared += if own.0 == other.0 { own.1.min(other.1) } else { 0 };
            if own != other {
                break;
            }
        }
        shared
    }
}

/// Is given the positions of the runs that leave, and those of the rest. It returns in two processes: with true in the
/// one for the first, and with false in the other.
pub type Split = Box<dyn FnMut(Range<usize>, Range<usize>) -> bool + Send>;

pub(crate) struct Family {
    members: Vec<(Kinship, Stream)>,
    /// The members that this process stands for.
    left: Range<usize>,
    split: Split,
}

impl Trace {
    /// A trace for all of these, which must be in the order of their kinships. `None` unless they share a past.
    pub fn of_family(traces: Vec<Self>, split: Split) -> Option<Self> {
        let first = traces.first()?.clone();
        let member = |mut trace: Self| Some((Kinship::of(&trace)?, trace.streams.pop()?));
        let members: Vec<_> = traces.into_iter().map(member).collect::<Option<_>>()?;
        let are_kin = members.is_sorted_by(|a, b| a.0 <= b.0 && a.0.shared_bytes(&b.0) > 0);
        let family = Arc::new(Mutex::new(Family { left: 0..members.len(), members, split }));
        are_kin.then(|| Self { streams: vec![first.streams[0].shared_part(0..0, family)], ..first })
    }
}

impl Family {
    /// The stream from `position` on, for the members that are left once those that part there have been split off.
    pub fn stream_from(family: &Arc<Mutex<Self>>, position: u64) -> Stream {
        let Self { members, left, split } = &mut *family.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let (kinship, stream) = &members[left.start];
            let others = &members[left.start + 1..left.end];
            let Some((last, _)) = others.last() else {
                let mut own = stream.clone();
                own.skip_past(position);
                return own;
            };
            let shared = kinship.shared_bytes(last);
            if shared > position {
                return stream.shared_part(position..shared, family.clone());
            }
            let middle = left.start + 1 + others.partition_point(|(other, _)| kinship.shared_bytes(other) > position);
            let (leaving, rest) = (left.start..middle, middle..left.end);
            *left = if split(leaving.clone(), rest.clone()) { leaving } else { rest };
        }
    }
}

impl fmt::Debug for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "members {:?} of {}", self.left, self.members.len())
    }
}
