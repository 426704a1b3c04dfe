//! wasmi as the reference of a differential test, as in wasmtime's own fuzzer.

use anyhow::{Context, Result, bail};
use tierdiff_languages::observation::{MemoryImage, Observation, Outcome};
use tierdiff_languages::wasm::{Script, Step, ValType, Value};
use wasmi::{Engine, F32, F64, Instance, Module, Store, Val};

/// Runs the script of a module without imports. References and trap kinds go unseen.
pub fn observe(script: &Script) -> Result<Observation> {
    let engine = Engine::default();
    let mut store = Store::new(&engine, ());
    let mut instance = None;
    let mut events = Vec::new();
    for step in &script.steps {
        let outcome = match (step, instance) {
            (Step::Instantiate { binary, .. }, _) => {
                instance =
                    Instance::new(&mut store, &Module::new(&engine, binary.bytes())?, &[]).ok();
                instance.map_or(Outcome::Trap(None), |_| Outcome::Values(Vec::new()))
            }
            (_, None) => Outcome::Skipped,
            (Step::Call(call), Some(instance)) => {
                let func = instance
                    .get_func(&store, &call.export)
                    .context("no such export")?;
                let ty = func.ty(&store);
                let args = call
                    .args
                    .iter()
                    .zip(ty.params())
                    .map(|(&arg, &ty)| to_wasmi(arg, ty));
                let mut results: Vec<_> = ty
                    .results()
                    .iter()
                    .map(|&ty| Val::default_for_ty(ty))
                    .collect();
                match func.call(&mut store, &Vec::from_iter(args), &mut results) {
                    Ok(()) => values(&results),
                    Err(_) => Outcome::Trap(None),
                }
            }
            (
                Step::ReadGlobal {
                    export: Some(name), ..
                },
                Some(instance),
            ) => values(&[instance
                .get_global(&store, name)
                .context("no such global")?
                .get(&store)]),
            (
                Step::ReadMemory {
                    export: Some(name), ..
                },
                Some(instance),
            ) => {
                let memory = instance
                    .get_memory(&store, name)
                    .context("no such memory")?;
                Outcome::Memory(MemoryImage::new(memory.data(&store)))
            }
            _ => Outcome::Unseen,
        };
        events.push(outcome.into());
    }
    Ok(Observation { events })
}

fn to_wasmi(value: Value, ty: wasmi::ValType) -> Val {
    match value.ty {
        ValType::I32 => Val::I32(value.bits as i32),
        ValType::I64 => Val::I64(value.bits as i64),
        ValType::F32 => Val::F32(F32::from_bits(value.bits as u32)),
        ValType::F64 => Val::F64(F64::from_bits(value.bits)),
        _ => Val::default_for_ty(ty),
    }
}

fn values(values: &[Val]) -> Outcome {
    let number = |value: &Val| {
        Ok(match value {
            Val::I32(value) => Value::new(ValType::I32, *value as u64),
            Val::I64(value) => Value::new(ValType::I64, *value as u64),
            Val::F32(value) => Value::new(ValType::F32, value.to_bits().into()),
            Val::F64(value) => Value::new(ValType::F64, value.to_bits()),
            _ => bail!("a reference"),
        })
    };
    values
        .iter()
        .map(number)
        .collect::<Result<_>>()
        .map_or(Outcome::Unseen, Outcome::Values)
}
