//! The core's JavaScript tiers, from the command line.

use crate::sandbox::Sandbox;

const OVERFLOWS: &str = "function next(a) { return a + 1; }
for (var i = 0; i < 100; i++) next(i);
print(next(2147483647));
";

#[test]
fn exec_goes_on_after_a_caught_overflow_of_the_stack() {
    let sandbox = Sandbox::new();
    let script = "function f() { f(); } try { f(); } catch (e) { print(e.name); } null.x;";
    sandbox.write("deep.js", script);
    let ran = sandbox.run("exec deep.js --tier tiered").exits(1);
    assert_eq!(ran.warns("TypeError").stdout, "RangeError\n");
}

#[test]
fn run_shows_a_fault_only_when_it_is_on() {
    let sandbox = Sandbox::new();
    sandbox.write("a.js", OVERFLOWS);
    sandbox.run("run a.js").exits(0);
    let ran = sandbox.run("run a.js --fault js-overflow").exits(1);
    ran.prints("wrong: speculative, optimizing");
}

#[test]
fn disasm_lists_what_the_tier_compiled() {
    let sandbox = Sandbox::new();
    sandbox.write("a.js", OVERFLOWS);
    let ran = sandbox.run("disasm a.js --tier speculative").exits(0);
    ran.prints("function 0 next in speculative");
}
