//! Which cases are finished, whatever the order in which they finished.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A set of case numbers, kept as half-open ranges that ascend and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseSet(Vec<(u64, u64)>);

impl CaseSet {
    /// Adds the cases of a range.
    pub fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        if start >= end {
            return;
        }
        let first = self.0.partition_point(|range| range.1 < start);
        let after = self.0.partition_point(|range| range.0 <= end);
        if first < after {
            start = start.min(self.0[first].0);
            end = end.max(self.0[after - 1].1);
        }
        self.0.splice(first..after, [(start, end)]);
    }

    /// The ranges, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|&(start, end)| start..end)
    }

    /// The lowest number, from this one on, that it lacks.
    pub fn first_missing(&self, from: u64) -> u64 {
        let range = self.0.get(self.0.partition_point(|range| range.1 <= from));
        range
            .filter(|range| range.0 <= from)
            .map_or(from, |range| range.1)
    }

    /// How many cases it holds.
    pub fn count(&self) -> u64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }
}
