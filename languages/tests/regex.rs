//! Reading and printing patterns, and the two forms of a regex case.

use tierdiff_languages::regex::script::{long_form, read, short_form};
use tierdiff_languages::regex::{
    Case, Error, Feature, Kernel, MAX_GROUPS, MAX_NESTING, MAX_PATTERN_UNITS, Method, Regex,
    Search, casing,
};

#[test]
fn the_web_compatibility_grammar_is_read() {
    for (source, flags, plainly) in [
        (r"]{a{1,}}{,2}", "", r"\]\{a+\}\{,2\}"),
        (r"\8\18\400\08", "", r"8\x018 0\x008"),
        (r"\2(a)\1\2", "", r"\x02(a)\1\x02"),
        (r"(a)\1\060", "", r"(a)\1\x30"),
        (r"\c\cj[\c1\c_\c]", "", r"\\c\n[\x11\x1f\\c]"),
        (r"\k<a>\p{L}\u{2}\xg", "", r"k<a>p\{L\}u{2}xg"),
        (r"[\d-a\b-][--/]", "", r"[\d\-a\x08\-][\--\/]"),
        (r"(?=a)*?[][^]", "", r"(?=a)*?[][^]"),
        (
            r"😀\ud83d\ude00\u{d83d}\ude00",
            "u",
            r"\u{1f600}\u{1f600}\u{d83d}\u{de00}",
        ),
        (r"😀+", "", r"\ud83d\ude00+"),
        (
            r"\k<π>(?<\u03c0>a)|(?<π>b)",
            "",
            r"\k<\u{3c0}>(?<\u{3c0}>a)|(?<\u{3c0}>b)",
        ),
        (r"(?si-m:a)(?i-:b)", "", r"(?is-m:a)(?i:b)"),
        (r"a{99999999999999999999,}", "", r"a{2147483647,}"),
        ("", "", "(?:)"),
    ] {
        assert_eq!(Regex::from_source(source, flags).unwrap().source(), plainly);
    }
}

#[test]
fn early_errors_are_found() {
    let always = r"( ) [ \ * a** {1} a{2,1} a{9999999999,9999999998} ^* \b+ (?<=a)? [b-a] (?a) (?<>a) (?<1>a) (?<a
        (?<a>)(?<a>) (?<a>(?<a>)|) (?:(?<a>)|)(?<a>) (?<a>)\k (?<a>)\k<b> (?<a>)[\k] (?-:a) (?ii:a) (?i-i:a) (?g:a) (?i)";
    let with_u =
        r"] { } a{1 \a \- \1 \00 [\1] \c \c1 \k \x1 \u1 \u{110000} \u{} (?=a)* [\d-a] [a-\d] [\B]";
    let is_error =
        |source, flags| matches!(Regex::from_source(source, flags), Err(Error::Syntax(_)));
    for source in always.split_whitespace() {
        assert!(is_error(source, "") && is_error(source, "u"), "{source}");
    }
    for source in with_u.split_whitespace() {
        assert!(!is_error(source, "") && is_error(source, "u"), "{source}");
    }
    assert!(
        ["gg", "x", "uv", "G"]
            .iter()
            .all(|flags| is_error("a", flags))
    );
}

#[test]
fn what_is_outside_the_subset_is_named() {
    let nested = |depth| "(?:".repeat(depth) + &")".repeat(depth);
    assert!(Regex::from_source(&nested(MAX_NESTING), "").is_ok());
    for (source, flags, what) in [
        ("a".to_owned(), "v", "flag v".to_owned()),
        (r"[\p{L}]".to_owned(), "u", "property escape".to_owned()),
        (nested(MAX_NESTING + 1), "", MAX_NESTING.to_string()),
        ("(?:".repeat(20_000), "", MAX_NESTING.to_string()),
        (
            "()".repeat(MAX_GROUPS as usize + 1),
            "",
            MAX_GROUPS.to_string(),
        ),
        (
            "a".repeat(MAX_PATTERN_UNITS + 1),
            "",
            MAX_PATTERN_UNITS.to_string(),
        ),
    ] {
        let error = Regex::from_source(&source, flags).unwrap_err();
        assert!(
            matches!(error, Error::Unsupported(named) if named.contains(&what)),
            "{error}"
        );
    }
}

#[test]
fn each_sample_needs_its_feature() {
    for feature in Feature::ALL {
        let [_, source, flags] = feature.name_and_sample();
        assert!(feature.is_in(&Regex::from_source(source, flags).unwrap()));
        assert!(!feature.is_in(&Regex::from_source("(a)(?=b)", "gimuy").unwrap()));
    }
}

#[test]
fn no_character_with_a_case_is_passed_over() {
    let changes = |&c: &char| !c.to_uppercase().eq([c]) || !c.to_lowercase().eq([c]);
    let listed = casing::all().iter().map(|cased| cased.code_point);
    assert!(('\0'..=char::MAX).filter(changes).map(u32::from).eq(listed));
}

fn kernel(source: &str, flags: &str, method: Method, last_index: u32) -> Kernel {
    let subject = vec![0, 8, 11, 0x22, 0x5c, 0x7f, 0xe9, 0xd800, 0x2028];
    Kernel {
        source: source.encode_utf16().collect(),
        flags: flags.parse().unwrap(),
        searches: vec![Search {
            method,
            last_index,
            ..Search::exec(subject)
        }],
    }
}

#[test]
fn both_forms_read_back_however_they_are_saved() {
    let kernels = [
        kernel("(?<n>[/])\\/", "dg", Method::Exec, 3),
        kernel("a/é\n", "y", Method::Test, 0),
        kernel("", "", Method::Exec, 0),
    ];
    let saved = |text: &str| format!("\u{feff}// A note\n\n{text}\n").replace('\n', "\r\n");
    let case = Case {
        kernels: kernels.to_vec(),
    };
    assert_eq!(read(&saved(&long_form(&case).0)), Some(case));
    for mut kernel in kernels {
        let line = short_form(&kernel, &kernel.searches[0], "null");
        kernel.searches[0].claim = Some("null".into());
        assert!(line.is_ascii() && !line.contains('\n'));
        assert_eq!(read(&saved(&line)), Some(kernel.into()));
    }
}

#[test]
fn a_script_with_anything_else_is_no_case() {
    let text = long_form(&kernel("a", "", Method::Exec, 0).into()).0;
    for other in [
        text.clone() + "print(1);",
        text.replace("++line", "line++"),
        text.replace("]);", "]); f();"),
        String::new(),
    ] {
        assert_eq!(read(&other), None, "{other}");
    }
}
