//! From the tree back to text, which is ASCII and can stand between slashes.

use super::{Assertion, Class, ClassItem, Flags, GroupKind, Node, Regex, Repeat};
use std::fmt::{self, Write};

/// Those that stand for themselves only after a backslash, and the slash.
pub(super) const SYNTAX_CHARACTERS: &str = "^$\\.*+?()[]{}|/";

impl Regex {
    /// The pattern, in its plainest spelling.
    pub fn source(&self) -> String {
        self.spelled(&mut || 0)
    }

    /// The pattern, with each character in the spelling that `pick` numbers: 0 is the plainest,
    /// and 1 to 4 ask for hexadecimal, `\u`, octal and `\c` escapes where there are such.
    pub fn spelled(&self, pick: &mut dyn FnMut() -> u32) -> String {
        print(self.root(), self.flags(), pick)
    }
}

impl Node {
    /// Its text in a pattern with these flags.
    pub fn source(&self, flags: Flags) -> String {
        print(self, flags, &mut || 0)
    }
}

fn print(node: &Node, flags: Flags, pick: &mut dyn FnMut() -> u32) -> String {
    let mut printer = Printer {
        text: String::with_capacity(32),
        unicode: flags.has(Flags::UNICODE),
        number_end: None,
        pick,
    };
    printer.node(node);
    if printer.text.is_empty() {
        printer.text += "(?:)";
    }
    printer.text
}

/// As a literal.
impl fmt::Display for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}/{}", self.source(), self.flags())
    }
}

struct Printer<'a> {
    text: String,
    unicode: bool,
    /// Where the last numbered reference ends: a digit there would become part of it.
    number_end: Option<usize>,
    pick: &'a mut dyn FnMut() -> u32,
}

impl Printer<'_> {
    fn put(&mut self, part: impl fmt::Display) {
        _ = write!(self.text, "{part}");
    }

    fn node(&mut self, node: &Node) {
        match node {
            &Node::Char(character) => self.character(character, SYNTAX_CHARACTERS),
            Node::Dot => self.text.push('.'),
            Node::Escape(escape) => self.text.extend(['\\', escape.letter()]),
            Node::Class(class) => self.class(class),
            Node::Assertion(assertion) => self.text.push_str(match assertion {
                Assertion::Start => "^",
                Assertion::End => "$",
                Assertion::Boundary => "\\b",
                Assertion::NotBoundary => "\\B",
            }),
            Node::Reference(index) => {
                self.put(format_args!("\\{index}"));
                self.number_end = Some(self.text.len());
            }
            Node::NamedReference(name) => {
                self.text += "\\k";
                self.name(name);
            }
            Node::Group(kind, body) => self.group(kind, body),
            Node::Repeat(repeat, body) => {
                self.part(body, body.is_quantifiable(self.unicode));
                self.quantifier(repeat);
            }
            Node::Sequence(terms) => {
                for term in terms {
                    self.part(term, !matches!(term, Node::Alternatives(_)));
                }
            }
            Node::Alternatives(alternatives) => {
                for (index, alternative) in alternatives.iter().enumerate() {
                    self.text.extend((index > 0).then_some('|'));
                    self.node(alternative);
                }
            }
        }
    }

    fn part(&mut self, node: &Node, stands_alone: bool) {
        if stands_alone {
            self.node(node);
        } else {
            self.group(&GroupKind::Plain, node);
        }
    }

    fn group(&mut self, kind: &GroupKind, body: &Node) {
        self.text.push('(');
        match *kind {
            GroupKind::Plain => self.text += "?:",
            GroupKind::Capture { name: None, .. } => {}
            GroupKind::Capture {
                name: Some(ref name),
                ..
            } => {
                self.text.push('?');
                self.name(name);
            }
            GroupKind::Look { behind, negated } => {
                self.text += if behind { "?<" } else { "?" };
                self.text.push(if negated { '!' } else { '=' });
            }
            GroupKind::Modifiers {
                add,
                remove: Flags::NONE,
            } => self.put(format_args!("?{add}:")),
            GroupKind::Modifiers { add, remove } => self.put(format_args!("?{add}-{remove}:")),
        }
        self.node(body);
        self.text.push(')');
    }

    fn name(&mut self, name: &str) {
        self.text.push('<');
        for character in name.chars() {
            if character.is_ascii() {
                self.text.push(character);
            } else {
                self.put(character.escape_unicode());
            }
        }
        self.text.push('>');
    }

    fn quantifier(&mut self, repeat: &Repeat) {
        match (repeat.min, repeat.max) {
            (0, None) => self.text.push('*'),
            (1, None) => self.text.push('+'),
            (0, Some(1)) => self.text.push('?'),
            (min, None) => self.put(format_args!("{{{min},}}")),
            (min, Some(max)) if min == max => self.put(format_args!("{{{min}}}")),
            (min, Some(max)) => self.put(format_args!("{{{min},{max}}}")),
        }
        self.text.extend((!repeat.greedy).then_some('?'));
    }

    fn class(&mut self, class: &Class) {
        const SPECIAL: &str = "^\\[]-/";
        self.text += if class.negated { "[^" } else { "[" };
        for item in &class.items {
            match *item {
                ClassItem::Escape(escape) => self.text.extend(['\\', escape.letter()]),
                ClassItem::Range(low, high) => {
                    self.character(low, SPECIAL);
                    if high != low {
                        self.text.push('-');
                        self.character(high, SPECIAL);
                    }
                }
            }
        }
        self.text.push(']');
    }

    fn character(&mut self, code: u32, special: &str) {
        let ascii = char::from_u32(code).filter(char::is_ascii);
        let joins_number = self.number_end == Some(self.text.len());
        match ((self.pick)(), ascii) {
            (0, Some('\n')) => self.text += "\\n",
            (0, Some('\r')) => self.text += "\\r",
            (0, Some('\t')) => self.text += "\\t",
            (0, Some(plain @ ' '..='~')) if !(joins_number && plain.is_ascii_digit()) => {
                self.text.extend(special.contains(plain).then_some('\\'));
                self.text.push(plain);
            }
            // With a leading zero it is no reference, and with three digits it takes no more.
            (3, _) if !self.unicode && code < 0o100 => self.put(format_args!("\\{code:03o}")),
            (4, _) if (1..=26).contains(&code) => {
                self.text.extend(['\\', 'c', char::from(b'@' + code as u8)]);
            }
            (spelling, _) if code < 0x100 && spelling != 2 => {
                self.put(format_args!("\\x{code:02x}"))
            }
            // Two surrogates in the short form would be read as a pair.
            _ if self.unicode && (code > 0xffff || (0xd800..0xe000).contains(&code)) => {
                self.put(format_args!("\\u{{{code:x}}}"));
            }
            _ => self.put(format_args!("\\u{code:04x}")),
        }
    }
}
