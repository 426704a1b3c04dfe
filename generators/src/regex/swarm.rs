//! What a few patterns in a row have in common: each such run uses few constructs, and often.

use super::Options;
use super::alphabet::{THEMES, Theme, has_special_cases, has_surrogates};
use super::pattern::{CONSTRUCTS, Construct, OUTLINES, QUANTIFIERS, Quantifier};
use crate::choices::{Choices, Weighted};
use tierdiff_languages::regex::{Feature, Flags};

pub struct Swarm {
    pub theme: Theme,
    pub outlines: Weighted<Construct>,
    pub constructs: Weighted<Construct>,
    pub quantifiers: Weighted<Quantifier>,
    /// How many atoms a pattern may have.
    pub size: usize,
    /// In percent, as are the other chances.
    pub quantifier_chance: usize,
    pub lazy_chance: usize,
    pub test_chance: usize,
    flag_chances: [(Flags, usize); 7],
}

impl Swarm {
    pub fn draw(choices: &mut Choices, options: &Options) -> Self {
        let has = |feature: Option<Feature>| {
            feature.is_none_or(|feature| options.features.contains(&feature))
        };
        let theme = Weighted::draw(choices, THEMES).pick(choices);
        let unicode = if has_surrogates(theme) {
            [90, 90, 50, 50]
        } else {
            [0, 0, 20, 70]
        };
        let flag_chances = [
            (Flags::IGNORE_CASE, None, [0, 0, 30, 90]),
            (Flags::UNICODE, None, unicode),
            (Flags::MULTILINE, None, [0, 0, 20, 70]),
            (Flags::DOT_ALL, Some(Feature::DotAll), [0, 0, 20, 50]),
            (Flags::GLOBAL, None, [0, 10, 20, 50]),
            (Flags::STICKY, None, [0, 0, 10, 40]),
            (Flags::INDICES, Some(Feature::Indices), [0, 0, 30, 70]),
        ];
        // One construct that a compiler declines sends the whole pattern to its interpreter, so the
        // newer ones are left out of most patterns.
        let constructs = CONSTRUCTS
            .iter()
            .filter(|row| has(row.2) && (row.2.is_none() || choices.percent(35)));
        let constructs = Vec::from_iter(constructs.map(|row| (row.0, row.1)));
        Self {
            theme,
            outlines: Weighted::draw(choices, OUTLINES.iter().copied()),
            constructs: Weighted::draw(choices, constructs),
            quantifiers: Weighted::draw(choices, QUANTIFIERS.iter().copied()),
            size: choices.pick(&[2, 3, 3, 4, 4, 5, 7, 11]),
            quantifier_chance: choices.pick(&[20, 35, 35, 50]),
            lazy_chance: choices.pick(&[0, 25, 25, 60]),
            test_chance: choices.pick(&[0, 10, 10, 40]),
            flag_chances: flag_chances.map(|(flag, feature, chances)| {
                (
                    flag,
                    if has(feature) {
                        choices.pick(&chances)
                    } else {
                        0
                    },
                )
            }),
        }
    }

    pub fn flags(&self, choices: &mut Choices) -> Flags {
        let drawn = self
            .flag_chances
            .iter()
            .filter(|(_, chance)| *chance > 0 && choices.percent(*chance));
        let flags = drawn.fold(Flags::NONE, |flags, (flag, _)| flags | *flag);
        // Folding a large class takes some engines as long as a whole case, so it has to matter.
        let folds_in_vain = flags.has(Flags::UNICODE) && !has_special_cases(self.theme);
        if folds_in_vain && choices.percent(85) {
            flags.without(Flags::IGNORE_CASE)
        } else {
            flags
        }
    }
}
