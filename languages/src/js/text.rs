//! Names and strings.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The name of a variable or a label.
pub type Name = Arc<str>;

/// A JavaScript string: UTF-16 code units, which need not pair up.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Text(Arc<[u16]>);

impl Text {
    /// Whether it spells this ASCII word.
    pub fn is(&self, word: &str) -> bool {
        self.len() == word.len() && self.iter().copied().eq(word.bytes().map(u16::from))
    }
}

impl Deref for Text {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        if text.is_ascii() {
            // The length is known beforehand, which saves an allocation.
            Text(text.bytes().map(u16::from).collect())
        } else {
            Text(text.encode_utf16().collect())
        }
    }
}

impl From<&[u16]> for Text {
    fn from(units: &[u16]) -> Self {
        Text(units.into())
    }
}

impl From<Vec<u16>> for Text {
    fn from(units: Vec<u16>) -> Self {
        Text(units.into())
    }
}

impl FromIterator<u16> for Text {
    fn from_iter<I: IntoIterator<Item = u16>>(units: I) -> Self {
        Text(units.into_iter().collect())
    }
}

/// A lone surrogate shows as U+FFFD.
impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&String::from_utf16_lossy(self))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), formatter)
    }
}

/// The shortest numeral that reads back as this number, in JavaScript's notation. Both zeros are `0`.
pub fn number_to_string(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}
