//! Reads the grammar of statements in `shapes/`. `shapes/common.txt` explains its notation.

use std::collections::HashMap;
use std::sync::LazyLock;

const FILES: [&str; 7] = [
    include_str!("shapes/common.txt"),
    include_str!("shapes/arrays.txt"),
    include_str!("shapes/calls.txt"),
    include_str!("shapes/control.txt"),
    include_str!("shapes/numbers.txt"),
    include_str!("shapes/objects.txt"),
    include_str!("shapes/strings.txt"),
];

/// A piece of a line.
pub(super) enum Piece {
    Text(&'static str),
    /// A name at the top level that belongs to the kernel.
    Global,
    /// One of these.
    Choice(Vec<Phrase>),
    /// A rule or a hole, with the digit that makes the kernel remember it, and its arguments.
    Use(&'static str, Option<char>, Vec<Phrase>),
}

pub(super) type Phrase = Vec<Piece>;

/// Where a line goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Here,
    Before,
    Change,
}

/// One way to expand a rule.
pub(super) struct Alternative {
    pub modern: bool,
    pub lines: Vec<(Place, Phrase)>,
}

/// Each rule's alternatives.
pub(super) static RULES: LazyLock<HashMap<&str, Vec<Alternative>>> = LazyLock::new(|| {
    let mut rules = HashMap::<_, Vec<Alternative>>::new();
    let mut name = "";
    for line in FILES.iter().flat_map(|file| file.lines()) {
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        let (head, rest) = line.split_once(' ').unwrap_or((line, ""));
        name = head.strip_suffix(':').unwrap_or(name);
        if rest.is_empty() {
            continue;
        }
        let alternatives = rules.entry(name).or_default();
        if !head.is_empty() {
            alternatives.push(Alternative {
                modern: head == "+",
                lines: Vec::new(),
            });
        }
        let rest = rest.trim_start();
        let (place, text) = match rest.split_at_checked(2) {
            Some(("^ ", text)) => (Place::Before, text),
            Some(("! ", text)) => (Place::Change, text),
            _ => (Place::Here, rest),
        };
        let lines = &mut alternatives
            .last_mut()
            .expect("a line belongs to an alternative")
            .lines;
        lines.push((place, choice(&mut { text }, "")));
    }
    rules
});

/// Phrases with `@` between them, up to one of these characters outside any brackets.
fn choice(text: &mut &'static str, ends: &str) -> Phrase {
    let mut phrases = vec![phrase(text, ends)];
    while let Some(rest) = text.strip_prefix('@') {
        *text = rest;
        phrases.push(phrase(text, ends));
    }
    if phrases.len() == 1 {
        phrases.remove(0)
    } else {
        vec![Piece::Choice(phrases)]
    }
}

fn phrase(text: &mut &'static str, ends: &str) -> Phrase {
    let (mut pieces, mut depth) = (Vec::new(), 0);
    loop {
        let stop = text.find(|character| {
            let stops = "$#«»@".contains(character) || depth == 0 && ends.contains(character);
            if !stops {
                depth +=
                    i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
            }
            stops
        });
        let (plain, rest) = text.split_at(stop.unwrap_or(text.len()));
        pieces.push(Piece::Text(plain));
        let mut characters = rest.chars();
        let mark = characters.next();
        *text = characters.as_str();
        pieces.push(match mark {
            Some('#') => Piece::Global,
            Some('$') => usage(text),
            Some('«') => {
                let inner = choice(text, "");
                *text = text.strip_prefix('»').expect("a choice is closed");
                Piece::Choice(vec![inner])
            }
            _ => {
                *text = rest;
                return pieces;
            }
        });
    }
}

fn usage(text: &mut &'static str) -> Piece {
    let length = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (name, rest) = text.split_at(length);
    let digit = rest.chars().next().filter(char::is_ascii_digit);
    *text = &rest[usize::from(digit.is_some())..];
    let mut arguments = Vec::new();
    if let ("same" | "vary" | "f" | "is", Some(rest)) = (name, text.strip_prefix('«')) {
        *text = rest;
        arguments.push(choice(text, ";"));
        while let Some(rest) = text.strip_prefix(';') {
            *text = rest;
            arguments.push(choice(text, ";"));
        }
        *text = text.strip_prefix('»').expect("arguments are closed");
    }
    Piece::Use(name, digit, arguments)
}
