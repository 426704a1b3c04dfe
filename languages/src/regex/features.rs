//! What older engines lack.

use super::{Flags, GroupKind, Node, Regex};
use serde::Serialize;

/// An addition to the language since ES2015.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// Flag `s`.
    DotAll,
    /// `(?<=...)` and `(?<!...)`
    Lookbehind,
    /// `(?<name>...)`
    NamedGroups,
    /// Flag `d`.
    Indices,
    /// One name for groups in different alternatives.
    DuplicateNames,
    /// `(?i:...)`
    Modifiers,
}

impl Feature {
    /// All of them, oldest first.
    pub const ALL: [Self; 6] = [
        Self::DotAll,
        Self::Lookbehind,
        Self::NamedGroups,
        Self::Indices,
        Self::DuplicateNames,
        Self::Modifiers,
    ];

    /// What people call it, and a pattern and flags that need it.
    pub const fn name_and_sample(self) -> [&'static str; 3] {
        match self {
            Self::DotAll => ["flag s", ".", "s"],
            Self::Lookbehind => ["lookbehind", "(?<!b)a", ""],
            Self::NamedGroups => ["named groups", "(?<n>a)", ""],
            Self::Indices => ["flag d", "(a)", "d"],
            Self::DuplicateNames => ["duplicate group names", "(?<n>a)|(?<n>b)", ""],
            Self::Modifiers => ["modifiers", "(?i:A)", ""],
        }
    }

    /// Whether a pattern needs it.
    pub fn is_in(self, regex: &Regex) -> bool {
        let has_group = |test: fn(&GroupKind) -> bool| {
            let mut found = false;
            regex
                .root()
                .walk(&mut |node| found |= matches!(node, Node::Group(kind, _) if test(kind)));
            found
        };
        match self {
            Self::DotAll => regex.flags().has(Flags::DOT_ALL),
            Self::Lookbehind => {
                has_group(|kind| matches!(kind, GroupKind::Look { behind: true, .. }))
            }
            Self::NamedGroups => !regex.names().is_empty(),
            Self::Indices => regex.flags().has(Flags::INDICES),
            Self::DuplicateNames => regex.names().iter().any(|name| name.1.len() > 1),
            Self::Modifiers => has_group(|kind| matches!(kind, GroupKind::Modifiers { .. })),
        }
    }
}
