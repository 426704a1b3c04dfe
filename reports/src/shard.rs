//! One machine's share of a campaign.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// The most shards of one campaign.
const MAX_COUNT: u64 = 1 << 20;

/// The cases whose number leaves `index` when divided by `count`. It is written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(crate) count: u64,
    pub(crate) index: u64,
}

/// A shard that cannot be.
#[derive(Debug, thiserror::Error)]
#[error("a shard is I/N, with I from 0 to N - 1, and N at most {MAX_COUNT}")]
pub struct BadShard;

impl Shard {
    /// Number `index` of `count`.
    pub fn new(index: u64, count: u64) -> Result<Shard, BadShard> {
        let exists = index < count && count <= MAX_COUNT;
        exists.then_some(Shard { count, index }).ok_or(BadShard)
    }

    /// The number of its case at this position.
    pub fn case(self, position: u64) -> u64 {
        position * self.count + self.index
    }

    /// How many of a campaign's first `cases` are its own.
    pub fn share_of(self, cases: u64) -> u64 {
        cases.saturating_sub(self.index).div_ceil(self.count)
    }

    /// Whether some case belongs to both.
    pub(crate) fn overlaps(self, other: Shard) -> bool {
        if self.count == other.count {
            return self == other;
        }
        (0..other.count).any(|position| self.case(position) % other.count == other.index)
    }
}

/// All the cases.
impl Default for Shard {
    fn default() -> Self {
        Shard { count: 1, index: 0 }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Shard, BadShard> {
        let (index, count) = text.split_once('/').ok_or(BadShard)?;
        Shard::new(
            index.parse().or(Err(BadShard))?,
            count.parse().or(Err(BadShard))?,
        )
    }
}

impl TryFrom<String> for Shard {
    type Error = BadShard;

    fn try_from(text: String) -> Result<Shard, BadShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}
