//! What the libFuzzer targets check. Each function panics unless its property holds for the bytes.

use crate::core::Tiers;
use crate::js::core::JsTiers;
use crate::pawn::core::PawnTiers;
use crate::regex::core::RegexTiers;
use crate::tester::tuning::{deciding, seed_of};
use crate::wasm::core::WasmTiers;
use crate::{Judgement, Language, Run, TierId};
use std::cell::RefCell;
use std::thread::LocalKey;
use std::time::Duration;
use tierdiff_jit_common::Settings;
use tierdiff_languages::wasm::{Binary, Case};
use tierdiff_languages::{js, pawn, regex};

/// Runs the case of some choices on every tier of the core, in this process, as a campaign would.
fn differential<T: Tiers>(tiers: &'static LocalKey<RefCell<Option<T>>>, choices: &[u8]) {
    let check = |tiers: &mut Option<T>| {
        let tiers = match tiers {
            Some(tiers) => tiers,
            none => none.insert(T::start()?),
        };
        let case = T::Language::generate(choices, &T::Language::core_options())?;
        T::Language::validate(&case)?;
        let trial = T::Language::expect(T::add_warm_up(&case).unwrap_or(case))?;
        anyhow::ensure!(
            trial.reference.observation().is_some() && trial.notes.is_empty(),
            "the oracle cannot settle it"
        );
        let settings = Settings::varied(seed_of(deciding(choices)), None);
        for (tier, name) in (0..).map(TierId).zip(T::names()) {
            let run = Run::new(tiers.run(&trial.program, tier, &settings)?, Duration::ZERO);
            let Judgement {
                verdict,
                differences,
                ..
            } = Judgement::new(&trial, tier, run);
            anyhow::ensure!(
                !verdict.is_bad(),
                "{verdict} on {name}: {:?}",
                differences.first()
            );
        }
        Ok(())
    };
    if let Err(error) = tiers.with_borrow_mut(check) {
        panic!(
            "{error:#}\nTo make a finding of it: tierdiff fuzz --lang {} --input FILE",
            T::Language::NAME
        );
    }
}

macro_rules! differential {
    ($($name:ident: $tiers:ty;)*) => {$(
        #[doc = concat!("The core agrees with the oracle on the ", stringify!($name), " case of these choices.")]
        pub fn $name(choices: &[u8]) {
            thread_local!(static TIERS: RefCell<Option<$tiers>> = const { RefCell::new(None) });
            differential(&TIERS, choices);
        }
    )*};
}

differential! {
    wasm: WasmTiers;
    js: JsTiers;
    pawn: PawnTiers;
    regex: RegexTiers;
}

/// A `.wasm`, `.wat` or `.wast` file is refused, or each tree of it encodes to the same tree.
pub fn read_wasm(bytes: &[u8]) {
    let Ok(case) = Case::from_bytes(bytes.into()) else {
        return;
    };
    for module in case
        .script
        .binaries()
        .filter_map(|binary| binary.module().ok())
    {
        let encoded = Binary::from_module((**module).clone());
        assert_eq!(Binary::new(encoded.bytes().into()).module(), Ok(module));
    }
}

/// A script is refused, or prints as one with the same tree.
pub fn read_js(bytes: &[u8]) {
    if let Ok(script) = js::read(&String::from_utf8_lossy(bytes)) {
        assert_eq!(js::read(&js::print(&script)), Ok(script));
    }
}

/// A `.smx` file is refused, or is written as one with the same code.
pub fn read_smx(bytes: &[u8]) {
    if let Ok(plugin) = pawn::Verified::load(bytes) {
        let again = pawn::Verified::load(&plugin.encode()).expect("what was written can be read");
        assert_eq!(again.to_string(), plugin.to_string());
    }
}

/// Pawn source is refused, or prints as source that prints the same again.
pub fn read_sp(bytes: &[u8]) {
    if let Ok(program) = pawn::source::read(&String::from_utf8_lossy(bytes)) {
        let text = program.to_string();
        let again = pawn::source::read(&text).expect("what was printed can be read");
        assert_eq!(again.to_string(), text);
    }
}

/// A regex case is refused, or is written as the same case. So is a pattern, with and without `u`.
pub fn read_regex(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Some(case) = regex::script::read(&text) {
        let (written, _) = regex::script::long_form(&case);
        let again = regex::script::read(&written).expect("what was written can be read");
        assert_eq!(regex::script::long_form(&again).0, written);
    }
    for flags in ["", "u"].into_iter().flat_map(str::parse) {
        let mut kernel = regex::Kernel {
            source: text.encode_utf16().collect(),
            flags,
            searches: Vec::new(),
        };
        if let Ok(pattern) = kernel.regex() {
            kernel.source = pattern.source().encode_utf16().collect();
            let again = kernel.regex().expect("what was printed can be read");
            assert_eq!(again.source(), pattern.source());
        }
    }
}
