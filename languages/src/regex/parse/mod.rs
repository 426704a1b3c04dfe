//! The grammar of ECMA-262, 22.2.1, as B.1.2 changes it for patterns without flag `u`.

mod escape;

use super::{Assertion, Class, ClassItem, Flags, GroupKind, Node, Regex, Repeat, surrogate_pair};
use rustc_hash::FxHashMap;

/// The longest pattern that is read.
pub const MAX_PATTERN_UNITS: usize = 1 << 16;
/// How deep parentheses may be nested.
pub const MAX_NESTING: usize = 250;
/// The most capturing groups.
pub const MAX_GROUPS: u32 = 1000;

/// Why a pattern was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// JavaScript throws a `SyntaxError` for it.
    #[error("invalid regular expression: {0}")]
    Syntax(&'static str),
    /// It may be valid, but it is outside the subset or past a limit.
    #[error("a regular expression with {0} is outside the subset")]
    Unsupported(&'static str),
}

type Result<T> = std::result::Result<T, Error>;

impl Regex {
    /// Reads a pattern from its code units, as `new RegExp` does.
    pub fn parse(pattern: &[u16], flags: Flags) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_UNITS {
            return Err(Error::Unsupported("more than 65536 code units"));
        }
        let unicode = flags.has(Flags::UNICODE);
        let (group_total, has_names) = count_groups(pattern);
        let mut parser = Parser {
            text: pattern,
            at: 0,
            unicode,
            named_references: unicode || has_names,
            group_total,
            groups_opened: 0,
            open_disjunctions: Vec::new(),
            names: FxHashMap::default(),
            names_used: Vec::new(),
        };
        let root = parser.disjunction()?;
        if parser.at < pattern.len() {
            return Err(Error::Syntax("a `)` closes nothing"));
        }
        let is_defined = |name| parser.names.contains_key(name);
        if !parser.names_used.iter().all(is_defined) {
            return Err(Error::Syntax("a reference names no group"));
        }
        Ok(Self::new(root, flags))
    }

    /// As [`Self::parse`], from Rust strings.
    pub fn from_source(pattern: &str, flags: &str) -> Result<Self> {
        Self::parse(&Vec::from_iter(pattern.encode_utf16()), flags.parse()?)
    }
}

/// How many groups capture, and whether any has a name: both decide how escapes before them read.
fn count_groups(pattern: &[u16]) -> (u32, bool) {
    let byte = |at: usize| pattern.get(at).and_then(|&unit| u8::try_from(unit).ok());
    let (mut count, mut has_names, mut in_class, mut at) = (0, false, false, 0);
    while at < pattern.len() {
        match byte(at) {
            Some(b'\\') => at += 1,
            Some(b'[') => in_class = true,
            Some(b']') => in_class = false,
            Some(b'(') if !in_class => match [1, 2, 3].map(|ahead| byte(at + ahead)) {
                [Some(b'?'), Some(b'<'), Some(b'=' | b'!')] => {}
                [Some(b'?'), Some(b'<'), _] => (count, has_names) = (count + 1, true),
                [Some(b'?'), ..] => {}
                _ => count += 1,
            },
            _ => {}
        }
        at += 1;
    }
    (count, has_names)
}

struct Parser<'a> {
    text: &'a [u16],
    at: usize,
    unicode: bool,
    /// Whether `\k` starts a reference.
    named_references: bool,
    group_total: u32,
    groups_opened: u32,
    /// For each disjunction around the position: where it starts, and where its current alternative does.
    open_disjunctions: Vec<(usize, usize)>,
    /// Where each name was last given to a group.
    names: FxHashMap<String, usize>,
    names_used: Vec<String>,
}

