//! The tiers, driven through the runtime's public interface.

mod faults;
mod limits;
mod listings;
mod programs;
mod spec;

use tierdiff_jit_wasm::{CpuFeatures, Runtime, Settings, Tier};
use tierdiff_languages::wasm::Case;

/// A runtime for each tier, with all of the host's CPU features and with none.
fn runtimes() -> impl Iterator<Item = (String, Runtime)> {
    Tier::ALL.iter().flat_map(|&tier| {
        [CpuFeatures::host(), CpuFeatures::NONE].map(|features| {
            let runtime = Runtime::new(
                tier,
                Settings {
                    features,
                    fault: None,
                },
            )
            .unwrap();
            (format!("{} with features {features}", tier.name()), runtime)
        })
    })
}

/// How a run from a reset runtime fails the assertions of a case.
fn failures(case: &Case, runtime: &mut Runtime) -> Vec<String> {
    runtime.reset();
    let observation = case.script.run(runtime).unwrap();
    case.assertions
        .iter()
        .filter_map(|assertion| assertion.failure(&observation))
        .collect()
}

/// Checks that the assertions of a `.wast` text hold everywhere.
fn check(text: &str) {
    let case = Case::from_text(text).unwrap();
    assert!(!case.assertions.is_empty());
    for (name, mut runtime) in runtimes() {
        assert_eq!(failures(&case, &mut runtime), [""; 0], "{name}");
        assert!(runtime.ran_in_tier(), "{name}");
    }
}
