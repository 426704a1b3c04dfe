//! Which case runs next.
//!
//! A case of one language can cost a hundred times that of another, so taking turns would give the
//! dearest nearly the whole campaign. The language that has had the least time goes next instead.

use crate::lock;
use std::sync::Mutex;
use std::time::Duration;

pub(super) struct Schedule {
    accounts: Mutex<Vec<Account>>,
    cases_each: u64,
}

#[derive(Clone, Default)]
struct Account {
    next_case: u64,
    spent: Duration,
}

impl Schedule {
    pub fn new(lanes: usize, cases_each: Option<u64>) -> Self {
        Schedule {
            accounts: Mutex::new(vec![Account::default(); lanes]),
            cases_each: cases_each.unwrap_or(u64::MAX),
        }
    }

    /// A lane, and the number of its case.
    pub fn next(&self) -> Option<(usize, u64)> {
        let mut accounts = lock(&self.accounts);
        let lanes = accounts.iter_mut().enumerate();
        let (lane, account) = lanes
            .filter(|(_, account)| account.next_case < self.cases_each)
            .min_by_key(|(_, account)| (account.spent, account.next_case))?;
        account.next_case += 1;
        Some((lane, account.next_case - 1))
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
        let (schedule, mut counts) = (Schedule::new(2, cases_each), [0; 2]);
        for (lane, number) in std::iter::from_fn(|| schedule.next()).take(turns) {
            assert_eq!(number, counts[lane]);
            counts[lane] += 1;
            schedule.charge(lane, Duration::from_millis([1, 9][lane]));
        }
        counts
    }

    #[test]
    fn languages_get_equal_time_until_their_cases_are_done() {
        assert_eq!(shares(None, 100), [90, 10]);
        assert_eq!(shares(Some(20), 100), [20, 20]);
    }
}
