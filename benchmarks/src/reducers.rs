//! Three reducers on the same failing modules. Each keeps a wrong result on the same tier, and
//! asks the same long-lived worker about it.

use crate::smith::Setup as Smith;
use crate::tally::median;
use crate::{cpu_time, timed};
use anyhow::{Context, Result, bail};
use nix::sys::resource::UsageWho;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::process::{Command, Stdio};
use std::time::Duration;
use tierdiff::minimize::{Clue, Minimizer, Reducer, Specimen, TierCheck};
use tierdiff::wasm::Wasm;
use tierdiff::{Language, Setup, Tester, TierId, Verdict};
use tierdiff_generators::choices;
use tierdiff_languages::wasm::{Binary, Case};

type WasmReducer = <Wasm as Language>::Reducer;

const FAULTS: [&str; 6] = [
    "clz-width",
    "float-ne-parity",
    "lazy-local",
    "rotate-mask",
    "imm32-sign",
    "div-shift",
];
const SMITH: Smith = Smith::StraightLine(300);
/// How many modules are drawn in search of the next that fails under a bug.
const PATIENCE: u64 = 600;
/// The oracle's steps that a peer's candidate may take.
const STEPS: u64 = 1_000_000;
/// Without these, wasm-reduce takes only WebAssembly 1.0.
const BINARYEN_FEATURES: [&str; 6] = [
    "sign-ext",
    "nontrapping-float-to-int",
    "multivalue",
    "bulk-memory",
    "reference-types",
    "mutable-globals",
];

/// The options of the `reducers` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// A real engine with wrong results, such as jsc, whose bugs join the named faults
    #[arg(long, value_name = "E")]
    engine: Option<String>,
    /// How many modules of each generator
    #[arg(long, default_value_t = 21)]
    modules: usize,
    /// Fixes the modules
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// After how many tests a peer is stopped, with what it has reached; 0 leaves the peers out
    #[arg(long, default_value_t = 3000)]
    tests: usize,
}

/// A module, and the tier that gets it wrong.
struct Failure<'a> {
    tester: &'a Tester<Wasm>,
    tier: TierId,
    case: Case,
}

/// What a reducer left.
struct Reduction {
    bytes: Vec<u8>,
    tests: usize,
    is_unfinished: bool,
    /// The CPU time of its own processes, if it is a program.
    cpu: Duration,
}

type Tool = fn(&Failure<'_>, usize) -> Result<Reduction>;

const TOOLS: [(&str, Tool); 3] = [
    ("tierdiff minimize", ours),
    ("wasm-reduce", wasm_reduce),
    ("wasm-shrink", wasm_shrink),
];

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let mut testers = Vec::new();
    if let Some(engine) = &arguments.engine {
        testers.push(Tester::<Wasm>::open(&engine.parse()?, setup)?);
    }
    for fault in FAULTS {
        let mut setup = setup.clone();
        setup.fault = Some(fault.into());
        testers.push(Tester::open(&"core:baseline".parse()?, &setup)?);
    }
    let smith = |number| Ok(Case::of_module(SMITH.module(arguments.seed, number)?)?);
    let generated = |number| {
        Wasm::generate(
            &choices(arguments.seed, number),
            &tierdiff_generators::wasm::Options::SCALAR,
        )
    };
    type Generator<'a> = &'a dyn Fn(u64) -> Result<Case>;
    let generators: [(&str, Generator); 2] = [("wasm-smith", &smith), ("tierdiff", &generated)];

    let tools = &TOOLS[..if arguments.tests == 0 { 1 } else { TOOLS.len() }];
    println!(
        "| modules | instructions | reducer | instructions left | tests | CPU s | unfinished |\n|---|--:|---|--:|--:|--:|--:|"
    );
    for (generator, draw) in generators {
        let failures = find_failures(&testers, draw, arguments.modules)?;
        let before = median(failures.iter().map(|failure| instructions(&failure.case)));
        for (name, tool) in tools {
            let mut results = Vec::new();
            for failure in &failures {
                let (reduction, cpu) = timed(failure.tester, || tool(failure, arguments.tests))?;
                let cpu = cpu + reduction.cpu;
                let left = instructions(&Case::of_module(Binary::new(reduction.bytes.clone()))?);
                eprintln!(
                    "{generator}, {name}: {left} instructions, {} tests, {cpu:.2?}",
                    reduction.tests
                );
                results.push((left, cpu, reduction));
            }
            println!(
                "| {} of {generator} | {before} | {name} | {} | {} | {:.3} | {} |",
                results.len(),
                median(results.iter().map(|(left, ..)| *left)),
                median(results.iter().map(|(.., reduction)| reduction.tests as f64)),
                median(results.iter().map(|(_, cpu, _)| cpu.as_secs_f64())),
                results
                    .iter()
                    .filter(|(.., reduction)| reduction.is_unfinished)
                    .count(),
            );
        }
    }
    Ok(())
}

fn instructions(case: &Case) -> f64 {
    WasmReducer::size(case)[0] as f64
}

/// The bugs take turns. One that the generator does not hit drops out.
fn find_failures<'a>(
    testers: &'a [Tester<Wasm>],
    draw: &dyn Fn(u64) -> Result<Case>,
    count: usize,
) -> Result<Vec<Failure<'a>>> {
    let mut turns = std::collections::VecDeque::from_iter(testers);
    let (mut failures, mut numbers) = (Vec::new(), 0..);
    while failures.len() < count {
        let tester = turns.pop_front().context("too few modules fail")?;
        for number in numbers.by_ref().take(PATIENCE as usize) {
            let case = draw(number)?;
            let judgements = tester.test(&tester.trial(case.clone())?, tester.tiers())?;
            if let Some(wrong) = judgements
                .iter()
                .find(|judgement| judgement.verdict == Verdict::Wrong)
            {
                eprintln!(
                    "module {number} fails with {}",
                    tester.record().arguments.join(" ")
                );
                failures.push(Failure {
                    tester,
                    tier: wrong.tier,
                    case,
                });
                turns.push_back(tester);
                break;
            }
        }
    }
    Ok(failures)
}