/// Reading characters.
impl Parser<'_> {
    /// The next code unit, if it is ASCII.
    fn peek(&self) -> Option<char> {
        let unit = *self.text.get(self.at)?;
        (unit < 0x80).then_some(unit as u8 as char)
    }

    fn eat(&mut self, word: &str) -> bool {
        let ahead = self.text.get(self.at..self.at + word.len());
        let is_there =
            ahead.is_some_and(|ahead| word.bytes().map(u16::from).eq(ahead.iter().copied()));
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    /// The next code unit, or with `pairs` the next code point.
    fn character(&mut self, pairs: bool) -> Option<u32> {
        let first = u32::from(*self.text.get(self.at)?);
        let second = self.text.get(self.at + 1).filter(|_| pairs);
        let pair = second.and_then(|&second| surrogate_pair(first, second.into()));
        self.at += 1 + usize::from(pair.is_some());
        Some(pair.unwrap_or(first))
    }

    /// Reads something, or stays where it is.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        read(self).or_else(|| {
            self.at = start;
            None
        })
    }

    /// Between one and `most` digits. A number too large for the type is its largest.
    fn number(&mut self, radix: u32, most: usize) -> Option<u128> {
        let (start, mut value) = (self.at, 0u128);
        while self.at - start < most
            && let Some(digit) = self.peek().and_then(|next| next.to_digit(radix))
        {
            value = value
                .saturating_mul(radix.into())
                .saturating_add(digit.into());
            self.at += 1;
        }
        (self.at > start).then_some(value)
    }
}

