//! Which case runs next.
//!
//! A case of one language can cost a hundred times that of another, so taking turns would give the
//! dearest nearly the whole campaign. The language that has had the least time goes next instead.

use crate::lock;
use std::sync::Mutex;
use std::time::Duration;
use tierdiff_reports::CaseSet;

pub(super) struct Schedule {
    accounts: Mutex<Vec<Account>>,
    cases_each: u64,
}

struct Account {
    /// The cases from before the campaign was resumed.
    finished: CaseSet,
    next_case: u64,
    spent: Duration,
}

impl Schedule {
    /// For lanes that have finished these cases.
    pub fn new(lanes: impl IntoIterator<Item = CaseSet>, cases_each: Option<u64>) -> Self {
        let account = |finished: CaseSet| Account {
            next_case: finished.first_missing(0),
            finished,
            spent: Duration::ZERO,
        };
        Schedule {
            accounts: Mutex::new(lanes.into_iter().map(account).collect()),
            cases_each: cases_each.unwrap_or(u64::MAX),
        }
    }

    /// A lane, and the position of its case.
    pub fn next(&self) -> Option<(usize, u64)> {
        let mut accounts = lock(&self.accounts);
        let lanes = accounts.iter_mut().enumerate();
        let (lane, account) = lanes
            .filter(|(_, account)| account.next_case < self.cases_each)
            .min_by_key(|(_, account)| (account.spent, account.next_case))?;
        let case = account.next_case;
        account.next_case = account.finished.first_missing(case + 1);
        Some((lane, case))
    }

    pub fn charge(&self, lane: usize, time: Duration) {
        lock(&self.accounts)[lane].spent += time;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of the first `turns` go to a cheap lane and to one that is nine times as dear.
    fn shares(cases_each: Option<u64>, turns: usize) -> [u64; 2] {
        let (schedule, mut counts) = (
            Schedule::new(vec![CaseSet::default(); 2], cases_each),
            [0; 2],
        );
        for (lane, number) in std::iter::from_fn(|| schedule.next()).take(turns) {
            assert_eq!(number, counts[lane]);
            counts[lane] += 1;
            schedule.charge(lane, Duration::from_millis([1, 9][lane]));
        }
        counts
    }

    #[test]
    fn finished_cases_are_passed_over() {
        let mut finished = CaseSet::default();
        [0..2, 3..5]
            .into_iter()
            .for_each(|range| finished.insert(range));
        let schedule = Schedule::new([finished], Some(7));
        assert!(std::iter::from_fn(|| schedule.next()).eq([(0, 2), (0, 5), (0, 6)]));
    }

    #[test]
    fn languages_get_equal_time_until_their_cases_are_done() {
        assert_eq!(shares(None, 100), [90, 10]);
        assert_eq!(shares(Some(20), 100), [20, 20]);
    }
}
