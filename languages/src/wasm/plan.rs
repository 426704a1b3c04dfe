//! The script of a lone module: stand-ins for its imports, a call of each export, and a look at
//! its final state.

use super::interface::Interface;
use super::{Binary, Call, InstanceIdx, ModuleError, Script, Step, ValType, Value};
use super::{boundary, stand_in};
use std::collections::HashMap;
use wasmparser::ExternalKind;

/// The most calls that one export with parameters gets.
const MAX_CALLS_PER_EXPORT: usize = 400;

impl Script {
    /// The script of a lone module, which is the last one that it instantiates.
    ///
    /// Exports are called in order: once if they have no parameters, else with boundary values.
    /// Imported functions become loggers, and other imports are as small and as zero as can be.
    pub fn of_module(binary: &Binary) -> Result<Script, ModuleError> {
        let interface = Interface::read(binary)?;
        let (stand_in, imports) = stand_in::for_imports(&interface)?;
        let instance = InstanceIdx(stand_in.is_some().into());
        let mut steps = Vec::from_iter(stand_in);
        let binary = binary.clone();
        steps.push(Step::Instantiate { binary, imports });

        for (export, func, ty) in interface.functions() {
            steps.extend(arguments(&ty.params).map(|args| {
                Step::Call(Call {
                    instance,
                    export: export.into(),
                    func,
                    args,
                    results: ty.results.clone(),
                })
            }));
        }

        let names: HashMap<_, _> = interface.exports_of(ExternalKind::Global).collect();
        for (global, ty, mutable) in interface.globals() {
            let export = names.get(&global.0).map(|&name| name.into());
            if mutable || export.is_some() {
                steps.push(Step::ReadGlobal {
                    instance,
                    global,
                    ty,
                    export,
                });
            }
        }
        let memories = interface.exports_of(ExternalKind::Memory);
        let mut names: Vec<_> = memories.map(|(_, name)| Some(name.into())).collect();
        if names.is_empty() && interface.types.as_ref().memory_count() > 0 {
            names.push(None);
        }
        let read = |export| Step::ReadMemory { instance, export };
        steps.extend(names.into_iter().map(read));
        Ok(Script { steps })
    }
}

/// Lists of arguments: every combination of boundary values if those are few enough. Otherwise the
/// commonest values of the first two parameters are crossed, and the other calls mix all values.
fn arguments(params: &[ValType]) -> impl Iterator<Item = Vec<Value>> {
    let sizes = params.iter().map(|&ty| boundary::values(ty).len());
    let combinations = sizes.fold(1, usize::saturating_mul);
    (0..combinations.min(MAX_CALLS_PER_EXPORT)).map(move |call| {
        let mut digits = call;
        let pick = |(position, &ty): (usize, &ValType)| {
            let mut values = boundary::values(ty);
            if combinations > MAX_CALLS_PER_EXPORT {
                if position < 2 && call < boundary::COMMON * boundary::COMMON {
                    values = &values[..values.len().min(boundary::COMMON)];
                } else {
                    digits = scatter(call << 16 | position);
                }
            }
            let [low, high] = [digits, digits + 1].map(|at| values[at % values.len()]);
            digits /= values.len();
            Value::of_bits(ty, u128::from(high) << 64 | u128::from(low))
        };
        params.iter().enumerate().map(pick).collect()
    })
}

/// A fixed hash, since the calls that a file gets must not change from one build to the next.
fn scatter(key: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = (key as u64).wrapping_mul(GOLDEN_RATIO);
    ((spread ^ spread >> 29).wrapping_mul(GOLDEN_RATIO) >> 32) as usize
}
