//! A campaign's folder, written and read back.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use tempfile::TempDir;
use tierdiff_reports::{
    CaseSet, Entry, Folder, Group, KnownBug, Manifest, Report, Shard, Totals, Verdict,
};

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
    finding.signature = "\t@a,\"b\"<b>x|".into();

    finding.account = Group {
        tiers: vec!["jit".into()],
        verdict: Verdict::Crash,
        details: vec!["````\x1b[2J".into()],
    }
    .to_string();

    let scratch = TempDir::new().unwrap();
    let mut folder = Folder::create(scratch.path(), &manifest).unwrap();
    folder.append(&[Entry::Finding(finding.clone())]).unwrap();
    let read = |name| fs::read_to_string(scratch.path().join(name)).unwrap();
    let mut table = csv::Reader::from_path(scratch.path().join("findings.csv")).unwrap();
    let row = table.records().next().unwrap().unwrap();
    assert_eq!([&row[2], &row[6]], ["'=1+1\n<b>", "'\t@a,\"b\"<b>x|"]);

    let (page, summary) = (read("index.html"), read("summary.md"));
    assert!(
        page.contains("&lt;b&gt;x") && !page.contains("<b>"),
        "{page}"
    );
    assert!(summary.contains(r"\<b\>x\|"), "{summary}");

    let report = Report {
        finding: &finding,
        engine: &manifest.engines[0],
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

#[test]
fn a_journal_cannot_point_outside_its_folder() {
    let scratch = TempDir::new().unwrap();
    Folder::create(scratch.path(), &example().0).unwrap();
    let journal = fs::read_to_string(Path::new(FORMAT_1).join("journal")).unwrap();
    for (from, to) in [("wasm-f3b80db8c020", ".."), ("case.wasm", "../../../x")] {
        fs::write(scratch.path().join("journal"), journal.replace(from, to)).unwrap();
        let error = Folder::read(scratch.path()).unwrap_err().to_string();
        assert!(error.contains("journal: entry 1"), "{error}");
    }
}

#[test]
fn known_bugs_come_back_from_a_spreadsheet() {
    let scratch = TempDir::new().unwrap();
    let path = scratch.path().join("known bugs.CSV");
    let expected = [KnownBug {
        signature: "js/vm/jit/wrong/, ;".into(),
        reproducer: Some(scratch.path().join("findings/a/minimal.js")),
        settings: String::new(),
    }];
    let clean = "id|signature|reproducer\na|\"js/vm/jit/wrong/, ;\"|findings/a/minimal.js\n";
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 5] = [
        clean.replace('|', ",").into(),
        format!("\u{feff}{}", clean.replace('|', ",").replace('\n', "\r\n")).into(),
        format!("sep=;\nLast night;;\n\n{};;\n", clean.replace('|', ";")).into(),
        clean
            .replace("signature", " Signature ")
            .replace('|', ",")
            .replace('\n', ",,\r")
            .into(),
        utf16(format!("\u{feff}{}", clean.replace('|', "\t"))),
    ];
    for contents in saved {
        fs::write(&path, contents).unwrap();
        assert_eq!(KnownBug::read_all(&path).unwrap(), expected);
    }
    fs::write(&path, "signature\n#NAME?\n").unwrap();
    let error = KnownBug::read_all(&path).unwrap_err().to_string();
    assert!(error.contains("known bugs.CSV: line 2"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn shards_split_the_cases(count in 1..9_u64, cases in 0..40_u64) {
        let shards = (0..count).map(|index| Shard::new(index, count).unwrap());
        let numbers = shards.flat_map(|it| (0..it.share_of(cases)).map(move |at| it.case(at)));
        let mut numbers = Vec::from_iter(numbers);
        numbers.sort_unstable();
        prop_assert!(numbers.into_iter().eq(0..cases));
    }

    #[test]
    fn a_case_set_is_a_set(ranges in prop::collection::vec((0..40_u64, 0..6_u64), 0..20)) {
        let (mut set, mut model) = (CaseSet::default(), BTreeSet::new());
        for (start, length) in ranges {
            set.insert(start..start + length);
            model.extend(start..start + length);
        }
        for from in 0..50 {
            prop_assert_eq!(Some(set.first_missing(from)), (from..).find(|it| !model.contains(it)));
        }
        prop_assert!(set.ranges().flatten().eq(model));
        prop_assert!(set.ranges().zip(set.ranges().skip(1)).all(|(a, b)| a.end < b.start));
    }
}
