//! `minimize --check` and C-Vise on the same failing scripts, with the same check: a shell script
//! that asks, through named pipes, whether two tiers still print different lines.

use anyhow::{Context, Result, ensure};
use nix::sys::stat::Mode;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use tierdiff::js::{Case, Js};
use tierdiff::minimize::{CommandCheck, Minimizer, Reducer, Specimen};
use tierdiff::{Host, Language, Model, Setup, Tester, TierId};
use tierdiff_languages::observation::Outcome;

type JsReducer = <Js as Language>::Reducer;

const SCRIPT: &str = "script.js";
const CHECK: &str = "check.sh";
/// Many candidates never end.
const LIMIT: Duration = Duration::from_millis(150);

/// The options of the `js reducers` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts on which the two tiers differ, such as those in benchmarks/scripts
    #[arg(required = true, value_name = "FILE")]
    scripts: Vec<PathBuf>,
    /// An engine with two tiers
    #[arg(long, value_name = "E", default_value = "jsc:llint,dfg")]
    engine: String,
    /// Leave out C-Vise, which has to be on the PATH
    #[arg(long)]
    alone: bool,
}

/// Reduces `SCRIPT` in a folder, by the `CHECK` there.
type Tool = fn(&Path, &Host) -> Result<()>;

const TOOLS: [(&str, Tool); 2] = [("tierdiff minimize", ours), ("C-Vise", c_vise)];

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let tester = Tester::<Js>::open(&arguments.engine.parse()?, setup)?;
    ensure!(tester.tiers().len() == 2, "name two tiers of the engine");
    println!(
        "| script | tokens | reducer | tokens left | characters left | tests |\n|---|--:|---|--:|--:|--:|"
    );
    for script in &arguments.scripts {
        let name = script.file_name().unwrap_or_default().display();
        let [before, ..] = JsReducer::size(&Js::read(script)?);
        ensure!(
            tiers_differ(&tester, script)?,
            "{name}: the tiers do not differ"
        );
        for (reducer, tool) in &TOOLS[..if arguments.alone { 1 } else { TOOLS.len() }] {
            let folder = tempfile::tempdir()?;
            let result = folder.path().join(SCRIPT);
            fs::copy(script, &result)?;
            let tests = serving(&tester, folder.path(), || tool(folder.path(), &setup.host))?;
            eprintln!("{}", fs::read_to_string(&result)?.trim());
            let [tokens, characters, _] = JsReducer::size(&Js::read(&result)?);
            println!("| {name} | {before} | {reducer} | {tokens} | {characters} | {tests} |");
        }
    }
    Ok(())
}

/// Whether a script ends well on both tiers, with different lines.
fn tiers_differ(tester: &Tester<Js>, file: &Path) -> Result<bool> {
    let Ok(text) = fs::read_to_string(file) else {
        return Ok(false);
    };
    let program = Case::new(&text).program();
    let run = |tier: TierId| {
        let seen = tester
            .run(&program, tier, LIMIT)?
            .ending
            .observation()
            .cloned();
        let ends_well = |last: &Outcome| matches!(last, Outcome::Values(_));
        anyhow::Ok(seen.filter(|it| it.events.last().is_some_and(|end| ends_well(&end.outcome))))
    };
    let Some(lower) = run(tester.tiers()[0])? else {
        return Ok(false);
    };
    Ok(run(tester.tiers()[1])?.is_some_and(|upper| upper != lower))
}

/// Answers the check while a reducer works, and counts its questions.
fn serving(
    tester: &Tester<Js>,
    folder: &Path,
    reduce: impl FnOnce() -> Result<()> + Send,
) -> Result<usize> {
    // Open for both reading and writing, a pipe neither blocks nor ends.
    let open = |pipe: PathBuf| File::options().read(true).write(true).open(pipe);
    nix::unistd::mkfifo(&folder.join("ask"), Mode::S_IRWXU)?;
    let ask = open(folder.join("ask"))?;
    // C-Vise abandons a check whose answer it no longer needs, so each has a pipe of its own.
    let check = format!(
        "#!/bin/sh\nmkfifo answer && exec 3<>answer || exit 1\n\
         echo \"$PWD\" >'{}/ask'\nread -r status <&3\nexit \"$status\"\n",
        folder.display()
    );
    fs::write(folder.join(CHECK), check)?;
    fs::set_permissions(folder.join(CHECK), PermissionsExt::from_mode(0o755))?;
    std::thread::scope(|scope| {
        let reducer = scope.spawn(|| {
            let reduced = reduce();
            writeln!(&ask, "done")?;
            reduced
        });
        let mut tests = 0;
        for line in BufReader::new(&ask).lines() {
            let place = PathBuf::from(line?);
            if place.is_relative() {
                break;
            }
            tests += 1;
            let status = u8::from(!tiers_differ(tester, &place.join(SCRIPT))?);
            if let Ok(mut answer) = open(place.join("answer")) {
                writeln!(answer, "{status}")?;
            }
        }
        reducer.join().ok().context("the reducer panicked")??;
        Ok(tests)
    })
}

fn ours(folder: &Path, host: &Host) -> Result<()> {
    let file = folder.join(SCRIPT);
    let mut check = CommandCheck::new(host, &folder.join(CHECK).display().to_string(), &file)?;
    ensure!(
        check.accepts_input(&fs::read(&file)?)?,
        "the check refuses the input"
    );
    let case = JsReducer::plain(&Js::read(&file)?)?;
    let trial = Arc::new(Js::expect_under(case.clone(), Model::Usual)?);
    let mut minimizer = Minimizer::new(
        &check,
        Specimen {
            case,
            trial,
            clue: None,
        },
    );
    minimizer.run(&mut |_| Ok(ControlFlow::Continue(())))?;
    Ok(fs::write(
        file,
        JsReducer::print(&minimizer.best().trial, "js")?,
    )?)
}

fn c_vise(folder: &Path, _: &Host) -> Result<()> {
    let mut command = Command::new("cvise");
    command.args([
        "--n",
        "1",
        "--not-c",
        "--tidy",
        &format!("./{CHECK}"),
        SCRIPT,
    ]);
    command.current_dir(folder).stdin(Stdio::null());
    let output = command.output().context("cannot start cvise")?;
    ensure!(
        output.status.success(),
        "cvise ended with {}",
        output.status
    );
    Ok(())
}
