//! wasm-smith, the generator that wasmtime and most other engines are fuzzed with.

use anyhow::Result;
use arbitrary::{Arbitrary, Unstructured};
use tierdiff_generators::choices;
use tierdiff_languages::wasm::{Binary, Case, Step};
use wasm_smith::{Config, InstructionKind, InstructionKinds};

/// As many as our own cases have argument vectors.
const CALLS_PER_EXPORT: usize = 8;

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
