//! wasm-smith, the generator that wasmtime and most other engines are fuzzed with.

use anyhow::Result;
use arbitrary::{Arbitrary, Unstructured};
use std::collections::HashMap;
use tierdiff_generators::choices;
use tierdiff_languages::wasm::{Binary, Case, Function, Instr, Module, NumOp, Step};
use wasm_smith::{Config, InstructionKind, InstructionKinds};

/// As many as our own cases have argument vectors.
const CALLS_PER_EXPORT: usize = 8;

/// What wasm-smith adds around the operators that it draws, as read from its source: code that makes
/// a NaN canonical, folds a dropped value into a global, counts fuel, and guards against traps.
const SCAFFOLDING: [&str; 9] = [
    "local.tee const local.get local.get eq select",
    "global.get xor global.set",
    "global.get eqz if unreachable end global.get const sub global.set",
    "local.get global.get ge_u if unreachable end global.get local.get sub global.set",
    "memory.size const mul const local.get add le_u br_if local.get const le_s br_if",
    "memory.size const mul const local.get add le_u if else local.get const le_s if",
    "local.set const local.get local.get eqz select",
    "local.tee const ne br_if local.get const ne br_if",
    "local.tee local.get ne local.get const eq local.get const eq or or if const local.set end \
     local.get const lt if const local.set end local.get const gt if",
];

/// For each instruction of each function of a module of wasm-smith's, whether it is scaffolding.
pub fn scaffolding(module: &Module) -> Vec<Vec<bool>> {
    let word = |instr: &Instr| {
        let text = instr.to_string();
        let name = text.split(' ').next().unwrap_or_default();
        let types = ["i32.", "i64.", "f32.", "f64."];
        types
            .iter()
            .find_map(|ty| name.strip_prefix(ty))
            .unwrap_or(name)
            .to_owned()
    };
    let patterns = SCAFFOLDING.map(|pattern| Vec::from_iter(pattern.split_whitespace()));
    let code = || {
        module
            .functions
            .iter()
            .flat_map(|function| function.body.windows(4))
    };
    let is_bits = |instr: &Instr| {
        matches!(
            instr,
            Instr::Num(NumOp::I32ReinterpretF32 | NumOp::I64ReinterpretF64)
        )
    };
    // Floats go as their bits into globals of their own.
    let takes_only_floats = |read: &Instr| {
        code()
            .filter(|run| run[1] == *read && word(&run[2]) == "xor")
            .all(|run| is_bits(&run[0]))
    };
    let mut known = HashMap::new();
    let marks = |function: &Function| {
        let words: Vec<_> = function.body.iter().map(word).collect();
        let mut marks = vec![false; words.len()];
        for start in 0..words.len() {
            for pattern in patterns
                .iter()
                .filter(|pattern| words[start..].iter().take(pattern.len()).eq(*pattern))
            {
                marks[start..][..pattern.len()].fill(true);
                if let [bits, read @ Instr::GlobalGet(global), ..] =
                    &function.body[start.saturating_sub(1)..]
                    && start > 0
                {
                    marks[start - 1] |= is_bits(bits)
                        && *known
                            .entry(*global)
                            .or_insert_with(|| takes_only_floats(read));
                }
            }
        }
        marks
    };
    module.functions.iter().map(marks).collect()
}

/// A way to set wasm-smith up.
#[derive(Clone, Copy, Debug)]
pub enum Setup {
    /// A random configuration for each module, as wasmtime's differential fuzzer has it.
    Random,
    /// No traps, no control flow, and 4 to 10 functions of at most this many instructions.
    StraightLine(usize),
    /// Every instruction, with traps, in 4 to 10 functions of at most this many instructions.
    Everything(usize),
}

impl Setup {
    /// Module number `number` of this setup, within WebAssembly 2.0 without SIMD.
    pub fn module(self, seed: u64, number: u64) -> Result<Binary> {
        let bytes = choices(seed, number);
        let mut choices = Unstructured::new(&bytes);
        let sized = |max_instructions| Config {
            min_funcs: 4,
            max_funcs: 10,
            min_memories: 1,
            min_types: 4,
            max_types: 10,
            max_globals: 20,
            max_instructions,
            ..Config::default()
        };
        let config = match self {
            Self::Random => Config::arbitrary(&mut choices)?,
            Self::Everything(size) => sized(size),
            Self::StraightLine(size) => Config {
                disallow_traps: true,
                allowed_instructions: InstructionKinds::new(&[
                    InstructionKind::Numeric,
                    InstructionKind::Parametric,
                    InstructionKind::Variable,
                    InstructionKind::Memory,
                ]),
                max_tables: 0,
                max_element_segments: 0,
                max_data_segments: 2,
                ..sized(size)
            },
        };
        let mut module = wasm_smith::Module::new(for_differential_testing(config), &mut choices)?;
        if !matches!(self, Self::StraightLine(_)) {
            module.ensure_termination(1_000)?;
        }
        Ok(Binary::new(module.to_bytes()))
    }

    /// The same as a case, in which each export is called with a few boundary values.
    pub fn case(self, seed: u64, number: u64) -> Result<Case> {
        let mut case = Case::of_module(self.module(seed, number)?)?;
        let same_export = |a: &Step, b: &Step| matches!((a, b), (Step::Call(a), Step::Call(b)) if a.export == b.export);
        let spread = |calls: &[Step]| {
            let stride = calls.len().div_ceil(CALLS_PER_EXPORT);
            calls
                .iter()
                .rev()
                .step_by(stride)
                .cloned()
                .collect::<Vec<_>>()
        };
        case.script.steps = case
            .script
            .steps
            .chunk_by(same_export)
            .flat_map(spread)
            .collect();
        Ok(case)
    }
}

fn for_differential_testing(config: Config) -> Config {
    Config {
        canonicalize_nans: true,
        export_everything: true,
        min_types: config.min_types.max(1),
        max_types: config.max_types.max(1),
        min_funcs: config.min_funcs.max(1),
        max_funcs: config.max_funcs.max(1),
        max_imports: 0,
        max_memories: 1,
        max_memory32_bytes: 1 << 16,
        memory_max_size_required: true,
        max_table_elements: 1_000,
        table_max_size_required: true,
        compact_imports_enabled: false,
        custom_descriptors_enabled: false,
        custom_page_sizes_enabled: false,
        exceptions_enabled: false,
        extended_const_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        relaxed_simd_enabled: false,
        shared_everything_threads_enabled: false,
        simd_enabled: false,
        tail_call_enabled: false,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        acquire_release_atomics_enabled: false,
        multibyte_array_access_enabled: false,
        ..config
    }
}
