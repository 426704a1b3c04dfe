//! No tier and no setting changes what a script prints.

use arbitrary::Unstructured;
use tierdiff_generators::choices;
use tierdiff_generators::js::{Options, generate_one};
use tierdiff_jit_js::{End, Engine, Settings, Tier};
use tierdiff_languages::js::scope::resolve;

use crate::script;

const SETTINGS: [&str; 6] = [
    "verify=on",
    "thresholds=0+0 verify=on",
    "thresholds=1+1 collect=1",
    "exit=7 collect=3 registers=3",
    "exit=61 features=none thresholds=1+2",
    "fuel=0",
];

fn check(text: &str) {
    let (_, printed) = text.split_once("// Prints:\n").unwrap();
    let expected: Vec<_> = printed.lines().map(|line| &line[3..]).collect();
    let (script, mut engine) = (script(text), Engine::new().unwrap());
    for &tier in Tier::ALL {
        for settings in SETTINGS {
            let run = engine
                .run(&script, tier, &settings.parse().unwrap())
                .unwrap();
            assert_eq!(run.end, End::Normal, "{tier:?} with {settings}");
            assert_eq!(run.lines, expected, "{tier:?} with {settings}");
            assert!(run.statistics.has_reached_tier, "{tier:?} with {settings}");
        }
    }
}

#[test]
fn numbers() {
    check(include_str!("scripts/numbers.js"));
}

#[test]
fn objects() {
    check(include_str!("scripts/objects.js"));
}

#[test]
fn elements() {
    check(include_str!("scripts/elements.js"));
}

#[test]
fn control() {
    check(include_str!("scripts/control.js"));
}

#[test]
fn generated_cases_print_what_they_do_in_the_interpreter() {
    let mut engine = Engine::new().unwrap();
    for number in 0..24 {
        let script = resolve(generate_one(
            &mut Unstructured::new(&choices(1, number)),
            &Options::default(),
            1,
        ));
        let expected = engine
            .run(&script, Tier::Interp, &Settings::default())
            .unwrap();
        assert_eq!(expected.end, End::Normal, "case {number}");
        let mut settings = Settings::varied(number, None);
        settings.optimizer.verify = true;
        for &tier in Tier::ALL {
            let run = engine.run(&script, tier, &settings).unwrap();
            assert_eq!(
                run.lines, expected.lines,
                "case {number} in {tier:?} with {settings}"
            );
        }
    }
}

#[test]
fn a_run_leaves_nothing_to_the_next() {
    let spoiler = script(
        "Object.prototype.leak = Math.abs = {}; print = leaked = 1; Object.freeze(Array.prototype)",
    );
    let witness =
        script("Array.prototype.x = 3; print({}.leak, Math.abs(-1), typeof leaked, [].x)");
    let mut engine = Engine::new().unwrap();
    engine
        .run(&spoiler, Tier::Baseline, &"collect=1".parse().unwrap())
        .unwrap();
    let run = engine
        .run(&witness, Tier::Baseline, &Settings::default())
        .unwrap();
    assert_eq!(run.lines, ["undefined 1 undefined 3"]);
}
