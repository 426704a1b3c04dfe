//! The tiers, driven through the runtime's public interface.

mod climbing;
mod faults;
mod limits;
mod listings;
mod programs;
mod rewrites;
mod settings;
mod spec;

use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::wasm::Case;

/// The default, and the other end of every setting.
const SETTINGS: [&str; 2] = [
    "default",
    "features=none registers=3 convention=microsoft thresholds=1+1",
];

fn runtime(tier: Tier, settings: &str) -> Runtime {
    Runtime::new(tier, settings.parse::<Settings>().unwrap()).unwrap()
}

/// A runtime for each tier and each of [`SETTINGS`], with its name.
fn runtimes(more_settings: &str) -> impl Iterator<Item = (Tier, String, Runtime)> {
    Tier::ALL.iter().flat_map(move |&tier| {
        SETTINGS.map(|settings| {
            let name = format!("{} with {settings}", tier.name());
            (
                tier,
                name,
                runtime(tier, &format!("{settings} {more_settings}")),
            )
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
    check_with("verify=on", text);
}

fn check_with(more_settings: &str, text: &str) {
    let case = Case::from_text(text).unwrap();
    assert!(!case.assertions.is_empty());
    for (tier, name, mut runtime) in runtimes(more_settings) {
        assert_eq!(failures(&case, &mut runtime), [""; 0], "{name}");
        assert!(runtime.ran_in_tier() || tier == Tier::Tiered, "{name}");
    }
}
