//! What follows a backslash, and the names of groups.

use super::{Error, Parser, Result};
use crate::regex::print::SYNTAX_CHARACTERS;
use crate::regex::{Assertion, ClassEscape, Node, surrogate_pair};

const INVALID: Error = Error::Syntax("an escape is invalid");
const INVALID_NAME: Error = Error::Syntax("a group's name is invalid");

impl Parser<'_> {
    pub(super) fn atom_escape(&mut self) -> Result<Node> {
        if self.eat("b") {
            return Ok(Node::Assertion(Assertion::Boundary));
        }
        if self.eat("B") {
            return Ok(Node::Assertion(Assertion::NotBoundary));
        }
        if self.named_references && self.eat("k<") {
            let name = self.group_name()?;
            self.names_used.push(name.clone());
            return Ok(Node::NamedReference(name));
        }
        if let Some(index) = self.attempt(Self::group_number) {
            return Ok(Node::Reference(index));
        }
        match self.class_escape()? {
            Some(escape) => Ok(Node::Escape(escape)),
            None => self.character_escape(false).map(Node::Char),
        }
    }

    fn group_number(&mut self) -> Option<u32> {
        self.peek().filter(|&first| first != '0')?;
        let number = self.number(10, usize::MAX)?;
        (number <= self.group_total.into()).then_some(number as u32)
    }

    pub(super) fn class_escape(&mut self) -> Result<Option<ClassEscape>> {
        if self.unicode && (self.eat("p{") || self.eat("P{")) {
            return Err(Error::Unsupported("a property escape"));
        }
        let letter = self.peek();
        let mut escapes = ClassEscape::ALL.into_iter();
        let escape = escapes.find(|escape| Some(escape.letter()) == letter);
        self.at += usize::from(escape.is_some());
        Ok(escape)
    }

    pub(super) fn character_escape(&mut self, in_class: bool) -> Result<u32> {
        if let Some(character) = self.attempt(|parser| parser.coded_character(in_class)) {
            return Ok(character);
        }
        let sign = self.peek();
        if self.unicode {
            let is_allowed = |sign| SYNTAX_CHARACTERS.contains(sign) || in_class && sign == '-';
            if !sign.is_some_and(is_allowed) {
                return Err(INVALID);
            }
        } else if sign == Some('c') {
            // The backslash stands for itself, and the `c` is read again.
            return Ok('\\'.into());
        } else if sign == Some('k') && self.named_references {
            return Err(INVALID);
        }
        self.character(false).ok_or(INVALID)
    }

    /// Any escape of a character but that which stands for its own letter.
    fn coded_character(&mut self, in_class: bool) -> Option<u32> {
        let sign = self.peek()?;
        if !self.unicode && sign.is_digit(8) {
            let most_digits = if sign <= '3' { 3 } else { 2 };
            return self.number(8, most_digits).map(|value| value as u32);
        }
        self.at += 1;
        match sign {
            'b' if in_class => Some(8),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            '0' if !self.peek().is_some_and(|next| next.is_ascii_digit()) => Some(0),
            'x' => self.hex_digits(2),
            'u' => self.unicode_escape(self.unicode),
            'c' => {
                let letter = self.peek()?;
                self.at += 1;
                let is_legacy = in_class && !self.unicode && matches!(letter, '0'..='9' | '_');
                (letter.is_ascii_alphabetic() || is_legacy).then(|| u32::from(letter) % 32)
            }
            _ => None,
        }
    }

    fn hex_digits(&mut self, count: usize) -> Option<u32> {
        let end = self.at + count;
        let value = self.number(16, count)?;
        (self.at == end).then_some(value as u32)
    }

    /// What follows `\u`.
    fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("{") {
            let value = self.number(16, usize::MAX)?;
            return (value <= 0x10ffff && self.eat("}")).then_some(value as u32);
        }
        let first = self.hex_digits(4)?;
        let pair = self.attempt(|parser| {
            (unicode && parser.eat("\\u")).then_some(())?;
            surrogate_pair(first, parser.hex_digits(4)?)
        });
        pair.or(Some(first))
    }

    /// What follows the `<` of a name, with its `>`.
    pub(super) fn group_name(&mut self) -> Result<String> {
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let code_point = if self.eat("\\u") {
                self.unicode_escape(true)
            } else {
                self.character(true)
            };
            let character = code_point.and_then(char::from_u32).ok_or(INVALID_NAME)?;
            let is_allowed = match character {
                '$' | '_' => true,
                _ if name.is_empty() => unicode_id_start::is_id_start(character),
                '\u{200c}' | '\u{200d}' => true,
                _ => unicode_id_start::is_id_continue(character),
            };
            if !is_allowed {
                return Err(INVALID_NAME);
            }
            name.push(character);
        }
        Ok(name)
    }
}
