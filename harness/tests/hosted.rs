//! A runtime in this very program whose tiers misbehave, each in its own way.

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use nix::sys::signal::{Signal, raise};
use nix::time::ClockId;
use std::path::PathBuf;
use std::time::Duration;
use tempfile::TempDir;
use tierdiff::hosted::{self, Hosted, Runtime};
use tierdiff::languages::observation::Outcome;
use tierdiff::languages::wasm::{Case, Script, Step};
use tierdiff::reports::{EngineRecord, Folder, Status, TierRecord};
use tierdiff::wasm::Wasm;
use tierdiff::{Campaign, Ending, Host, Lineup, Summary, Tester, TierId, Verdict};
use tierdiff_oracles::wasm::Machine;

const TIERS: [&str; 14] = [
    "good", "segfault", "panic", "spin", "sleep", "killed", "starved", "wrong", "once", "second",
    "slow", "heavy", "dawdle", "last",
];

const HEAVY: Duration = Duration::from_millis(600);

struct Unruly {
    /// A file that the first worker to be wrong "once" creates.
    marker: PathBuf,
    cases: usize,
}

fn calls(script: &Script) -> usize {
    script
        .steps
        .iter()
        .filter(|s| matches!(s, Step::Call(_)))
        .count()
}

/// The cases with which a tester tries its tiers have fewer calls than this.
fn is_real(script: &Script) -> bool {
    calls(script) > 1
}

fn work_for(time: Duration) -> Result<()> {
    let cpu_time = || ClockId::CLOCK_PROCESS_CPUTIME_ID.now().map(Duration::from);
    let until = cpu_time()? + time;
    while cpu_time()? < until {}
    Ok(())
}

impl Runtime for Unruly {
    const NAME: &str = "unruly";
    type Language = Wasm;
    type Config = PathBuf;

    fn start(marker: PathBuf) -> Result<Unruly> {
        Ok(Unruly { marker, cases: 0 })
    }

    fn run(&mut self, script: &Script, TierId(tier): TierId) -> Result<Ending> {
        let mut observation = script.run(&mut Machine::new(u64::MAX))?;
        let mut wrong = false;
        self.cases += usize::from(is_real(script));
        println!("whatever a runtime prints must not be taken for its answer");
        match TIERS[tier] {
            _ if !is_real(script) => {}
            "segfault" => loop {
                raise(Signal::SIGSEGV)?;
            },
            "panic" => panic!("no register is left"),
            "spin" => loop {
                std::hint::spin_loop();
            },
            "sleep" => std::thread::sleep(Duration::MAX),
            "killed" => raise(Signal::SIGKILL)?,
            "starved" => drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 60))),
            "heavy" => work_for(HEAVY)?,
            "dawdle" => {
                work_for(if calls(script) > 2 {
                    100 * HEAVY
                } else {
                    HEAVY / 4
                })?;
                wrong = true;
            }
            "wrong" => wrong = true,
            "once" => wrong = std::fs::File::create_new(&self.marker).is_ok(),
            "second" => wrong = self.cases == 2,
            "slow" if std::fs::File::create_new(&self.marker).is_ok() => {
                std::thread::sleep(Duration::MAX);
            }
            _ => {}
        }
        if wrong {
            observation.events[0] = Outcome::Trap(None).into();
        }
        let proven = None;
        Ok(Ending::Finished {
            observation,
            proven,
        })
    }
}

fn tester(host: &Host, family: &str, tiers: &[&str], scratch: &TempDir) -> Result<Tester<Wasm>> {
    let tier = |name: &str| TierRecord {
        name: name.into(),
        ..TierRecord::default()
    };
    let record = EngineRecord {
        name: "unruly".into(),
        family: family.into(),
        tiers: TIERS.map(tier).into(),
        ..EngineRecord::default()
    };
    let config = scratch.path().join("marker");
    let tiers: Vec<_> = tiers.iter().map(|&tier| tier.into()).collect();
    Tester::new(Box::new(Hosted::<Unruly> { record, config }), &tiers, host)
}

fn campaign(host: &Host, testers: Vec<Tester<Wasm>>, scratch: &TempDir) -> Result<Summary> {
    let mut campaign = Campaign::new(1);
    campaign.cases = Some(4);
    campaign.jobs = 1;
    campaign.out = Some(scratch.path().join("out"));
    let summary = campaign.run(host, &[&Lineup::new(testers)], &mut |_| {})?;
    assert_eq!(
        Folder::read(&summary.folder)?.1.findings.len(),
        summary.totals.findings.len()
    );
    Ok(summary)
}

