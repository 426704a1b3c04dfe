//! The workers of one engine.
//!
//! A thread holds one worker at a time, and only for one request, so waiting for one cannot
//! deadlock. Each kind of worker has an equal share of the memory.

use crate::{Engine, Host, Language, Request, Run, TierId, Trial, Worker, lock};
use anyhow::{Result, ensure};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

/// A worker is replaced once it holds this much, unless it began with over half of that.
const WORKER_BYTES: u64 = 176 << 20;
const REQUESTS_BETWEEN_WEIGHINGS: u64 = 8;
/// A worker is also replaced after this much CPU time, as some slow down with every module that
/// they have seen: node 20 never forgets a signature, and searches them all for each new one.
const WORKER_LIFETIME: Duration = Duration::from_secs(2);
/// But it lives for at least this many times the cost of its start.
const LIFETIME_IN_STARTS: u32 = 30;
/// How many of a worker's last cases are kept, in case a failure needs what ran before it.
const HISTORY: usize = 8;

pub(super) struct Pool<L: Language> {
    pub engine: Box<dyn Engine<L>>,
    pub host: Host,
    /// One for each tier, or a single one if the engine shares its workers.
    shelves: Vec<Shelf<L>>,
    /// The memory that the workers of all engines may take, and how many engines share it.
    memory: u64,
    sharers: AtomicU64,
    cpu_nanoseconds: AtomicU64,
}

struct Shelf<L: Language> {
    stock: Mutex<Stock<L>>,
    returned: Condvar,
}

struct Stock<L: Language> {
    idle: Vec<Pooled<L>>,
    lent: usize,
    /// Workers from before the latest generation are not used again.
    generation: u64,
}

/// A worker, with what the pool knows of it.
pub(super) struct Pooled<L: Language> {
    worker: Box<dyn Worker<L>>,
    pub history: VecDeque<Arc<Trial<L>>>,
    generation: u64,
    last_user: ThreadId,
    requests: u64,
    max_bytes: u64,
    cpu_left: Duration,
}

impl<L: Language> Pooled<L> {
    fn age(&mut self, cpu: Duration) {
        self.requests += 1;
        if self.requests == 1 {
            self.max_bytes = WORKER_BYTES.max(2 * self.worker.resident_bytes());
            self.cpu_left = WORKER_LIFETIME.max(cpu * LIFETIME_IN_STARTS);
        }
        self.cpu_left = self.cpu_left.saturating_sub(cpu);
    }

    fn is_worn_out(&self) -> bool {
        let weigh = self.requests.is_multiple_of(REQUESTS_BETWEEN_WEIGHINGS);
        self.cpu_left.is_zero() || weigh && self.worker.resident_bytes() > self.max_bytes
    }
}

/// The right to have a worker of one kind. Dropping it gives back the worker, if one is left.
pub(super) struct Loan<'a, L: Language> {
    pool: &'a Pool<L>,
    shelf: &'a Shelf<L>,
    generation: u64,
    pub pooled: Option<Pooled<L>>,
}

impl<L: Language> Pool<L> {
    pub fn new(engine: Box<dyn Engine<L>>, host: Host, memory: u64) -> Self {
        let kinds = match engine.shares_workers() {
            true => 1,
            false => engine.record().tiers.len(),
        };
        let shelf = |_| Shelf {
            stock: Mutex::new(Stock {
                idle: Vec::new(),
                lent: 0,
                generation: 0,
            }),
            returned: Condvar::new(),
        };
        Pool {
            engine,
            host,
            shelves: (0..kinds).map(shelf).collect(),
            memory,
            sharers: AtomicU64::new(1),
            cpu_nanoseconds: AtomicU64::new(0),
        }
    }