impl Failure<'_> {
    fn bytes(case: &Case) -> Result<Vec<u8>> {
        Ok(Wasm::write(case)?.1)
    }

    /// The check that the peers get.
    fn is_shown_by(&self, bytes: Vec<u8>) -> Result<bool> {
        let Ok(case) = Case::from_bytes(bytes) else {
            return Ok(false);
        };
        let trial = self.tester.trial_within(case, Some(STEPS))?;
        Ok(self.tester.test(&trial, &[self.tier])?[0].verdict == Verdict::Wrong)
    }
}

fn ours(failure: &Failure<'_>, _limit: usize) -> Result<Reduction> {
    let Failure { tester, tier, case } = failure;
    let trial = tester.trial(case.clone())?;
    let clues = Clue::all_in(&trial, &tester.test(&trial, &[*tier])?[0]);
    let clue = WasmReducer::leads(&trial, &clues)
        .into_iter()
        .next()
        .map(|lead| lead.clue);
    let check = TierCheck {
        tester,
        failing: vec![*tier],
        passing: Vec::new(),
    };
    let mut minimizer = Minimizer::new(
        &check,
        Specimen {
            case: case.clone(),
            trial,
            clue,
        },
    );
    minimizer.run(&mut |_| Ok(ControlFlow::Continue(())))?;
    Ok(Reduction {
        bytes: Failure::bytes(&minimizer.best().case)?,
        tests: 1 + minimizer.tests(),
        is_unfinished: false,
        cpu: Duration::ZERO,
    })
}

fn wasm_shrink(failure: &Failure<'_>, limit: usize) -> Result<Reduction> {
    let input = Failure::bytes(&failure.case)?;
    let mut best = Reduction {
        bytes: input.clone(),
        tests: 0,
        is_unfinished: false,
        cpu: Duration::ZERO,
    };
    let finished = wasm_shrink::WasmShrink::default().run(input, |candidate| {
        if best.tests == limit {
            best.is_unfinished = true;
            bail!("out of tests");
        }
        best.tests += 1;
        let fails = failure.is_shown_by(candidate.into())?;
        if fails && candidate.len() < best.bytes.len() {
            best.bytes = candidate.into();
        }
        Ok(Interesting(fails))
    });
    if !best.is_unfinished {
        finished?;
    }
    Ok(best)
}

struct Interesting(bool);

impl wasm_shrink::IsInteresting for Interesting {
    fn is_interesting(&self) -> bool {
        self.0
    }
}

impl std::fmt::Display for Interesting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Its test command only passes the question on through a pair of named pipes.
fn wasm_reduce(failure: &Failure<'_>, limit: usize) -> Result<Reduction> {
    let scratch = tempfile::tempdir()?;
    let file = |name| scratch.path().join(name);
    for name in ["input.wasm", "best.wasm"] {
        fs::write(file(name), Failure::bytes(&failure.case)?)?;
    }
    for pipe in ["ask", "answer"] {
        nix::unistd::mkfifo(&file(pipe), Mode::S_IRWXU)?;
    }
    let program = which::which("wasm-reduce").context("wasm-reduce has to be on the PATH")?;
    let features = BINARYEN_FEATURES.map(|feature| format!("--enable-{feature}"));
    // Started by its bare name, it does not find wasm-opt, and skips all its passes.
    let mut command = Command::new(program);
    command.args("input.wasm -f -t test.wasm -w best.wasm --timeout 60".split(' '));
    command.args([
        "--command",
        "echo test >ask; read answer <answer; echo $answer",
    ]);
    command
        .args(&features)
        .args(["--extra-flags", &features.join(" ")]);
    command
        .current_dir(&scratch)
        .stdout(Stdio::null())
        .stderr(Stdio::null());

    // Open for both reading and writing, neither pipe blocks or ends, whatever wasm-reduce does.
    let open = |pipe| fs::File::options().read(true).write(true).open(file(pipe));
    let (ask, mut answer) = (open("ask")?, open("answer")?);
    let (mut tests, mut child) = (0, command.spawn()?);
    let pid = Pid::from_raw(child.id() as i32);
    let (status, cpu) = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            // Workers are children too, so only what reaping this one adds is its time.
            waitid(Id::Pid(pid), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT)?;
            let before = cpu_time(UsageWho::RUSAGE_CHILDREN)?;
            let status = child.wait()?;
            let cpu = cpu_time(UsageWho::RUSAGE_CHILDREN)? - before;
            writeln!(&ask, "done").map(|()| (status, cpu))
        });
        for line in BufReader::new(&ask).lines() {
            if line? != "test" {
                break;
            }
            tests += 1;
            // It is waiting for the answer, so its best file is whole.
            if tests == limit {
                kill(pid, Signal::SIGKILL)?;
            }
            writeln!(
                answer,
                "{}",
                failure.is_shown_by(fs::read(file("test.wasm"))?)?
            )?;
        }
        anyhow::Ok(
            waiter
                .join()
                .ok()
                .context("the waiting thread panicked")??,
        )
    })?;
    Ok(Reduction {
        bytes: fs::read(file("best.wasm"))?,
        tests,
        // That includes the modules that it cannot read, such as those with `elem.drop`.
        is_unfinished: !status.success(),
        cpu,
    })
}
