//! Reading, resolving and printing JavaScript.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tierdiff_languages::js::builtins::{Builtin, Class};
use tierdiff_languages::js::scope::resolve;
use tierdiff_languages::js::*;

fn refusal(source: &str) -> String {
    read(source).unwrap_err().to_string()
}

#[test]
fn what_is_outside_is_named_with_its_place() {
    for (source, what) in [
        ("class A {}", "line 1, column 1: a class"),
        (
            "var a;\n  for (a of []);",
            "line 2, column 3: a for-of loop",
        ),
        (
            "\u{feff}var é;\r\né = 2 ** 3",
            "line 2, column 5: the operator `**`",
        ),
        ("print(new Map)", "line 1, column 11: `Map`"),
        ("Math.sin(1)", "line 1, column 6: `Math.sin`"),
        ("[1].flat()", "line 1, column 5: the method `flat`"),
        (
            "function f() { return arguments }",
            "line 1, column 23: `arguments`",
        ),
        ("(() => this)()", "line 1, column 8: the global `this`"),
        (
            "{ function f() {} } f()",
            "line 1, column 21: a use of `f` beyond the block that declares it",
        ),
    ] {
        assert_eq!(refusal(source), format!("{what} is outside the subset"));
    }
}

#[test]
fn a_script_may_define_what_the_subset_lacks() {
    for source in [
        "function Map() {} new Map",
        "({ flat() {} }).flat()",
        "function f(Math) { return Math.sin }",
    ] {
        assert!(read(source).is_ok(), "{source}");
    }
}

#[test]
fn early_errors_are_syntax_errors() {
    for source in [
        "let a; var a",
        "break",
        "a: a: ;",
        "'use strict'; delete a",
        "/(/",
        "1 = 2",
        "f(",
        "const a",
    ] {
        assert!(
            matches!(read(source).unwrap_err().cause, Cause::Syntax(_)),
            "{source}"
        );
    }
}

#[test]
fn depth_and_length_are_limited() {
    for link in [
        "[", "!", "a=", "a+", "a.", "a,", "a=>", "a?a:", "new ", "if(a)", "{", "-(", "(')',",
        "({a:",
    ] {
        for count in [2 * MAX_NESTING, 30_000] {
            assert!(read(&(link.repeat(count) + "a")).is_err(), "{link}");
        }
    }
    assert!(refusal(&("!".repeat(MAX_NESTING) + "a")).ends_with("nests more than 400 deep"));
    assert!(read(&("!".repeat(MAX_NESTING - 2) + "a")).is_ok());
    assert!(refusal(&" ".repeat(MAX_BYTES + 1)).ends_with("longer than 2 MiB"));
}

#[test]
fn printing_keeps_only_the_parentheses_that_matter() {
    for line in [
        "a - (b - c) * - -d + +(e, f);",
        "(a ?? b) || c;",
        "new (f())((1).x);",
        "(a?.b).c?.[d]?.();",
        "({}.x);",
        "x = () => ({});",
        "for (var i = (a in b);;) ;",
        "[, a, ,];",
        "o = { [\"__proto__\"]: 1, __proto__: null, \"a b\": \"\\ud800\\n\", get c() {} };",
        "(\"use strict\");",
    ] {
        assert_eq!(print(&read(line).unwrap()), format!("{line}\n"));
    }
    assert_eq!(print(&read("((a * b)) + (c)").unwrap()), "a * b + c;\n");
}

/// Texts with parentheses around everything, so that the printer has to choose.
fn expressions() -> impl Strategy<Value = String> {
    let leaves = proptest::sample::select(
        &[
            "a",
            "1",
            "'s'",
            "({})",
            "(function () {})",
            "/r/g",
            "(a++)",
            "(--a)",
        ][..],
    );
    let forms = [
        "@ + #",
        "@ - #",
        "@ * #",
        "@ << #",
        "@ < #",
        "@ in #",
        "@ & #",
        "@ && #",
        "@ || #",
        "@ ?? #",
        "@, #",
        "-@",
        "+@",
        "typeof @",
        "@ ? # : a",
        "a ? @ : #",
        "a = @",
        "@.b += #",
        "@[#]",
        "@?.b",
        "@.c(#)",
        "new @(#)",
        "a => @",
        "[...@]",
    ];
    leaves
        .prop_map(String::from)
        .prop_recursive(5, 24, 2, move |inner| {
            (
                proptest::sample::select(forms.to_vec()),
                inner.clone(),
                inner,
            )
                .prop_map(|(form, left, right)| {
                    format!(
                        "({})",
                        form.replace('@', &format!("({left})")).replace('#', &right)
                    )
                })
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_printed_reads_back_the_same(text in expressions()) {
        let script = read(&format!("{text}; for ({text};;);")).unwrap();
        prop_assert_eq!(read(&print(&script)), Ok(script));
    }
}

#[test]
fn resolution_says_what_is_captured_reassigned_or_used_too_soon() {
    let source = "let early = 1; function f(p) { p++; return early } let late = 2; g = () => late; { const own = late }";
    let resolved = resolve(read(source).unwrap());
    let facts = |name| {
        let binding = resolved
            .bindings
            .iter()
            .find(|binding| &*binding.name == name)
            .unwrap();
        (
            binding.captured,
            binding.reassigned,
            binding.may_be_uninitialised,
        )
    };
    assert_eq!(facts("early"), (true, false, true));
    assert_eq!(facts("late"), (true, false, false));
    assert_eq!(facts("p"), (false, true, false));
    assert_eq!(facts("own"), (false, false, false));
}

#[test]
fn the_table_of_built_ins_agrees_with_itself() {
    for (index, (class, ..)) in Class::ALL.into_iter().enumerate() {
        assert_eq!(class.index(), index);
    }
    for builtin in Builtin::ALL {
        assert!(
            builtin.owner().lacks().all(|name| name != builtin.name()),
            "{builtin:?}"
        );
    }
}
