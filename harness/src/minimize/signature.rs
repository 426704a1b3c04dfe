//! What all hits of one bug have in common.

use super::{Clue, Reducer, Symptom};
use crate::{Culprit, Judgement, Language, Tester, TierId, Trial};
use std::collections::BTreeSet;
use std::fmt;
use std::hash::Hasher;

/// Changes whenever the same reproducer would get another signature.
pub const SIGNATURE_VERSION: u32 = 1;

/// With more operators than this, which ones they are says little about the bug.
const MAX_TELLING_OPERATORS: usize = 5;

/// A program without its constants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// What it computes with, by names that leave out widths and the like.
    pub operators: BTreeSet<String>,
    /// What else it has: assignments, branches, calls. Without any, it is a bare expression.
    pub context: BTreeSet<&'static str>,
    /// Whether all its operands are literals, which points to a constant folder.
    pub is_constant: bool,
    /// Its instructions in order.
    pub exact: String,
    /// The instructions that any code with the same bug is likely to have, named as in a
    /// [`Lead`](super::Lead).
    pub needs: BTreeSet<&'static str>,
}

impl Shape {
    /// Whether it is one expression and nothing else.
    pub fn is_bare(&self) -> bool {
        self.context.is_empty()
    }
}

/// As much of a [`Shape`] as tells bugs apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outline {
    operators: BTreeSet<String>,
    context: BTreeSet<String>,
    is_constant: bool,
}

const MANY_OPERATORS: &str = "many operators";
const NO_OPERATOR: &str = "no operator";
const ONLY_CONTEXT: &str = "no operator but ";
const IN_CONTEXT: &str = " in context";
const ON_LITERALS: &str = " on literals";

impl Outline {
    fn of(shape: Shape) -> Outline {
        Outline {
            operators: shape.operators,
            context: shape.context.into_iter().map(String::from).collect(),
            is_constant: shape.is_constant,
        }
    }

    /// What the text leaves out, such as which context there is, gets names that match no others.
    fn parse(text: &str) -> Outline {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let (operators, context) = if text == MANY_OPERATORS {
            (
                (0..=MAX_TELLING_OPERATORS)
                    .map(|it| it.to_string())
                    .collect(),
                IN_CONTEXT,
            )
        } else if text == NO_OPERATOR {
            (words(""), "")
        } else if let Some(context) = text.strip_prefix(ONLY_CONTEXT) {
            (words(""), context)
        } else if let Some(operators) = text.strip_suffix(IN_CONTEXT) {
            (words(operators), IN_CONTEXT)
        } else {
            (words(text.trim_end_matches(ON_LITERALS)), "")
        };
        Outline {
            operators,
            context: words(context),
            is_constant: text.ends_with(ON_LITERALS),
        }
    }

    fn is_bare(&self) -> bool {
        self.context.is_empty()
    }

    /// Whether `other` has all that matters of this one.
    fn is_part_of(&self, other: &Outline) -> bool {
        match self.operators.len() {
            0 => !self.is_bare() && self.context.is_subset(&other.context),
            1..=MAX_TELLING_OPERATORS => self.operators.is_subset(&other.operators),
            _ => other.operators.len() > MAX_TELLING_OPERATORS,
        }
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |words: &BTreeSet<String>| Vec::from_iter(words.iter().cloned()).join(" ");
        let operators = list(&self.operators);
        match self.operators.len() {
            0 if self.is_bare() => f.write_str(NO_OPERATOR),
            0 => write!(f, "{ONLY_CONTEXT}{}", list(&self.context)),
            count if count > MAX_TELLING_OPERATORS => f.write_str(MANY_OPERATORS),
            _ if !self.is_bare() => write!(f, "{operators}{IN_CONTEXT}"),
            _ if self.is_constant => write!(f, "{operators}{ON_LITERALS}"),
            _ => f.write_str(&operators),
        }
    }
}

