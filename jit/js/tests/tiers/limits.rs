//! The stack, memory, and the edge of the subset.

use tierdiff_jit_js::{End, Tier};
use tierdiff_languages::observation::{Doubt, Outcome};

use crate::run;

#[test]
fn an_overflow_of_the_stack_can_be_caught_through_any_frames() {
    let text = "const cycle = []; cycle[0] = cycle;
        const ways = [function f(n) { return f(n + 1) + 1; }, function g() { return [0].map(g); }, () => +{ valueOf: ways[2] }, () => '' + cycle];
        print('before');
        ways.forEach(way => { try { way(0); } catch (e) { print(e instanceof RangeError); } });
        ways[0](0);";
    for &tier in Tier::ALL {
        let run = run(text, tier, "");
        assert_eq!(
            run.lines,
            ["before", "true", "true", "true", "true"],
            "{tier:?}"
        );
        assert_eq!(run.end, End::Thrown("RangeError"));
        assert_eq!(
            run.into_observation().events[1].outcome,
            Outcome::Inconclusive(Doubt::StackExhausted)
        );
    }
}

#[test]
fn garbage_is_collected_also_inside_a_callback() {
    let text = "const kept = { n: 0 }; [1].forEach(() => { for (let i = 0; i < 200000; i++) kept.last = [kept.n++, {}]; }); print(kept.last[0])";
    let run = run(text, Tier::Tiered, "");
    assert_eq!(run.lines, ["199999"]);
    assert!(run.statistics.collections > 10);
}

#[test]
fn what_callbacks_leave_behind_is_collected_too() {
    let text = "for (let i = 0; i < 40; i++) [0].forEach(() => new Float64Array(1e6));";
    assert_eq!(run(text, Tier::Interp, "").end, End::Normal);
}

#[test]
fn no_handler_catches_the_end_of_memory_or_of_the_subset() {
    let end = |code| run(&format!("try {{ {code} }} catch {{}}"), Tier::Baseline, "").end;
    for code in ["new Float64Array(1e9)", "'ab'.repeat(1e9)"] {
        assert_eq!(end(code), End::Inconclusive(Doubt::OutOfMemory));
    }
    for code in [
        "Math['si' + 'n']",
        "[]['fl' + 'at']",
        "(function () { return this; })()",
        "(x => x)['construct' + 'or']()",
    ] {
        assert!(matches!(end(code), End::Outside(_)), "{code}");
    }
}
