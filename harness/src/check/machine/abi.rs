//! Each generated signature, called into JIT code and out of it under each pair of conventions.

use super::{Job, Task};
use crate::check::{Blame, Coverage, Outcome, Subject};
use anyhow::{Context, Result};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tierdiff_jit_checks::abi::{Abi, Course, SIGNATURES, Trip};
use tierdiff_masm::{CpuFeatures, Settings};

/// How many sets of values and canaries each trip gets, with and without the CPU's extensions.
const ROUNDS: usize = 4;

fn trips() -> impl Iterator<Item = Trip> {
    let pairs = Abi::ALL.map(|inward| Abi::ALL.map(|outward| (inward, outward)));
    pairs.into_iter().flatten().flat_map(|(inward, outward)| {
        SIGNATURES.iter().map(move |signature| Trip {
            signature,
            inward,
            outward,
        })
    })
}

pub fn jobs() -> Vec<Job> {
    let job = |(number, trip): (usize, Trip)| Job {
        tier: format!("{}>jit>{}", trip.inward.name(), trip.outward.name()),
        subject: Subject {
            operation: trip.signature.to_string(),
            width: None,
            signed: None,
            coverage: Coverage::Random,
        },
        task: Task::Trip(number),
    };
    trips().enumerate().map(job).collect()
}

pub struct Bench([Course; 2]);

impl Bench {
    pub fn new(settings: &Settings) -> Bench {
        Bench([CpuFeatures::ALL, CpuFeatures::NONE].map(|features| {
            let mut settings = settings.clone();
            settings.features = features;
            Course::new(&settings)
        }))
    }

    pub fn travel(&mut self, number: usize, seed: u64) -> Result<Outcome> {
        let trip = trips().nth(number).context("there is no such trip")?;
        let mut random = SplitMix64::seed_from_u64(seed ^ (number as u64) << 32);
        let mut outcome = Outcome::default();
        for course in &mut self.0 {
            outcome.forms += 1;
            for _ in 0..ROUNDS {
                for fact in course.travel(trip, || random.next_u64())? {
                    outcome.runs += 1;
                    let (subject, expected, actual) = (fact.subject, fact.expected, fact.actual);
                    if expected != actual {
                        let details =
                            format!("{subject}\nexpected {expected:#x}\n     got {actual:#x}");
                        outcome.wrong(Blame::Jit, || details);
                        return Ok(outcome);
                    }
                }
            }
        }
        Ok(outcome)
    }
}
