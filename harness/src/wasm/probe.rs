//! Probes, for engines that tell a tier only to the wasm function that asks.
//!
//! Each function calls an import that returns 0 or 1, and sets that bit of an exported global. The
//! call goes where the fewest values are live: first in a function without parameters, and last in
//! any other. Neither the calls nor the global are part of the observation.

use anyhow::Result;
use tierdiff_languages::observation::{MAX_HOST_CALLS, Observation, Outcome};
use tierdiff_languages::wasm::{Binary, Case, ConstExpr, Export, FuncIdx, FuncType, Global};
use tierdiff_languages::wasm::{GlobalIdx, GlobalType, Import, ImportType, Instr, Item, Link};
use tierdiff_languages::wasm::{Module, NumOp, Script, Step, TypeIdx, ValType};

const IMPORT: (&str, &str) = ("tierdiff", "probe");
/// The driver script has this name too.
const GLOBAL: &str = "tierdiff.tiers";

/// The case with probes, unless it has them already or is not a lone module with a tree.
pub fn add(case: &Case) -> Result<Option<Case>> {
    let module = case.lone_module.as_ref().and_then(|b| b.module().ok());
    let Some(module) = module.filter(|m| m.exports.iter().all(|e| e.name != GLOBAL)) else {
        return Ok(None);
    };
    let mut module = Module::clone(module);
    let probe = add_import(&mut module);
    let seen = add_global(&mut module);
    let code = [
        Instr::i32_const(1),
        Instr::Call(probe),
        Instr::Num(NumOp::I32Shl),
        Instr::GlobalGet(seen),
        Instr::Num(NumOp::I32Or),
        Instr::GlobalSet(seen),
    ];
    for function in &mut module.functions {
        let at = match module.types[function.ty.index()].params.is_empty() {
            true => 0,
            false => function.body.len() - 1,
        };
        function.body.splice(at..at, code.clone());
    }
    Ok(Some(Case::of_module(Binary::from_module(module))?))
}

/// It becomes the last imported function, so each defined one moves up.
fn add_import(module: &mut Module) -> FuncIdx {
    let probe = FuncIdx((module.function_types().count() - module.functions.len()) as u32);
    let shift = |func: &mut FuncIdx| func.0 += u32::from(*func >= probe);
    for instr in module.functions.iter_mut().flat_map(|f| &mut f.body) {
        if let Instr::Call(func) | Instr::ReturnCall(func) | Instr::RefFunc(func) = instr {
            shift(func);
        }
    }
    let items = module.elements.iter_mut().flat_map(|e| &mut e.items);
    for expression in items.chain(module.globals.iter_mut().map(|g| &mut g.init)) {
        if let ConstExpr::RefFunc(func) = expression {
            shift(func);
        }
    }
    for export in &mut module.exports {
        if let Item::Func(func) = &mut export.item {
            shift(func);
        }
    }
    module.start.iter_mut().for_each(shift);

    module.imports.push(Import {
        module: IMPORT.0.into(),
        name: IMPORT.1.into(),
        ty: ImportType::Func(TypeIdx(module.types.len() as u32)),
    });
    module.types.push(signature());
    probe
}

fn signature() -> FuncType {
    FuncType {
        params: Vec::new(),
        results: vec![ValType::I32],
    }
}

fn add_global(module: &mut Module) -> GlobalIdx {
    let global = GlobalIdx(module.global_types().count() as u32);
    module.globals.push(Global {
        ty: GlobalType {
            content: ValType::I32,
            mutable: true,
        },
        init: ConstExpr::Const(ValType::I32, 0),
    });
    module.exports.push(Export {
        name: GLOBAL.into(),
        item: Item::Global(global),
    });
    global
}

/// Takes the probes of a lone module out of its script: their logger loses its name, and their
/// global is not read. To an engine that does not ask for this, they are an import like any other.
pub fn hide(script: &mut Script) {
    let probe = Link::Logger {
        name: format!("{}.{}", IMPORT.0, IMPORT.1),
        ty: signature(),
    };
    for step in &mut script.steps {
        if let Step::Instantiate { imports, .. } = step {
            for link in imports.iter_mut().filter(|link| **link == probe) {
                let (name, ty) = (String::new(), signature());
                *link = Link::Logger { name, ty };
            }
        }
    }
    let reads_global =
        |step: &Step| matches!(step, Step::ReadGlobal { export: Some(name), .. } if name == GLOBAL);
    script.steps.retain(|step| !reads_global(step));
}

/// Whether this is the name of a logger that [`hide`] has marked. Any other has a dot in it.
pub fn is_hidden(logger: &str) -> bool {
    logger.is_empty()
}

/// Takes the calls of hidden probes out of what the oracle saw.
pub fn erase_from(observation: &mut Observation) {
    for event in &mut observation.events {
        let logged = event.host_calls.len();
        event.host_calls.retain(|call| !is_hidden(&call.name));
        // Probes that filled the log have crowded out host calls that a tier would show.
        if logged == MAX_HOST_CALLS && event.host_calls.len() < logged {
            event.outcome = Outcome::Unseen;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Language;
    use crate::wasm::Wasm;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn hidden_probes_change_no_observation(seed: u64) {
            let choices = tierdiff_generators::choices(seed, 0);
            let plain = Wasm::generate(&choices, &Default::default()).unwrap();
            let mut probed = super::add(&plain).unwrap().unwrap();
            Wasm::validate(&probed).unwrap();
            prop_assert!(super::add(&probed).unwrap().is_none());
            super::hide(&mut probed.script);
            let [plain, probed] = [plain, probed].map(|case| Wasm::expect(case).unwrap().reference);
            prop_assert_eq!(plain.observation(), probed.observation());
        }
    }
}
