//! The optimiser, tested by running the code that it makes.

mod arithmetic;
mod flow;
mod listings;
mod machine;
mod speculation;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    }
}
