//! The JavaScript tiers, on scripts that say what they print and on generated ones.

mod faults;
mod limits;
mod programs;
mod speculation;

use tierdiff_jit_js::{Engine, Run, Tier};
use tierdiff_languages::js::read;
use tierdiff_languages::js::scope::{Resolved, resolve};

fn script(text: &str) -> Resolved {
    resolve(read(text).unwrap())
}

fn run(text: &str, tier: Tier, settings: &str) -> Run {
    let settings = format!("verify=on {settings}").parse().unwrap();
    Engine::new()
        .unwrap()
        .run(&script(text), tier, &settings)
        .unwrap()
}
