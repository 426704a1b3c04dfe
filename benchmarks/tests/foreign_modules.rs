//! The oracle and every tier of the core, on modules that we did not make.

use tierdiff::wasm::Wasm;
use tierdiff::{Host, Setup, Tester, Verdict};
use tierdiff_benchmarks::programs::Program;
use tierdiff_benchmarks::smith::Setup as Smith;
use tierdiff_languages::observation::Outcome;
use tierdiff_languages::wasm::{ValType, Value};

fn core() -> Tester<Wasm> {
    let host = Host::with_program(env!("CARGO_BIN_EXE_tierdiff-benchmarks"));
    Tester::open(&"core".parse().unwrap(), &Setup::new(host)).unwrap()
}

#[test]
fn modules_from_wasm_smith_agree() {
    let tester = core();
    let setups = [
        Smith::Random,
        Smith::Everything(500),
        Smith::StraightLine(300),
    ];
    let mut agreed = 0;
    for (number, setup) in (0..2_400).zip(setups.into_iter().cycle()) {
        let trial = tester.trial(setup.case(1, number).unwrap()).unwrap();
        let judgements = tester.test(&trial, tester.tiers()).unwrap();
        for judgement in &judgements {
            let (tier, verdict) = (&tester.tier(judgement.tier).name, judgement.verdict);
            let detail = (judgement.differences.first(), &judgement.reason);
            assert!(
                matches!(verdict, Verdict::Agree | Verdict::Inconclusive),
                "module {number} on {tier}: {verdict} {detail:?}"
            );
        }
        agreed += u32::from(
            judgements
                .iter()
                .all(|judgement| judgement.verdict == Verdict::Agree),
        );
    }
    println!("{agreed} modules agree");
    assert!(agreed >= 2_000, "only {agreed} modules were conclusive");
}

#[test]
#[ignore = "needs clang and lld"]
fn c_programs_give_their_native_results() {
    let tester = core();
    for program in Program::all().unwrap() {
        let native = Outcome::Values(vec![Value::new(
            ValType::I64,
            program.native_result().unwrap(),
        )]);
        for level in ["-O0", "-O2"] {
            let name = format!("{} at {level}", program.name());
            let trial = tester.trial(program.to_wasm(level).unwrap()).unwrap();
            assert_eq!(
                trial.reference.observation().unwrap().events[1].outcome,
                native,
                "{name}"
            );
            for judgement in tester.test(&trial, tester.tiers()).unwrap() {
                assert_eq!(
                    judgement.verdict,
                    Verdict::Agree,
                    "{name}: {:?}",
                    judgement.differences.first()
                );
            }
        }
    }
}