/// The productions.
impl Parser<'_> {
    fn disjunction(&mut self) -> Result<Node> {
        if self.open_disjunctions.len() > MAX_NESTING {
            return Err(Error::Unsupported("groups nested more than 250 deep"));
        }
        let start = self.at;
        let mut alternatives = Vec::new();
        loop {
            self.open_disjunctions.push((start, self.at));
            let alternative = self.alternative()?;
            self.open_disjunctions.pop();
            if !self.eat("|") {
                if alternatives.is_empty() {
                    return Ok(alternative);
                }
                alternatives.push(alternative);
                return Ok(Node::Alternatives(alternatives));
            }
            alternatives.push(alternative);
        }
    }

    fn alternative(&mut self) -> Result<Node> {
        let mut terms = Vec::new();
        while self.at < self.text.len() && !matches!(self.peek(), Some('|' | ')')) {
            terms.push(self.term()?);
        }
        Ok(<[Node; 1]>::try_from(terms).map_or_else(Node::Sequence, |[only]| only))
    }

    fn term(&mut self) -> Result<Node> {
        let atom = self.atom()?;
        let Some(repeat) = self.quantifier()? else {
            return Ok(atom);
        };
        if !atom.is_quantifiable(self.unicode) {
            return Err(Error::Syntax("an assertion is quantified"));
        }
        Ok(Node::Repeat(repeat, Box::new(atom)))
    }

    fn quantifier(&mut self) -> Result<Option<Repeat>> {
        let counts = self.attempt(|parser| {
            let sign = parser.peek()?;
            parser.at += 1;
            match sign {
                '*' => Some((0, None)),
                '+' => Some((1, None)),
                '?' => Some((0, Some(1))),
                '{' => parser.counts(),
                _ => None,
            }
        });
        let Some((min, max)) = counts else {
            return Ok(None);
        };
        if max.is_some_and(|max| max < min) {
            return Err(Error::Syntax("a quantifier's counts are out of order"));
        }
        let clamp = |count: u128| count.min(Repeat::MOST.into()) as u32;
        Ok(Some(Repeat::new(
            clamp(min),
            max.map(clamp),
            !self.eat("?"),
        )))
    }

    /// What follows a `{`.
    fn counts(&mut self) -> Option<(u128, Option<u128>)> {
        let min = self.number(10, usize::MAX)?;
        let max = if self.eat(",") {
            self.number(10, usize::MAX)
        } else {
            Some(min)
        };
        self.eat("}").then_some((min, max))
    }

    /// An atom or an assertion. The text has not ended.
    fn atom(&mut self) -> Result<Node> {
        if self.quantifier()?.is_some() {
            return Err(Error::Syntax("a quantifier has nothing to repeat"));
        }
        let sign = self.peek();
        let character = self.character(self.unicode).expect("the caller looked");
        Ok(match sign {
            Some('^') => Node::Assertion(Assertion::Start),
            Some('$') => Node::Assertion(Assertion::End),
            Some('.') => Node::Dot,
            Some('(') => self.group()?,
            Some('[') => self.class()?,
            Some('\\') => self.atom_escape()?,
            Some('{' | '}' | ']') if self.unicode => {
                return Err(Error::Syntax("a bracket stands alone"));
            }
            _ => Node::Char(character),
        })
    }

    fn group(&mut self) -> Result<Node> {
        let kind = self.group_kind()?;
        let body = self.disjunction()?;
        if !self.eat(")") {
            return Err(Error::Syntax("a group is not closed"));
        }
        Ok(Node::Group(kind, Box::new(body)))
    }

    fn group_kind(&mut self) -> Result<GroupKind> {
        if !self.eat("?") {
            return self.capture(None);
        }
        let behind = self.eat("<");
        let negated = self.eat("!");
        if negated || self.eat("=") {
            return Ok(GroupKind::Look { behind, negated });
        }
        if behind {
            let name = self.group_name()?;
            self.define(&name)?;
            return self.capture(Some(name));
        }
        if self.eat(":") {
            return Ok(GroupKind::Plain);
        }
        let add = self.modifiers();
        let remove = if self.eat("-") {
            self.modifiers()
        } else {
            Flags::NONE
        };
        if !self.eat(":") || add.has(remove) || add | remove == Flags::NONE {
            return Err(Error::Syntax("no group starts like this"));
        }
        Ok(GroupKind::Modifiers { add, remove })
    }

    fn modifiers(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = self.peek().and_then(Flags::of_letter)
            && Flags::MODIFIERS.without(flags).has(flag)
        {
            flags = flags | flag;
            self.at += 1;
        }
        flags
    }

    fn capture(&mut self, name: Option<String>) -> Result<GroupKind> {
        self.groups_opened += 1;
        let index = self.groups_opened;
        if index > MAX_GROUPS {
            return Err(Error::Unsupported("more than 1000 capturing groups"));
        }
        Ok(GroupKind::Capture { index, name })
    }

    /// Two groups may share a name only in different alternatives of one disjunction.
    fn define(&mut self, name: &str) -> Result<()> {
        let Some(earlier) = self.names.insert(name.to_owned(), self.at) else {
            return Ok(());
        };
        let parts_them =
            |&(start, alternative): &(usize, usize)| start < earlier && earlier < alternative;
        if !self.open_disjunctions.iter().any(parts_them) {
            return Err(Error::Syntax(
                "two groups that can both match have one name",
            ));
        }
        Ok(())
    }

    fn class(&mut self) -> Result<Node> {
        let negated = self.eat("^");
        let mut items = Vec::new();
        while !self.eat("]") {
            let first = self.class_atom()?;
            let dash =
                |parser: &mut Self| (parser.eat("-") && parser.peek() != Some(']')).then_some(());
            if self.attempt(dash).is_none() {
                items.push(first);
                continue;
            }
            match (first, self.class_atom()?) {
                (ClassItem::Range(low, _), ClassItem::Range(high, _)) if low <= high => {
                    items.push(ClassItem::Range(low, high));
                }
                (ClassItem::Range(..), ClassItem::Range(..)) => {
                    return Err(Error::Syntax("a range is out of order"));
                }
                _ if self.unicode => return Err(Error::Syntax("a range ends in a class")),
                (_, last) => items.extend([first, ClassItem::Range('-'.into(), '-'.into()), last]),
            }
        }
        Ok(Node::Class(Class { negated, items }))
    }

    fn class_atom(&mut self) -> Result<ClassItem> {
        let character = if !self.eat("\\") {
            let character = self.character(self.unicode);
            character.ok_or(Error::Syntax("a class is not closed"))?
        } else if let Some(escape) = self.class_escape()? {
            return Ok(ClassItem::Escape(escape));
        } else {
            self.character_escape(true)?
        };
        Ok(ClassItem::Range(character, character))
    }
}

impl Node {
    /// Whether a quantifier may follow it as it is.
    pub fn is_quantifiable(&self, unicode: bool) -> bool {
        match self {
            Self::Group(GroupKind::Look { behind, .. }, _) => !unicode && !behind,
            Self::Assertion(_) | Self::Repeat(..) | Self::Sequence(_) | Self::Alternatives(_) => {
                false
            }
            _ => true,
        }
    }
}
