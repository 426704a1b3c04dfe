//! Times each tier on the modules named on the command line: instantiation alone, which includes
//! compiling, and then with every step of the case. Decoding and validation are not counted.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Case, Script, Step};

const ROUNDS: usize = 20;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut whole, mut instantiations, mut instructions) = (Vec::new(), Vec::new(), 0);
    for path in std::env::args_os().skip(1) {
        let script = Case::read(Path::new(&path))?.script;
        for binary in script.binaries() {
            let functions = binary.module()?.functions.iter();
            instructions += functions.map(|function| function.body.len()).sum::<usize>();
        }
        let steps = script
            .steps
            .iter()
            .filter(|step| matches!(step, Step::Instantiate { .. }));
        instantiations.push(Script {
            steps: steps.cloned().collect(),
        });
        whole.push(script);
    }
    if instructions == 0 {
        return Err("usage: compile_speed FILE...".into());
    }

    println!(
        "{} cases, {instructions} instructions; nanoseconds for each:",
        whole.len()
    );
    for &tier in Tier::ALL {
        let mut runtime = Runtime::new(tier, Settings::default())?;
        for (part, scripts) in [("instantiate", &instantiations), ("whole case", &whole)] {
            let nanoseconds = best_time(&mut runtime, scripts)?.as_nanos() as f64;
            println!(
                "{:<9} {part:<12} {:6.1}",
                tier.name(),
                nanoseconds / instructions as f64
            );
        }
    }
    Ok(())
}

fn best_time(runtime: &mut Runtime, scripts: &[Script]) -> Result<Duration, Box<dyn Error>> {
    let mut best = vec![Duration::MAX; scripts.len()];
    for _ in 0..ROUNDS {
        for (script, best) in scripts.iter().zip(&mut best) {
            let start = Instant::now();
            runtime.reset();
            script.run(runtime)?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best.iter().sum())
}
