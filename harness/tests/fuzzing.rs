//! The properties of the libFuzzer targets, on a few inputs of each kind.

#![cfg(feature = "core")]

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tierdiff::js::Js;
use tierdiff::pawn::Pawn;
use tierdiff::regex::Regex;
use tierdiff::wasm::Wasm;
use tierdiff::{Language, fuzzing};

/// Gives a reader a generated file, and then the same after each of some edits.
fn read_damaged<L: Language>(choices: &[u8], edits: &[(Index, Index)], readers: &[fn(&[u8])]) {
    let (_, mut file) = L::write(&L::generate(choices, &Default::default()).unwrap()).unwrap();
    readers.iter().for_each(|read| read(&file));
    for (to, from) in edits {
        *to.get_mut(&mut file) = *from.get(&file);
        readers.iter().for_each(|read| read(&file));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_core_agrees_with_the_oracles(choices in vec(any::<u8>(), 0..2000)) {
        for target in [fuzzing::wasm, fuzzing::js, fuzzing::pawn, fuzzing::regex] {
            target(&choices);
        }
    }

    #[test]
    fn readers_refuse_a_file_or_keep_its_meaning(choices in vec(any::<u8>(), 0..600), edits in vec(any::<(Index, Index)>(), 4)) {
        read_damaged::<Wasm>(&choices, &edits, &[fuzzing::read_wasm]);
        read_damaged::<Js>(&choices, &edits, &[fuzzing::read_js]);
        read_damaged::<Pawn>(&choices, &edits, &[fuzzing::read_smx, fuzzing::read_sp]);
        read_damaged::<Regex>(&choices, &edits, &[fuzzing::read_regex]);
    }
}
