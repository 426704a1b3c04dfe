//! Each named fault gives a wrong result, and only when it is on.

use tierdiff_jit_js::{Fault, Tier};

use crate::run;

/// A function, its argument while it warms up, and what is printed then.
fn witness(fault: Fault) -> [&'static str; 3] {
    match fault {
        Fault::JsOverflow | Fault::JsExitResume => ["x => x + 1", "1", "f(2147483647)"],
        Fault::JsMinusZero => ["x => x * -2", "1", "1 / f(0)"],
        Fault::JsUnsigned => ["x => x >>> 0", "1", "f(-1)"],
        Fault::JsWideProduct => ["x => x * x | 0", "2147483647", "f(2147483647)"],
        Fault::JsExitDouble => ["x => x[0] * 0.5 + x[1]", "[1, 2]", "f([1, 's'])"],
        Fault::JsExitInlined => ["x => (y => y + 1)(x)", "1", "f(0.5)"],
        Fault::JsCacheShape => ["x => x.a", "{ a: 1 }", "f({ b: 2, a: 3 })"],
        Fault::JsCacheInherited => [
            "x => x.k",
            "{}",
            "(Object.prototype.k = 1, f({}), Object.prototype.k = 2, f({}))",
        ],
        Fault::JsCacheClamp => [
            "x => { const a = new Uint8ClampedArray(1); a[0] = x; return a[0]; }",
            "1",
            "f(300)",
        ],
        Fault::JsStalePointer => [
            "x => x === fixed",
            "fixed",
            "[1, 2].map(() => 0) && f(fixed), [] && f(fixed)",
        ],
        Fault::JsStaleSlot => ["x => [] && x", "null", "f(fixed) === fixed"],
        Fault::JsRemainderZero => ["x => x % 2", "-1", "1 / f(-4)"],
        Fault::JsTruthyNan => ["x => x ? 1 : 2", "0.5", "f(NaN)"],
        Fault::JsWrapFraction => ["x => x * 1.5 | 0", "3", "f(3)"],
        Fault::JsWrapHuge => ["x => x | 0", "0.5", "f(9223372036854777856)"],
        _ => panic!("{fault} has no witness"),
    }
}

#[test]
fn each_fault_shows_on_its_witness() {
    for &fault in Fault::ALL
        .iter()
        .filter(|fault| fault.language() == Some("js"))
    {
        let [function, warm, printed] = witness(fault);
        let text = format!(
            "const fixed = {{}}, f = {function}; {} print({printed})",
            format!("f({warm});").repeat(10)
        );
        let right = run(&text, Tier::Interp, "").lines;
        assert_eq!(
            run(&text, Tier::Optimizing, "collect=1").lines,
            right,
            "{fault}"
        );
        assert_ne!(
            run(&text, Tier::Optimizing, &format!("collect=1 fault={fault}")).lines,
            right,
            "{fault}"
        );
    }
}
