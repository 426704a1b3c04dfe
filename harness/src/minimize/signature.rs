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

    /// Whether `other` has all that matters of this shape.
    fn is_part_of(&self, other: &Shape) -> bool {
        match self.operators.len() {
            0 => !self.is_bare() && self.context.is_subset(&other.context),
            1..=MAX_TELLING_OPERATORS => self.operators.is_subset(&other.operators),
            _ => other.operators.len() > MAX_TELLING_OPERATORS,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operators = Vec::from_iter(self.operators.iter().map(String::as_str)).join(" ");
        match self.operators.len() {
            0 if self.is_bare() => f.write_str("no operator"),
            0 => f.write_str(&Vec::from_iter(self.context.iter().copied()).join(" ")),
            count if count > MAX_TELLING_OPERATORS => f.write_str("many operators"),
            _ if !self.is_bare() => write!(f, "{operators} in context"),
            _ if self.is_constant => write!(f, "{operators} on literals"),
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
    /// The shape of the minimal program, if there is one.
    pub shape: Option<Shape>,
    /// The optimiser's rewrite with which it starts to fail, as `pass/rewrite`.
    pub rewrite: Option<String>,
    /// What else sets the bug apart.
    pub marks: Vec<String>,
}

impl Signature {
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
        Some(Signature {
            language: L::NAME,
            engine: tester.name().into(),
            tiers: alike
                .map(|judgement| tester.tier(judgement.tier).name.clone())
                .collect(),
            symptom,
            shape: Some(L::Reducer::shape(&trial.case)),
            rewrite: None,
            marks: Vec::new(),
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
    /// are, or if one has all of the other's several. A bug that needs more, such as a value that stays live, is met with all sorts of code
    /// around it that no reduction removes; there it is enough that one contains the other,
    /// or that the engine died with the same last words. A rewrite that is to blame outweighs all that.
    pub fn is_same_bug(&self, other: &Signature) -> bool {
        let shares_a_tier = self.tiers.iter().any(|tier| other.tiers.contains(tier));
        let (Some(this), Some(that)) = (&self.shape, &other.shape) else {
            return self == other;
        };
        let same_symptom = self.symptom == other.symptom;
        let alike = if self.rewrite.is_some() || other.rewrite.is_some() {
            self.rewrite == other.rewrite
        } else if this.is_bare() && that.is_bare() {
            // Literals are enough for a tier that folds nothing, and keep the bug from one that does.
            let same_operands = this.is_constant == that.is_constant || self.tiers != other.tiers;
            let is_pattern_in =
                |part: &Shape, whole| part.operators.len() > 1 && part.is_part_of(whole);
            let same_operators = this.operators == that.operators
                || is_pattern_in(this, that)
                || is_pattern_in(that, this);
            same_symptom && same_operands && same_operators
        } else if self.symptom.is_fatal() || other.symptom.is_fatal() {
            same_symptom
        } else {
            this.is_part_of(that) || that.is_part_of(this)
        };
        (self.language, &self.engine, &self.marks) == (other.language, &other.engine, &other.marks)
            && shares_a_tier
            && alike
    }

    /// Whether its program has less in it than that of `other`.
    pub fn is_plainer_than(&self, other: &Signature) -> bool {
        let size = |signature: &Signature| {
            signature
                .shape
                .as_ref()
                .map(|shape| (shape.operators.len(), shape.context.len()))
        };
        size(self) < size(other)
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
        match (&self.rewrite, &self.shape) {
            (Some(rewrite), _) => write!(f, "/{rewrite}")?,
            (None, Some(shape)) => write!(f, "/{shape}")?,
            (None, None) => {}
        }
        self.marks.iter().try_for_each(|mark| write!(f, "/{mark}"))
    }
}