    /// Leaves it one of this many equal parts of its memory.
    pub fn share_memory(&self, parts: u64) {
        self.sharers.store(parts, Ordering::Relaxed);
    }

    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.cpu_nanoseconds.load(Ordering::Relaxed))
    }

    pub fn add_cpu_time(&self, more: Duration) {
        self.cpu_nanoseconds
            .fetch_add(more.as_nanos() as u64, Ordering::Relaxed);
    }

    /// The first of `tiers` and as many after it as the same worker can run.
    pub fn batch<'a>(&self, tiers: &'a [TierId]) -> &'a [TierId] {
        match self.engine.shares_workers() {
            true => tiers,
            false => &tiers[..1],
        }
    }

    fn shelf(&self, tier: TierId) -> &Shelf<L> {
        &self.shelves[tier.0.min(self.shelves.len() - 1)]
    }

    /// Waits, if the memory allows no more workers of this tier.
    pub fn borrow(&self, tier: TierId) -> Loan<'_, L> {
        let memory = self.memory / self.sharers.load(Ordering::Relaxed);
        let most = (memory / WORKER_BYTES / self.shelves.len() as u64).max(1);
        let shelf = self.shelf(tier);
        let full = |stock: &mut Stock<L>| stock.lent as u64 >= most;
        let stock = shelf.returned.wait_while(lock(&shelf.stock), full);
        let mut stock = stock.unwrap_or_else(PoisonError::into_inner);
        stock.lent += 1;
        // A thread's own last worker is the likeliest to be in this core's caches.
        let me = thread::current().id();
        let own = stock.idle.iter().position(|idle| idle.last_user == me);
        let position = own.or(stock.idle.len().checked_sub(1));
        Loan {
            pool: self,
            shelf,
            generation: stock.generation,
            pooled: position.map(|position| stock.idle.swap_remove(position)),
        }
    }

    /// Makes sure that no present worker of this tier is used again.
    pub fn retire(&self, tier: TierId) {
        let mut stock = lock(&self.shelf(tier).stock);
        stock.generation += 1;
        stock.idle.clear();
    }
}

impl<L: Language> Loan<'_, L> {
    /// Adds a run for at least the first tier, starting a worker if there is none.
    pub fn run(&mut self, request: &Request<'_, L>, runs: &mut Vec<Run>) -> Result<()> {
        let Pool { engine, host, .. } = self.pool;
        // It is put back only if all goes well.
        let mut pooled = match self.pooled.take() {
            Some(pooled) => pooled,
            None => Pooled {
                worker: engine.start(host, request.tiers[0])?,
                history: VecDeque::new(),
                generation: self.generation,
                last_user: thread::current().id(),
                requests: 0,
                max_bytes: 0,
                cpu_left: WORKER_LIFETIME,
            },
        };
        let before = runs.len();
        pooled.worker.run(request, runs)?;
        let new = &runs[before..];
        ensure!(
            (1..=request.tiers.len()).contains(&new.len()),
            "a worker gave {} runs for {} tiers",
            new.len(),
            request.tiers.len()
        );
        let cpu = new.iter().map(|run| run.cpu).sum();
        self.pool.add_cpu_time(cpu);
        pooled.age(cpu);
        if !new.iter().any(|run| run.ending.is_fatal()) {
            self.pooled = Some(pooled);
        }
        Ok(())
    }

    /// Takes the list of the worker's last cases, which is empty for a new one.
    pub fn take_history(&mut self) -> VecDeque<Arc<Trial<L>>> {
        let pooled = self.pooled.as_mut();
        pooled.map_or_else(VecDeque::new, |pooled| std::mem::take(&mut pooled.history))
    }

    /// Puts that list back, with one more case.
    pub fn extend_history(&mut self, mut history: VecDeque<Arc<Trial<L>>>, last: &Arc<Trial<L>>) {
        if let Some(pooled) = &mut self.pooled {
            history.drain(..history.len().saturating_sub(HISTORY - 1));
            history.push_back(last.clone());
            pooled.history = history;
        }
    }
}

impl<L: Language> Drop for Loan<'_, L> {
    fn drop(&mut self) {
        self.pooled.take_if(|pooled| pooled.is_worn_out());
        let mut stock = lock(&self.shelf.stock);
        stock.lent -= 1;
        if let Some(mut pooled) = self.pooled.take_if(|p| p.generation == stock.generation) {
            pooled.last_user = thread::current().id();
            stock.idle.push(pooled);
        }
        self.shelf.returned.notify_one();
    }
}
