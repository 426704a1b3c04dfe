//! Opening an engine: finding out which of its tiers work, and what they accept.

use super::{BASE_LIMIT, Pool, Tester};
use crate::process::os;
use crate::{Engine, EngineSpec, Host, Language, Model, Setup, TierId};
use anyhow::{Context, Result, bail, ensure};
use std::sync::Arc;
use tierdiff_reports::Verdict;

/// What trying one tier showed.
#[derive(Clone, Debug)]
pub struct TierSurvey {
    /// The tier.
    pub tier: TierId,
    /// The features that it lacks, or why it does not work at all.
    pub lacks: Result<Vec<String>, String>,
}

impl<L: Language> Tester<L> {
    /// Opens the engine that a user named.
    pub fn open(spec: &EngineSpec, setup: &Setup) -> Result<Self> {
        let engine = L::engine(spec, setup)?;
        let engine = engine.with_context(|| format!("{} does not run {}", spec.name, L::NAME))?;
        let mut tester = Self::new(engine, &spec.tiers, &setup.host)?;
        tester.follow(setup);
        Ok(tester)
    }

    /// Takes on the parts of a set-up that are not the engine's: the oracle's model and the settings.
    pub fn follow(&mut self, setup: &Setup) {
        self.set_model(setup.model);
        if let Some(settings) = &setup.settings {
            self.fix_settings(settings);
        }
    }

    /// Tries the tiers with these names, which must all work. Given none, it tries every tier and
    /// leaves out those that do not work; one must.
    pub fn new(engine: Box<dyn Engine<L>>, tiers: &[String], host: &Host) -> Result<Self> {
        let tester = Self::try_tiers(engine, tiers, host)?;
        let mut failures = tester.survey.iter().filter(|tier| tier.lacks.is_err());
        if let Some(TierSurvey {
            tier,
            lacks: Err(why),
        }) = failures.next()
            && (!tiers.is_empty() || tester.tiers.is_empty())
        {
            let (engine, tier) = (tester.name(), &tester.tier(*tier).name);
            bail!("{engine}: tier {tier} does not work: {why}");
        }
        Ok(tester)
    }

    /// Like [`Self::new`], but a tier that does not work is only noted in [`Self::survey`].
    pub fn try_tiers(engine: Box<dyn Engine<L>>, tiers: &[String], host: &Host) -> Result<Self> {
        let mut record = engine.record().clone();
        // A campaign counts by this name, so it must not depend on an engine getting it right.
        record.language = L::NAME.into();
        let name = &record.name;
        let names: Vec<_> = record.tiers.iter().map(|tier| &*tier.name).collect();
        ensure!(!names.is_empty(), "{name} has no tiers");
        if let Some(unknown) = tiers.iter().find(|tier| !names.contains(&tier.as_str())) {
            let names = names.join(", ");
            bail!("{name} has no tier `{unknown}`; its tiers are {names}");
        }
        let wanted = |&tier: &usize| tiers.is_empty() || tiers.iter().any(|t| t == names[tier]);
        let wanted: Vec<_> = (0..names.len()).filter(wanted).map(TierId).collect();

        let mut tester = Tester {
            pool: Pool::new(engine, host.clone(), os::usable_memory() / 2).into(),
            record,
            tiers: Vec::new(),
            survey: Vec::new(),
            options: Arc::default(),
            base_limit: Arc::new(BASE_LIMIT.mul_f64(L::PATIENCE).into()),
            model: Model::Usual,
            settings: None,
        };
        for tier in wanted {
            let mut options = L::Options::default();
            let works = tester.smoke_test(tier);
            let lacks = works.and_then(|()| L::narrow(&mut options, &tester, tier));
            if lacks.is_ok() {
                // One tier's gap must not keep a feature from being tested in the others.
                tester.options = Arc::new(match tester.tiers.is_empty() {
                    true => options,
                    false => L::unite(&tester.options, &options),
                });
                tester.tiers.push(tier);
            }
            let lacks = lacks.map_err(|error| format!("{error:#}"));
            tester.survey.push(TierSurvey { tier, lacks });
        }
        Ok(tester)
    }

    /// What trying each tier showed.
    pub fn survey(&self) -> &[TierSurvey] {
        &self.survey
    }

    /// Makes testers fit to work side by side: each gets a name of its own and a share of memory.
    pub fn team_up(testers: &mut [Self]) {
        let count = testers.len();
        let records: Vec<_> = testers.iter().map(Self::record).collect();
        for (position, (tester, record)) in testers.iter_mut().zip(&records).enumerate() {
            tester.share_memory(count);
            let namesakes = || records.iter().filter(|other| other.name == record.name);
            if namesakes().filter(|n| n.version == record.version).count() > 1 {
                tester.record.name = format!("{}#{}", record.name, position + 1);
            } else if namesakes().count() > 1 {
                tester.record.name = format!("{}@{}", record.name, record.version);
            }
        }
    }

    pub(crate) fn share_memory(&self, parts: usize) {
        self.pool.share_memory(parts as u64);
    }

    fn smoke_test(&mut self, tier: TierId) -> Result<()> {
        let case = L::smoke_test()?;
        let trial = self.trial(self.pool.engine.add_probes(&case)?.unwrap_or(case))?;
        // A first run pays for whatever the engine sets up lazily.
        let run = self.run(&trial.program, tier, self.limit(&trial).max(BASE_LIMIT) * 4)?;
        let judgement = super::Judgement::new(&trial, tier, run);
        if judgement.verdict != Verdict::Agree {
            let groups = self.groups(&trial, &[judgement]);
            let details: Vec<_> = groups.into_iter().flat_map(|group| group.details).collect();
            bail!("{}", details.join("\n"));
        }
        let proof = &mut self.record.tiers[tier.0].proof;
        match (&proof, judgement.proven()) {
            (Some(proof), Some(false)) => bail!("code does not reach it, to judge by {proof}"),
            (_, None) => *proof = None,
            _ => {}
        }
        Ok(())
    }
}
