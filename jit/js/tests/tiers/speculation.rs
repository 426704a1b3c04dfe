//! Guards, exits, entry in mid-loop, and what the listings show of them.

use tierdiff_jit_js::{Engine, Guard, Settings, Tier};

use crate::{run, script};

/// A function, the argument that it is warmed on, and one that makes this guard fail.
fn witness(guard: Guard) -> [&'static str; 3] {
    match guard {
        Guard::Type => ["x => x + 1", "1", "'s'"],
        Guard::Overflow => ["x => x + 1", "1", "2147483647"],
        Guard::MinusZero => ["x => 1 / (x * -2)", "1", "0"],
        Guard::Whole => ["x => x / 2", "4", "5"],
        Guard::Sign => ["x => x % 3", "4", "-4"],
        Guard::Shape => ["x => x.a", "{ a: 1 }", "{ b: 2, a: 3 }"],
        Guard::Bounds => ["x => x[1]", "[1, 2]", "[1]"],
        Guard::Hole => ["x => x[1]", "[1, 2]", "[1, , 3]"],
        Guard::Identity => ["x => ({ a: 1, b: 2 })[x]", "'a'", "'b'"],
        Guard::Callee => ["x => x(-1.5)", "Math.floor", "Math.ceil"],
        Guard::Unreached => ["x => x ? 1 : x + 2", "1", "0"],
        // A loop with another in it is not peeled, and so has guards left to hoist.
        Guard::Hoisted => [
            "x => { let s = 0; while (s < x.n) do s++; while (false); return s; }",
            "{ n: 1 }",
            "{ m: 0, n: 2 }",
        ],
        Guard::Hot => [
            "x => { let s = 0; while (s < x) s++; return s; }",
            "1",
            "500",
        ],
    }
}

#[test]
fn each_kind_of_guard_can_fail_and_changes_no_result() {
    for guard in Guard::ALL {
        let [function, warm, changed] = witness(guard);
        let text = format!(
            "const f = {function}; {} print(f({changed}))",
            format!("f({warm});").repeat(10)
        );
        let tier = match guard {
            Guard::Hot => Tier::Tiered,
            Guard::Hoisted => Tier::Optimizing,
            _ => Tier::Speculative,
        };
        let (fast, slow) = (run(&text, tier, ""), run(&text, Tier::Interp, ""));
        assert_eq!(fast.lines, slow.lines, "{guard:?}");
        assert_eq!(
            fast.statistics.exits[guard as usize], 1,
            "{guard:?}: {:?}",
            fast.statistics
        );
    }
}

const NESTED: &str = "const inner = (a, b) => a * 0.5 + b.k, middle = (a, o) => { const big = a > 3; return inner(a, o) + big + a; };
    function outer(n) { const o = { k: 2 }; let sum = 0; for (let i = 0; i < n; i++) sum += middle(i, o); return sum; }
    print(outer(100), outer(7));";

#[test]
fn every_guard_can_be_made_to_fail_also_in_inlined_frames() {
    let (script, mut engine, mut inlined) = (script(NESTED), Engine::new().unwrap(), 0);
    for every in 1..=40 {
        for tier in [Tier::Speculative, Tier::Optimizing, Tier::Tiered] {
            let run = engine
                .run(&script, tier, &format!("exit={every}").parse().unwrap())
                .unwrap();
            assert_eq!(run.lines, ["7721 48.5"], "{tier:?} with exit={every}");
            assert!(run.statistics.forced_exits > 0);
            inlined += run.statistics.inlined_exits;
        }
    }
    assert!(inlined > 0);
}

#[test]
fn several_guards_can_keep_a_constant_that_was_not_folded() {
    let text = "function f() { const kept = 7 > 7; NaN.length; return kept; }
        for (let i = 0; i < 12; i++) f(); print(f())";
    assert_eq!(run(text, Tier::Speculative, "off=fold").lines, ["false"]);
}

#[test]
fn one_call_climbs_through_every_tier() {
    let run = run(
        "let sum = 0; for (let i = 0; i < 1000; i++) sum += i; print(sum)",
        Tier::Tiered,
        "",
    );
    assert_eq!(run.lines, ["499500"]);
    assert_eq!(
        (run.statistics.compilations, run.statistics.loop_entries),
        ([0, 1, 1, 1], 2)
    );
}

#[test]
fn code_is_compiled_again_after_an_exit_and_then_stays() {
    let text =
        "const f = x => x + 1; for (let i = 0; i < 2000; i++) f.call(null, i < 100 ? i : 0.5);";
    let statistics = run(text, Tier::Speculative, "").statistics;
    assert_eq!(
        (statistics.exits[Guard::Type as usize], statistics.exited),
        (1, 1)
    );
}

#[test]
fn a_tier_that_is_not_reached_is_not_proven() {
    let statistics = run("(x => x)(1)", Tier::Optimizing, "").statistics;
    assert_eq!(
        (
            statistics.ran,
            statistics.proven,
            statistics.has_reached_tier
        ),
        (1, 0, false)
    );
}

#[test]
fn listings_show_bytecode_stubs_mir_and_code() {
    let listing = Engine::new()
        .unwrap()
        .disassemble(&script(NESTED), Tier::Tiered, &Settings::default())
        .unwrap();
    let parts = [
        "= Multiply r0",
        "GuardShape",
        " outer in baseline",
        "in speculative, from the loop at",
        "sum_fits",
        " inner, ",
        "handler Call",
    ];
    parts
        .iter()
        .for_each(|part| assert!(listing.contains(part), "{part}"));
}