/// The name of a bug. It depends on a reproducer and on what the engine does with it, and on
/// nothing else, so it can be worked out again at any time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The language.
    pub language: &'static str,
    /// The engine.
    pub engine: String,
    /// The tiers that fail, from the lowest.
    pub tiers: Vec<String>,
    /// How the lowest of them fails.
    pub symptom: Symptom,
    /// That of the minimal program, if there is one.
    outline: Option<Outline>,
    /// The optimiser's rewrite with which it starts to fail, as `pass/rewrite`.
    pub rewrite: Option<String>,
    /// Whether it failed to repeat.
    pub is_flaky: bool,
    /// [`Language::TIERS_SHARE_BUGS`].
    tiers_share_bugs: bool,
}

const FLAKY: &str = "flaky";

impl Signature {
    /// The signature of a case that is not minimised.
    pub(crate) fn coarse<L: Language>(
        engine: &str,
        tiers: Vec<String>,
        symptom: Symptom,
    ) -> Signature {
        Signature {
            language: L::NAME,
            engine: engine.into(),
            tiers,
            symptom,
            outline: None,
            rewrite: None,
            is_flaky: false,
            tiers_share_bugs: L::TIERS_SHARE_BUGS,
        }
    }

    /// Reads a signature back; `None` unless it is one, of this language.
    pub fn parse<L: Language>(text: &str) -> Option<Signature> {
        let mut rest = text;
        let mut next = || {
            let (field, others) = rest.split_once('/').unwrap_or((rest, ""));
            rest = others;
            field
        };
        let (language, engine, tiers) = (next(), next(), next());
        let symptom = match Symptom::named(next())? {
            Symptom::Crash(_) => Symptom::Crash(next().into()),
            other => other,
        };
        let mut signature = Self::coarse::<L>(
            engine,
            tiers.split('+').map(String::from).collect(),
            symptom,
        );
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        match rest.split_once('/') {
            Some((pass, rewrite)) if is_name(pass) && is_name(rewrite) => {
                signature.rewrite = Some(rest.into())
            }
            _ if rest == FLAKY => signature.is_flaky = true,
            _ => signature.outline = (!rest.is_empty()).then(|| Outline::parse(rest)),
        }
        (language == L::NAME).then_some(signature)
    }

    /// The signature of a minimal case for the failure of `tier`, given what every tier did with
    /// it; `None` if that tier did not fail.
    pub fn of<L: Language>(
        tester: &Tester<L>,
        trial: &Trial<L>,
        judgements: &[Judgement<L>],
        tier: TierId,
    ) -> Option<Signature> {
        let symptom_of =
            |judgement| Some(Clue::all_in(trial, judgement).into_iter().next()?.symptom);
        let symptom = symptom_of(judgements.iter().find(|judgement| judgement.tier == tier)?)?;
        let alike = judgements
            .iter()
            .filter(|judgement| symptom_of(judgement).as_ref() == Some(&symptom));
        let tiers = alike
            .map(|judgement| tester.tier(judgement.tier).name.clone())
            .collect();
        Some(Signature {
            outline: Some(Outline::of(L::Reducer::shape(&trial.case))),
            ..Self::coarse::<L>(tester.name(), tiers, symptom)
        })
    }

    /// Names the bug after the rewrite that it needs, if there is one, and not after its shape.
    pub fn blame(&mut self, culprit: Option<&Culprit>) {
        self.rewrite = culprit.map(|culprit| culprit.rewrite.name.clone());
    }

    /// A short name that is safe for a folder.
    pub fn id(&self) -> String {
        let mut hash = fnv::FnvHasher::default();
        hash.write(self.to_string().as_bytes());
        format!("{}-{:012x}", self.language, hash.finish() >> 16)
    }

