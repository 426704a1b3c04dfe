//! A campaign on a runtime that is linked into the program: `cargo run --example own_engine`.
//!
//! The oracle's evaluator stands in for your virtual machine.

use tierdiff::hosted::{self, Hosted, Runtime};
use tierdiff::languages::wasm::Script;
use tierdiff::reports::{EngineRecord, TierRecord};
use tierdiff::wasm::Wasm;
use tierdiff::{Campaign, Ending, Lineup, Tester, TierId};
use tierdiff_oracles::wasm::Machine;

struct MyVm;

impl Runtime for MyVm {
    const NAME: &str = "my-vm";
    type Language = Wasm;
    type Config = ();

    fn start((): ()) -> anyhow::Result<MyVm> {
        Ok(MyVm)
    }

    fn run(&mut self, script: &Script, _: TierId) -> anyhow::Result<Ending> {
        Ok(match script.run(&mut Machine::new(u64::MAX)) {
            Ok(observation) => Ending::Finished {
                observation,
                proven: None,
            },
            Err(why) => Ending::Unsupported(why.to_string()),
        })
    }
}

fn main() -> anyhow::Result<()> {
    hosted::serve::<MyVm>();
    let host = tierdiff::host();

    let record = EngineRecord {
        name: "my-vm".into(),
        family: "my-vm".into(),
        language: "wasm".into(),
        version: "1.0".into(),
        tiers: vec![TierRecord {
            name: "interp".into(),
            ..TierRecord::default()
        }],
        ..EngineRecord::default()
    };
    let engine = Hosted::<MyVm> { record, config: () };
    let lineup = Lineup::new(vec![Tester::new(Box::new(engine), &[], &host)?]);

    let mut campaign = Campaign::new(1);
    campaign.cases = Some(200);
    let summary = campaign.run(&host, &[&lineup], &mut |_| {})?;
    let (findings, folder) = (summary.totals.findings.len(), summary.folder.display());
    println!("{findings} findings; see {folder}");
    Ok(())
}
