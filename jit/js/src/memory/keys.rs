//! Property keys: array indices, and names that are numbered as they are met.

use rustc_hash::FxHashMap;
use tierdiff_languages::js::Text;

/// An index below 2^32 - 1, or 2^32 plus the number of an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

impl Key {
    const FIRST_ATOM: u64 = 1 << 32;

    pub const fn of_atom(atom: u32) -> Self {
        Self(Self::FIRST_ATOM | atom as u64)
    }

    pub fn of_index(index: usize) -> Option<Self> {
        (index < u32::MAX as usize).then_some(Self(index as u64))
    }

    pub fn index(self) -> Option<usize> {
        (self.0 < Self::FIRST_ATOM).then_some(self.0 as usize)
    }

    pub fn atom(self) -> Option<u32> {
        self.index().is_none().then_some(self.0 as u32)
    }
}

macro_rules! known {
    ($($constant:ident $text:literal)*) => {
        /// The names that the runtime itself asks for.
        pub mod key {
            use super::Key;

            #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($constant,)* }
            $(pub const $constant: Key = Key::of_atom(1 + Position::$constant as u32);)*
        }

        const KNOWN: &[&str] = &[$($text),*];
    };
}

known! {
    LENGTH "length" PROTOTYPE "prototype" CONSTRUCTOR "constructor" NAME "name" MESSAGE "message"
    VALUE_OF "valueOf" TO_STRING "toString" JOIN "join" LAST_INDEX "lastIndex"
    INDEX "index" INPUT "input" GROUPS "groups" INDICES "indices" EXEC "exec" SOURCE "source"
    FLAGS "flags"
}

/// Atoms count from 1. Those of the realm outlast a run.
#[derive(Default)]
pub struct Atoms {
    texts: Vec<Text>,
    numbers: FxHashMap<Box<[u16]>, u32>,
    lasting: usize,
}

impl Atoms {
    pub fn new() -> Self {
        let mut atoms = Self::default();
        KNOWN.iter().for_each(|name| _ = atoms.named(name));
        atoms
    }

    pub fn seal_realm(&mut self) {
        self.lasting = self.texts.len();
    }

    pub fn reset(&mut self) {
        for text in self.texts.drain(self.lasting..) {
            self.numbers.remove(&*text);
        }
    }

    pub fn named(&mut self, name: &str) -> Key {
        self.key(&Text::from(name))
    }

    pub fn key(&mut self, units: &[u16]) -> Key {
        if let Some(index) = canonical_index(units) {
            return index;
        }
        Key::of_atom(match self.numbers.get(units) {
            Some(&atom) => atom,
            None => {
                self.texts.push(units.into());
                self.numbers.insert(units.into(), self.texts.len() as u32);
                self.texts.len() as u32
            }
        })
    }

    pub fn text(&self, key: Key) -> Text {
        match key.atom() {
            Some(atom) => self.texts[atom as usize - 1].clone(),
            None => key.0.to_string().as_str().into(),
        }
    }
}

fn canonical_index(units: &[u16]) -> Option<Key> {
    if !matches!(units, [0x30] | [0x31..=0x39, ..]) || units.len() > 10 {
        return None;
    }
    let digit = |&unit: &u16| char::from_u32(unit.into())?.to_digit(10);
    let mut digits = units.iter().map(digit);
    Key::of_index(digits.try_fold(0, |sum, digit| Some(10 * sum + digit? as usize))?)
}
