//! What holds of every regex case, and of many together.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use tierdiff_generators::choices;
use tierdiff_generators::regex::{Options, generate};
use tierdiff_languages::regex::{Case, Feature, Flags, script};
use tierdiff_oracles::regex::find;

fn case(seed: u64, options: &Options) -> Case {
    generate(&mut Unstructured::new(&choices(seed, 0)), options)
}

/// For each search, whether it matches. It must be settled in few steps.
fn matches(case: &Case) -> Vec<bool> {
    let found = case.searches().map(|(kernel, search)| {
        find(
            &kernel.regex().unwrap(),
            &search.subject,
            search.start(kernel.flags),
            &mut 10_000,
        )
    });
    found.map(|found| found.unwrap().is_some()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_give_a_case_that_its_file_gives_back(bytes in prop_oneof![prop::collection::vec(any::<u8>(), 0..2000), any::<u8>().prop_map(|byte| vec![byte; 5000])]) {
        let case = generate(&mut Unstructured::new(&bytes), &Options::default());
        prop_assert!(!case.kernels.is_empty());
        prop_assert_eq!(matches(&case).len(), case.searches().count());
        prop_assert_eq!(script::read(&script::long_form(&case).0), Some(case));
    }

    #[test]
    fn about_half_of_all_searches_match(seed: u64) {
        let matches = matches(&case(seed, &Options::default()));
        let percent = 100 * matches.iter().filter(|&&matches| matches).count() / matches.len();
        prop_assert!(matches.len() > 500 && (30..=70).contains(&percent), "{percent}% of {}", matches.len());
    }
}

#[test]
fn just_the_features_that_are_allowed_are_used() {
    let older_engines = Feature::ALL.map(|lacking| {
        BTreeSet::from_iter(
            Feature::ALL
                .into_iter()
                .filter(|&feature| feature < lacking),
        )
    });
    for features in older_engines.into_iter().chain([Feature::ALL.into()]) {
        let (options, mut used, mut flags) = (Options { features }, BTreeSet::new(), Flags::NONE);
        for kernel in (0..4).flat_map(|seed| case(seed, &options).kernels) {
            let regex = kernel.regex().unwrap();
            used.extend(
                Feature::ALL
                    .into_iter()
                    .filter(|feature| feature.is_in(&regex)),
            );
            flags = flags | kernel.flags;
        }
        assert_eq!(used, options.features);
        assert_eq!(
            flags.without(Flags::INDICES | Flags::DOT_ALL).to_string(),
            "gimuy"
        );
    }
}
