//! `--shard K/N`: a share of the runs that depends on nothing but their ids.

use std::fmt;
use std::str::FromStr;

use retrocheck_traces::RunId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

impl Shard {
    pub fn has(self, run: RunId) -> bool {
        run.0 % u64::from(self.count) + 1 == u64::from(self.number)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or("a shard is K/N, with K from 1 to N, such as 2/8")
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