fn small_case() -> Case {
    Case::from_text(r#"(module (func (export "a")) (func (export "b")))"#).unwrap()
}

fn each_failure_falls_on_its_own_tier(host: &Host, scratch: &TempDir) -> Result<()> {
    let tiers = [&TIERS[..8], &["last"]].concat();
    let mut tester = tester(host, "", &tiers, scratch)?;
    tester.set_base_limit(Duration::from_millis(200));
    let judgements = tester.test(&tester.trial(small_case())?, tester.tiers())?;
    let verdicts: Vec<_> = judgements.iter().map(|j| j.verdict).collect();
    use Verdict::*;
    let expected = [
        Agree,
        Crash,
        Crash,
        Timeout,
        Timeout,
        Inconclusive,
        Inconclusive,
        Wrong,
        Agree,
    ];
    assert_eq!(verdicts, expected);
    assert!(judgements[1].ending.to_string().contains("SIGSEGV"));
    assert!(
        judgements[2]
            .ending
            .to_string()
            .contains("no register is left")
    );
    assert!(
        judgements[3].cpu > Duration::ZERO,
        "a killed worker's time counts"
    );
    Ok(())
}

fn a_campaign_goes_on_past_crashes(host: &Host, scratch: &TempDir) -> Result<()> {
    let tester = tester(host, "", &["segfault", "panic", "wrong", "last"], scratch)?;
    let totals = campaign(host, vec![tester], scratch)?.totals;
    let findings = totals
        .findings
        .iter()
        .map(|f| (f.tiers.concat(), f.verdict, totals.hits(f)));
    let expected = [
        ("segfault".into(), Verdict::Crash, 4),
        ("panic".into(), Verdict::Crash, 4),
        ("wrong".into(), Verdict::Wrong, 4),
    ];
    assert_eq!(findings.collect::<Vec<_>>(), expected);
    assert_eq!(totals.finished.tiers[3].verdicts.of(Verdict::Agree), 4);
    assert_eq!(totals.finished.tiers[3].proven, None);
    Ok(())
}

fn only_a_timeout_that_repeats_counts(host: &Host, scratch: &TempDir) -> Result<()> {
    let mut tester = tester(host, "", &["spin", "slow"], scratch)?;
    tester.set_base_limit(Duration::from_millis(50));
    let trial = tester.trial(small_case())?;
    let mut confirmed = Vec::new();
    for mut judgement in tester.test(&trial, tester.tiers())? {
        assert_eq!(judgement.verdict, Verdict::Timeout);
        confirmed.push((
            tester.confirm(&trial, &mut judgement)?.is_some(),
            judgement.verdict,
        ));
    }
    assert_eq!(
        confirmed,
        [(true, Verdict::Timeout), (false, Verdict::Agree)]
    );
    Ok(())
}

fn a_hang_that_shrinks_is_filed_as_what_it_becomes(host: &Host, scratch: &TempDir) -> Result<()> {
    let mut tester = tester(host, "", &["dawdle"], scratch)?;
    tester.set_base_limit(Duration::from_millis(30));
    let mut campaign = Campaign::new(1);
    (campaign.cases, campaign.out) = (Some(1), Some(scratch.path().join("out")));
    let findings = campaign
        .run(host, &[&Lineup::new(vec![tester])], &mut |_| {})?
        .totals
        .findings;
    let [finding] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert!(
        finding.account.starts_with(&finding.verdict.to_string()),
        "{finding:?}"
    );
    Ok(())
}

fn a_slow_engine_earns_more_time(host: &Host, scratch: &TempDir) -> Result<()> {
    let mut tester = tester(host, "", &["heavy"], scratch)?;
    tester.set_base_limit(HEAVY / 4);
    let trial = tester.trial(small_case())?;
    let mut judgement = tester.test(&trial, tester.tiers())?.remove(0);
    assert!(tester.confirm(&trial, &mut judgement)?.is_none());
    assert!(judgement.verdict == Verdict::Agree && tester.limit(&trial) > HEAVY);
    Ok(())
}

fn what_does_not_repeat_is_flaky(host: &Host, scratch: &TempDir) -> Result<()> {
    let summary = campaign(host, vec![tester(host, "", &["once"], scratch)?], scratch)?;
    let statuses: Vec<_> = summary.totals.findings.iter().map(|f| f.status).collect();
    assert_eq!(statuses, [Status::Flaky]);
    Ok(())
}

fn a_failure_that_needs_earlier_cases_keeps_them(host: &Host, scratch: &TempDir) -> Result<()> {
    let summary = campaign(host, vec![tester(host, "", &["second"], scratch)?], scratch)?;
    let finding = &summary.totals.findings[0];
    assert_eq!((finding.status, finding.first_case), (Status::New, Some(1)));
    assert!(
        summary
            .folder
            .join(&finding.reproducer)
            .with_file_name("before-0.wasm")
            .exists()
    );
    Ok(())
}

fn two_families_make_the_oracle_suspect(host: &Host, _: &TempDir) -> Result<()> {
    for (families, suspected) in [(["a", "a"], false), (["a", "b"], true)] {
        let scratch = TempDir::new()?;
        let testers = families
            .iter()
            .map(|family| tester(host, family, &["wrong"], &scratch));
        let findings = campaign(host, testers.collect::<Result<_>>()?, &scratch)?
            .totals
            .findings;
        let marks: Vec<_> = findings
            .iter()
            .map(|f| (&*f.engine, f.oracle_suspected))
            .collect();
        assert_eq!(marks, [("unruly#1", suspected), ("unruly#2", suspected)]);
    }
    Ok(())
}

macro_rules! trials {
    ($host:ident: $($test:ident),*) => {
        vec![$({
            let host = $host.clone();
            Trial::test(stringify!($test), move || Ok($test(&host, &TempDir::new()?)?))
        }),*]
    };
}

fn main() {
    hosted::serve::<Unruly>();
    let host = tierdiff::host();
    let trials = trials!(host:
        each_failure_falls_on_its_own_tier,
        a_campaign_goes_on_past_crashes,
        only_a_timeout_that_repeats_counts,
        a_hang_that_shrinks_is_filed_as_what_it_becomes,
        a_slow_engine_earns_more_time,
        what_does_not_repeat_is_flaky,
        a_failure_that_needs_earlier_cases_keeps_them,
        two_families_make_the_oracle_suspect
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
