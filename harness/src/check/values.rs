//! The operands that the sweeps use.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tierdiff_languages::wasm::{ValType, boundary};

/// An operation whose inputs have no more bits than this in all gets every input.
pub const EXHAUSTIVE_BITS: u32 = 16;

/// A generator of `cases` random inputs that depend on the seed alone.
pub fn runner(seed: u64, cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Any bits, short runs of them, which make ties, and floats within the range of the integers.
pub fn random(ty: ValType) -> impl Strategy<Value = u64> + Clone {
    let parts = (any::<u64>(), 0..64u32, 0..64u32, 0..4u8);
    parts.prop_map(move |(bits, down, up, kind)| {
        let run = bits >> down << up;
        let number = (bits as i64 >> down) as f64 / f64::from(1 << (up % 4));
        ty.mask()
            & match (kind, ty) {
                (0, _) => bits,
                (1, _) => run,
                (_, ValType::F32) => (number as f32).to_bits().into(),
                (_, ValType::F64) => number.to_bits(),
                (2, _) => !run,
                _ => bits >> down,
            }
    })
}

/// The boundary values of a type, the commonest first, and then some random ones.
pub fn boundary_and_random(ty: ValType, random_count: usize, seed: u64) -> Vec<u64> {
    let (mut runner, strategy) = (runner(seed, 0), random(ty));
    let drawn = std::iter::from_fn(|| Some(strategy.new_tree(&mut runner).ok()?.current()));
    let values = boundary::values(ty).iter().copied();
    values.chain(drawn.take(random_count)).collect()
}

/// The values in their order, each once.
pub fn distinct(values: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let mut seen = std::collections::HashSet::new();
    Vec::from_iter(values.into_iter().filter(|&value| seen.insert(value)))
}
