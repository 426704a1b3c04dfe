//! A campaign's folder, written and read back.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use tempfile::TempDir;
use tierdiff_reports::{CaseSet, Entry, Folder, Group, Manifest, Report, Totals, Verdict};

/// What the first release wrote, which every later one must read.
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");

fn example() -> (Manifest, Totals) {
    Folder::read(Path::new(FORMAT_1)).unwrap()
}

#[test]
fn the_first_format_is_read() {
    let (manifest, totals) = example();
    assert_eq!(manifest.engines[0].tiers[1].settings["fault"], "clz-width");
    assert_eq!(totals.finished.case_count(), 50);
    assert_eq!(totals.finished.tiers[0].verdicts.of(Verdict::Wrong), 37);
    assert_eq!(totals.hits(&totals.findings[0]), 36);
}

#[test]
fn a_journal_that_is_cut_anywhere_adds_up() {
    let scratch = TempDir::new().unwrap();
    Folder::create(scratch.path(), &example().0).unwrap();
    let journal = fs::read(Path::new(FORMAT_1).join("journal")).unwrap();
    for length in (0..journal.len()).step_by(13) {
        fs::write(scratch.path().join("journal"), &journal[..length]).unwrap();
        let finished = Folder::read(scratch.path()).unwrap().1.finished;
        let cases = finished.case_count();
        assert!(
            finished
                .tiers
                .iter()
                .all(|tier| tier.verdicts.cases() == cases)
        );
    }
}

#[test]
fn a_later_format_is_refused() {
    let scratch = TempDir::new().unwrap();
    fs::write(scratch.path().join("campaign.toml"), "format = 999").unwrap();
    let error = Folder::read(scratch.path()).unwrap_err().to_string();
    assert!(error.contains("campaign.toml: a later release"), "{error}");
}

#[test]
fn text_stays_text() {
    let (manifest, totals) = example();
    let mut finding = totals.findings[0].clone();
    finding.engine = "=1+1\n<b>".into();
    finding.signature = "\t@a,\"b\"".into();

    let scratch = TempDir::new().unwrap();
    let mut folder = Folder::create(scratch.path(), &manifest).unwrap();
    folder.append(&Entry::Finding(finding.clone())).unwrap();
    let mut table = csv::Reader::from_path(scratch.path().join("findings.csv")).unwrap();
    let row = table.records().next().unwrap().unwrap();
    assert_eq!([&row[2], &row[6]], ["'=1+1\n<b>", "'\t@a,\"b\""]);

    let report = Report {
        finding: &finding,
        engine: &manifest.engines[0],
        groups: vec![Group {
            tiers: vec!["jit".into()],
            verdict: Verdict::Crash,
            details: vec!["````\x1b[2J".into()],
        }],
        sections: Vec::new(),
    };
    let report = report.to_string();
    assert!(
        report.starts_with(r"# Wrong result in =1+1 \<b\>: "),
        "{report}"
    );
    assert!(
        report.ends_with("`````\ncrash: jit\n    ```` [2J\n`````\n"),
        "{report}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_case_set_is_a_set(ranges in prop::collection::vec((0..40_u64, 0..6_u64), 0..20)) {
        let (mut set, mut model) = (CaseSet::default(), BTreeSet::new());
        for (start, length) in ranges {
            set.insert(start..start + length);
            model.extend(start..start + length);
        }
        prop_assert!(set.ranges().flatten().eq(model));
        prop_assert!(set.ranges().zip(set.ranges().skip(1)).all(|(a, b)| a.end < b.start));
    }
}
