//! The JavaScript oracle: corners of the specification, what it leaves open, and the limits.

use tierdiff_languages::js::{MAX_NESTING, read};
use tierdiff_languages::observation::Doubt;
use tierdiff_oracles::js::{End, Run, run};

fn ran(source: &str) -> Run {
    run(&read(source).unwrap(), 2_000_000)
}

#[test]
fn scripts_print_what_the_specification_says() {
    for (source, expected) in [
        (
            "print(1 / (-4 % 2), 1 / Math.round(-0.5), Math.round(0.49999999999999994), 1 / Math.max(-0, 0))",
            "-Infinity -Infinity 0 Infinity",
        ),
        (
            "print(-1 >>> 0, 1 << 33, 1e21 | 0, 4294967297.5 | 0, Math.imul(65537, 65537))",
            "4294967295 2 -559939584 1 131073",
        ),
        (
            "print(+'0x1f', +' 1e3 ', +'1e', +'', +'infinity', parseInt('12px'), parseFloat('.5.5'))",
            "31 1000 NaN 0 NaN 12 0.5",
        ),
        (
            "print(null == 0, null >= 0, '10' < '9', [1] == 1, NaN != NaN, [] + {})",
            "false true true true true [object Object]",
        ),
        (
            "var log = '', spy = n => ({ valueOf() { log += n; return n } }); spy(1) > spy(2); Math.max(NaN, spy(3)); print(log)",
            "123",
        ),
        (
            "var all = []; for (let i = 0; i < 3; i++) all.push(() => i); print(all.map(f => f()))",
            "0,1,2",
        ),
        (
            "a: for (;;) { try { continue a } finally { break a } } print((() => { try { return 1 } finally { return 2 } })())",
            "2",
        ),
        (
            "var s = ''; switch (3) { case 1: s += 1; default: s += 'd'; case 2: s += 2 } print(s)",
            "d2",
        ),
        (
            "var a = [1, , 3]; Array.prototype[1] = 2; print(a, [...a].length, a.hasOwnProperty(1), a.indexOf(2))",
            "1,2,3 3 false 1",
        ),
        (
            "var a = [1, 2, 3, 4]; print(a.splice(1, 2, 'x'), a.unshift(0), a, [3, undefined, 10, , 2].sort())",
            "2,3 4 0,1,x,4 10,2,3,,",
        ),
        (
            "print(new Uint8ClampedArray([0.5, 1.5, 300, -1]), new Int8Array([200]), new Int8Array(1)['1.5'])",
            "0,2,255,0 -56 undefined",
        ),
        (
            "var f = new Float64Array([-0]); print(new Uint32Array(f.buffer)); f[0] = NaN; print(f[0])",
            "0,2147483648\nNaN",
        ),
        (
            "function C() { this.x = 1 } C.prototype = { get y() { return this.x + 1 } }; print(new (C.bind(null))().y, Object.keys({ b: 0, 1: 0, a: 0 }))",
            "2 1,b,a",
        ),
        (
            "var o = null; print(o?.a.b, o ?? 1, delete o?.a, typeof nowhere)",
            "undefined 1 true undefined",
        ),
        (
            "var r = /(?<x>a)|b/g; print(r.exec('cab').groups.x, r.lastIndex, 'abab'.replace(r, '[$1]'), 'a1b'.split(/\\d/))",
            "a 2 [a][][a][] a,b",
        ),
    ] {
        let run = ran(source);
        assert_eq!(
            (run.lines.join("\n"), run.end),
            (expected.to_owned(), End::Normal),
            "{source}"
        );
    }
}

#[test]
fn an_uncaught_exception_is_known_by_its_type() {
    for (source, kind) in [
        ("null.x", "TypeError"),
        ("x; let x", "ReferenceError"),
        ("'use strict'; Object.freeze([1])[0] = 2", "TypeError"),
        ("[].length = -1", "RangeError"),
        ("new RegExp('(')", "SyntaxError"),
        ("throw 1", "value"),
    ] {
        assert_eq!(ran(source).end, End::Thrown(kind.to_owned()), "{source}");
    }
}

#[test]
fn what_is_open_or_too_much_is_inconclusive_and_cannot_be_caught() {
    let deep = format!(
        "function f() {{ return {}f() }} f()",
        "!".repeat(MAX_NESTING - 20)
    );
    for (source, doubt) in [
        (
            "new Int32Array(new Float64Array([NaN]).buffer)[1]",
            Doubt::OpenBits,
        ),
        ("[1, 2, 3].sort(() => 1)", Doubt::Undefined),
        ("[2, 1].sort((a, b) => (print(a), a - b))", Doubt::Undefined),
        ("var a = []; a[0] = a; a + ''", Doubt::Undefined),
        ("for (;;);", Doubt::StepLimit),
        ("Array(4e9).indexOf(1)", Doubt::StepLimit),
        ("/(a*)*b/.test('a'.repeat(40))", Doubt::StepLimit),
        ("(function f() { f() })()", Doubt::StackExhausted),
        (&format!("(() => {{ {deep} }})()"), Doubt::StackExhausted),
        ("new Float64Array(1e9)", Doubt::OutOfMemory),
        ("'ab'.repeat(1e9)", Doubt::OutOfMemory),
    ] {
        let run = run(
            &read(&format!(
                "try {{ {source} }} catch (e) {{}} finally {{ done = print('done') }}"
            ))
            .unwrap(),
            3_000_000,
        );
        assert_eq!(run.end, End::Inconclusive(doubt), "{source}");
        assert!(!run.lines.contains(&"done".to_owned()));
    }
}

#[test]
fn leaving_the_subset_is_said_and_never_guessed() {
    for (source, what) in [
        ("[]['fl' + 'at']", "`Array.prototype.flat`"),
        ("print(() => 1)", "`Function.prototype.toString`"),
        ("new Error().stack", "`Error.prototype.stack`"),
        ("({}).__proto__ = null", "`Object.prototype.__proto__`"),
        ("(function () { return this })()", "the global `this`"),
        (
            "try { null.x } catch (e) { e.message }",
            "the message of an error that the engine threw",
        ),
        ("valueOf", "`valueOf` as a property of the global object"),
    ] {
        assert_eq!(ran(source).end, End::Outside(what.to_owned()), "{source}");
    }
}
