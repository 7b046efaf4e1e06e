//! What names a process and a run, in any copy of a store.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

/// The random number that names a process, or one of the logs of its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ProcessId(pub [u64; 2]);

impl ProcessId {
    pub fn parse(text: &str) -> Option<Self> {
        let number = hexadecimal(text, 32)?;
        Some(Self([(number >> 64) as u64, number as u64]))
    }

    pub fn run(self) -> RunId {
        RunId(self.0[0])
    }

    pub fn call(self, seq: u64) -> RunId {
        RunId(xxh3_64([self.0[0], self.0[1], seq].map(u64::to_le_bytes).as_flattened()))
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// It is written as sixteen hexadecimal digits, which are as good as random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub u64);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for RunId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for RunId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = hexadecimal(&String::deserialize(deserializer)?, 16);
        number.map(|number| Self(number as u64)).ok_or_else(|| serde::de::Error::custom("this is not a run's id"))
    }
}

/// Only as the runtime writes it, so that a number has one spelling.
pub(crate) fn hexadecimal(text: &str, digits: usize) -> Option<u128> {
    let is_ours = text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    u128::from_str_radix(text, 16).ok().filter(|_| is_ours)
}