    /// Whether two minimal programs most likely show one bug.
    ///
    /// A bare expression is as small as a program gets, so two are the same only if their operators
    /// are, or if one has all of the other's several. A bug that needs more, such as a value that
    /// stays live, is met with all sorts of code around it that no reduction removes; there it is
    /// enough that one contains the other, or that the engine died with the same last words. A
    /// rewrite that is to blame outweighs all that.
    pub fn is_same_bug(&self, other: &Signature) -> bool {
        let shares_a_tier = match self.tiers_share_bugs {
            true => self.tiers.iter().any(|tier| other.tiers.contains(tier)),
            false => self.tiers.first() == other.tiers.first(),
        };
        let same_symptom = self.symptom == other.symptom;
        let alike = match (&self.outline, &other.outline) {
            _ if self.rewrite.is_some() || other.rewrite.is_some() => self.rewrite == other.rewrite,
            // Each test of a hang takes the whole time limit, so few get as far as a minimal program.
            _ if self.symptom == Symptom::Timeout => same_symptom,
            (None, _) | (_, None) => self == other,
            (Some(this), Some(that)) if this.is_bare() && that.is_bare() => {
                // Literals are enough for a tier that folds nothing, and keep the bug from one that does.
                let same_operands =
                    this.is_constant == that.is_constant || self.tiers != other.tiers;
                let is_pattern_in =
                    |part: &Outline, whole| part.operators.len() > 1 && part.is_part_of(whole);
                let same_operators = this.operators == that.operators
                    || is_pattern_in(this, that)
                    || is_pattern_in(that, this);
                same_symptom && same_operands && same_operators
            }
            _ if self.symptom.is_fatal() || other.symptom.is_fatal() => same_symptom,
            (Some(this), Some(that)) => this.is_part_of(that) || that.is_part_of(this),
        };
        (self.language, &self.engine) == (other.language, &other.engine) && shares_a_tier && alike
    }

    /// Whether its program has less in it than that of `other`.
    pub fn is_plainer_than(&self, other: &Signature) -> bool {
        let size = |outline: &Outline| (outline.operators.len(), outline.context.len());
        self.outline.as_ref().map(size) < other.outline.as_ref().map(size)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Signature {
            language,
            engine,
            symptom,
            ..
        } = self;
        write!(f, "{language}/{engine}/{}/{symptom}", self.tiers.join("+"))?;
        if let Symptom::Crash(last_words) = symptom {
            write!(f, "/{last_words}")?;
        }
        match (&self.rewrite, &self.outline) {
            (Some(rewrite), _) => write!(f, "/{rewrite}"),
            (None, Some(outline)) => write!(f, "/{outline}"),
            (None, None) if self.is_flaky => write!(f, "/{FLAKY}"),
            (None, None) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wasm::Wasm;

    fn parse(rest: &str) -> Signature {
        Signature::parse::<Wasm>(&format!("wasm/vm/{rest}")).unwrap()
    }

    #[test]
    fn every_form_reads_back() {
        for rest in [
            "a+b/wrong",
            "a/timeout/flaky",
            "a/crash/signal SIGSEGV",
            "a/crash//add",
            "a/false-trap/% / on literals",
            "a/wrong//",
            "a/missing-trap/div_s load in context",
            "a/wrong-outcome/many operators",
            "a/wrong/no operator",
            "a/wrong/no operator but branch local.set",
            "a/crash/panic/fold/shift-by-0",
        ] {
            assert_eq!(parse(rest).to_string(), format!("wasm/vm/{rest}"));
        }
        for text in ["", "wasm/vm/a", "wasm/vm/a/odd", "js/vm/a/wrong"] {
            assert_eq!(Signature::parse::<Wasm>(text), None, "{text}");
        }
    }

    #[test]
    fn bugs_are_told_apart_by_their_text() {
        for (left, right, is_same) in [
            ("a+b/wrong/or shl", "b/wrong/or shl shr_u", true),
            ("a/wrong/or shl", "b/wrong/or shl", false),
            ("a/wrong/shl", "a/wrong/or shl", false),
            ("a/wrong/shl", "a/wrong/shl on literals", false),
            ("a/wrong/shl", "a/false-trap/or shl in context", true),
            ("a/wrong/fold/x", "a+b/crash/words/fold/x", true),
            ("a/wrong/fold/x", "a/wrong/fold/y", false),
            ("a/wrong/flaky", "a/wrong", false),
        ] {
            assert_eq!(
                parse(left).is_same_bug(&parse(right)),
                is_same,
                "{left}, {right}"
            );
        }
    }
}
