//! What a campaign has learnt of its findings, so that it need not minimise every hit, nor report
//! a bug again in another guise.

use crate::TierId;
use crate::minimize::{Shape, Signature, Symptom};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// The share of a campaign's CPU time that may go into checking hits that look like known bugs.
const AUDIT_SHARE: f64 = 0.08;

/// Each shape that is kept slows the look-up for every hit, and only saves a reduction.
const MOST_SHAPES: usize = 1024;

/// Where and how something fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Heading {
    pub language: &'static str,
    pub engine: String,
    /// The lowest tier that fails.
    pub tier: TierId,
    pub symptom: Symptom,
}

#[derive(Default)]
pub(super) struct Casebook {
    /// The shapes of small programs that have turned out to be a finding, with its id.
    shapes: HashMap<Heading, Vec<(Shape, String)>>,
    /// The signature of each minimal program so far, with the id of its finding.
    signatures: Vec<(Signature, String)>,
    /// The bugs of earlier campaigns, but for those that are gone.
    known: Vec<Signature>,
    audit_time: Duration,
}

impl Casebook {
    pub fn learn(&mut self, heading: &Heading, shape: Shape, id: &str) {
        if self.identify(heading, &shape).is_none() && self.under(heading).count() < MOST_SHAPES {
            let shapes = self.shapes.entry(heading.clone()).or_default();
            shapes.push((shape, id.into()));
        }
    }

    fn under(&self, heading: &Heading) -> impl Iterator<Item = &(Shape, String)> {
        self.shapes.get(heading).into_iter().flatten()
    }

    /// The finding that a failing program of just this shape has been.
    pub fn identify(&self, heading: &Heading, shape: &Shape) -> Option<String> {
        let known = self
            .under(heading)
            .find(|(known, _)| known.exact == shape.exact);
        known.map(|(_, id)| id.clone())
    }

    /// The finding that needs the most instructions, among those that need none but these.
    pub fn resembling(&self, heading: &Heading, instructions: &BTreeSet<&str>) -> Option<String> {
        let fitting = self.under(heading).filter(|(known, _)| {
            known.needs.is_subset(instructions) || (heading.symptom.is_fatal() && !known.is_bare())
        });
        let closest = fitting.max_by_key(|(known, _)| known.needs.len());
        closest.map(|(_, id)| id.clone())
    }

    /// The finding that a minimal program with this signature is another form of, if any.
    pub fn same_bug(&mut self, signature: &Signature) -> Option<String> {
        let (known, id) = self
            .signatures
            .iter()
            .find(|(known, _)| known.is_same_bug(signature))?;
        let (id, is_plainer) = (id.clone(), signature.is_plainer_than(known));
        // The forms that come later are likelier to contain this one.
        if is_plainer && !self.signatures.iter().any(|(known, _)| known == signature) {
            self.signatures.push((signature.clone(), id.clone()));
        }
        Some(id)
    }

    /// Enters a new finding, unless another job has just entered the same bug; then returns its id.
    pub fn claim(&mut self, signature: &Signature) -> Option<String> {
        let known = self.same_bug(signature);
        if known.is_none() {
            self.signatures.push((signature.clone(), signature.id()));
        }
        known
    }

    /// Enters a finding from before the campaign was resumed.
    pub fn recall(&mut self, signature: Signature, id: &str) {
        self.signatures.push((signature, id.into()));
    }

    pub fn add_known(&mut self, signature: Signature) {
        self.known.push(signature);
    }

    /// Whether an earlier campaign has reported this bug.
    pub fn is_known(&self, signature: &Signature) -> bool {
        self.known.iter().any(|known| known.is_same_bug(signature))
    }

    /// Whether there is time to make sure that a resemblance does not hide another bug.
    pub fn can_audit(&self, campaign_time: Duration) -> bool {
        self.audit_time < campaign_time.mul_f64(AUDIT_SHARE)
    }

    pub fn charge_audit(&mut self, time: Duration) {
        self.audit_time += time;
    }
}
