//! `tierdiff corpus`, and the published cases.

use crate::sandbox::Sandbox;
use std::os::unix::fs::symlink;
use std::path::Path;

const CLZ: &str = r#"(module (func (export "f") (param i32) (result i32) local.get 0 i32.clz))"#;

fn files_under(folder: &Path) -> Vec<u64> {
    let of_entry = |entry: std::fs::DirEntry| match entry.path() {
        path if path.is_dir() => files_under(&path),
        path if path.extension().is_some_and(|it| it == "txt") => Vec::new(),
        _ => vec![entry.metadata().unwrap().len()],
    };
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(Result::unwrap).flat_map(of_entry).collect()
}

#[test]
fn every_published_case_is_listed_and_holds_on_the_core() {
    let (sandbox, corpora) = (
        Sandbox::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpora"),
    );
    symlink(&corpora, sandbox.path("corpora")).unwrap();
    let languages = ["wasm", "js", "pawn", "regex"];
    let cases = Vec::from_iter(
        languages
            .iter()
            .flat_map(|it| files_under(&corpora.join(it))),
    );
    assert!(cases.iter().sum::<u64>() < 5_000_000);
    sandbox
        .run("corpus replay corpora")
        .exits(0)
        .prints(&format!(
            "passed: {}, failed: 0, skipped: 0, broken: 0",
            cases.len()
        ));
}

#[test]
fn a_finding_becomes_a_regression_test() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang wasm --fault clz-width --cases 3 --seed 1 --out out")
        .exits(1);
    let finding = &sandbox.table("out/findings.csv")[0];
    let add = format!("corpus add out/findings/{} --to 'my corpus'", finding["id"]);
    sandbox.run(&add).exits(0).prints("added");
    sandbox.run(&add).exits(0).prints("there already");
    let rows = sandbox.table("my corpus/manifest.csv");
    assert_eq!((rows.len(), &rows[0]["title"]), (1, &finding["signature"]));

    sandbox
        .run("corpus replay 'my corpus' --junit a.xml")
        .exits(0);
    assert!(sandbox.read("a.xml").contains(r#"tests="1" failures="0""#));
    sandbox
        .run("corpus replay 'my corpus' --junit a.xml --fault clz-width")
        .exits(1);
    assert!(sandbox.read("a.xml").contains("<failure message=\"wrong: "));
    sandbox
        .run("corpus replay 'my corpus' --junit out/findings.csv")
        .fails_with(&["not overwritten"]);
}

#[test]
fn generated_cases_of_each_language_are_published() {
    let sandbox = Sandbox::new();
    for language in ["wasm", "js", "pawn", "regex"] {
        sandbox
            .run(&format!(
                "gen --lang {language} --count 4 --seed 2 --choices 3000 --out {language}"
            ))
            .exits(0);
    }
    sandbox
        .run("corpus add wasm/* js/* pawn/* regex/* --to c")
        .exits(0);
    sandbox
        .run("corpus replay c")
        .exits(0)
        .prints("passed: 16,");
}

#[test]
fn an_export_is_reproducible_and_is_replayed_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("clz.wat", CLZ);
    sandbox.write("terms", "Do as you like.\n");
    sandbox.run("corpus add clz.wat --to c").exits(0);
    sandbox
        .run("corpus export c -o a.tar.gz")
        .fails_with(&["LICENSE"]);
    sandbox
        .run("corpus export c -o a.tar.gz --licence terms")
        .exits(0);

    // As a checkout on Windows and a spreadsheet leave them.
    for name in ["c/wasm/clz.wast", "c/manifest.csv"] {
        sandbox.write(
            name,
            format!("\u{feff}{}", sandbox.read(name).replace('\n', "\r\n")),
        );
    }
    sandbox
        .run("corpus export c -o b.tar.gz --licence terms")
        .exits(0);
    let check =
        "cmp a.tar.gz b.tar.gz && tar xf a.tar.gz && cd corpus && sha256sum --quiet -c SHA256SUMS";
    assert!(sandbox.shell(check).status().unwrap().success());
    sandbox
        .run("corpus replay a.tar.gz")
        .exits(0)
        .prints("passed: 1,");
    sandbox.run("corpus replay terms").fails_with(&["terms"]);
}

#[test]
fn a_damaged_corpus_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("clz.wat", CLZ);
    sandbox.write("bad.wat", "(module");
    sandbox
        .run("corpus add clz.wat bad.wat --to c")
        .fails_with(&["bad.wat"]);
    assert!(!sandbox.path("c").exists());
    sandbox
        .run("corpus add clz.wat --to c --name ../../x")
        .fails_with(&["inside the corpus"]);
    sandbox.run("corpus add clz.wat --to c").exits(0);
    sandbox.write("c/wasm/clz.wast", CLZ);
    sandbox.run("corpus replay c").exits(2).prints("checksum");
}

#[test]
fn a_distilled_suite_kills_what_its_sources_do() {
    let sandbox = Sandbox::new();
    sandbox
        .run("gen --lang regex --count 12 --seed 1 --choices 1500 --out cases")
        .exits(0);
    let hunt = "--only regex/src/baseline/search.rs --patience 1h";
    sandbox
        .run(&format!("mutants cases {hunt} --csv all.csv"))
        .exits(0);
    sandbox
        .run("corpus distill cases --to c --against all.csv --patience 1h")
        .exits(0);
    sandbox
        .run(&format!("mutants c/regex {hunt} --csv kept.csv"))
        .exits(0);
    let killed = |name| {
        sandbox
            .table(name)
            .iter()
            .filter(|row| row["killed"] == "true")
            .count()
    };
    assert!(killed("kept.csv") * 100 >= killed("all.csv") * 90 && killed("all.csv") > 20);
    assert!(sandbox.table("c/manifest.csv").len() < 12);

    sandbox
        .run("corpus distill c/regex --to small --against all.csv --max-size 12000")
        .exits(0);
    assert!(
        (1..=12_000).contains(
            &files_under(&sandbox.path("small/regex"))
                .iter()
                .sum::<u64>()
        )
    );
}
