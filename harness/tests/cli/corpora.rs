//! The published cases are right, by the oracle and by every tier of the core.

use crate::sandbox::Sandbox;
use std::path::Path;

#[test]
fn every_case_holds_on_the_core_and_is_listed() {
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora");
    let listing = std::fs::read_to_string(corpora.join("README.md")).unwrap();
    let sandbox = Sandbox::new();
    let mut cases = 0;
    for entry in std::fs::read_dir(corpora.join("wasm")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        assert!(
            listing.contains(&name),
            "{name} is not in corpora/README.md"
        );
        sandbox.write(&name, std::fs::read(entry.path()).unwrap());
        sandbox
            .run(&format!("run {name}"))
            .exits(0)
            .prints("assertions hold: oracle, interp");
        cases += 1;
    }
    assert_eq!(cases, listing.matches(".wast)").count());
}
