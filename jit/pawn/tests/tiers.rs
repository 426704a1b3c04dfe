//! The tiers give what the real machine gave and agree with each other, and their code has the
//! shape that each promises.

use std::fs;
use std::path::{Path, PathBuf};

use arbitrary::Unstructured;
use tierdiff_generators::{choices, pawn::bytecode};
use tierdiff_jit_pawn::{Runtime, Settings, Tier, disassemble};
use tierdiff_languages::pawn::{
    End, Format, Function, Op, Plugin, RunError, Verified, without_traces,
};
use tierdiff_masm::Fault;

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../languages/tests/pawn/programs")
}

fn load(path: &Path) -> Verified {
    Verified::load(&fs::read(path).unwrap()).unwrap()
}

fn generated(number: u64) -> Verified {
    bytecode::generate(&mut Unstructured::new(&choices(2, number)[..16 << 10]))
        .verify()
        .unwrap()
}

/// The MacroAssembler calls and the instructions of a program's functions.
fn code(program: &str, tier: Tier) -> String {
    let listing =
        disassemble(&load(&programs().join(program)), tier, &Settings::default()).unwrap();
    let (functions, _) = listing.split_once("shared by all functions").unwrap();
    functions
        .split_inclusive('\n')
        .filter(|line| line.starts_with("    "))
        .collect()
}

#[test]
fn programs_of_the_real_compiler_give_the_real_output() {
    let (mut runtime, mut count) = (Runtime::new().unwrap(), 0);
    for path in fs::read_dir(programs())
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_name().unwrap().to_string_lossy();
        if !name.ends_with(".smx") || name.starts_with("bench_") {
            continue;
        }
        let (plugin, recorded) = (
            load(&path),
            fs::read_to_string(path.with_extension("out")).unwrap(),
        );
        for &tier in Tier::ALL {
            for settings in (0..6).map(|seed| Settings::varied(seed, None)) {
                let run = runtime.run(&plugin, tier, &settings).unwrap();
                assert_eq!(
                    run.transcript(),
                    without_traces(&recorded),
                    "{name} in {tier:?}, {settings}"
                );
                assert_eq!(runtime.ran_in(), Some(tier));
            }
        }
        count += 1;
    }
    assert!(count > 20);
}

#[test]
fn the_tiers_agree_on_generated_cases_under_any_settings() {
    let mut runtime = Runtime::new().unwrap();
    for number in 0..40 {
        let (plugin, mut settings) = (generated(number), Settings::varied(number, None));
        settings.optimizer.verify = true;
        let [interpreted, compiled @ ..] =
            [0, 1, 2].map(|tier| runtime.run(&plugin, Tier::ALL[tier], &settings).unwrap());
        for run in compiled {
            assert_eq!(
                run.transcript(),
                interpreted.transcript(),
                "case {number}, {settings}"
            );
        }
    }
}

#[test]
fn generated_cases_expose_each_named_fault_in_its_tier() {
    let mut runtime = Runtime::new().unwrap();
    for (fault, tier) in [
        (Fault::PawnIncAlt, Tier::Interp),
        (Fault::PawnSwitchBase, Tier::Baseline),
        (Fault::PawnScopeRestore, Tier::Baseline),
        (Fault::PawnFlooredDivide, Tier::Optimizing),
        (Fault::PawnCopyTail, Tier::Baseline),
        (Fault::PawnFillHalf, Tier::Baseline),
    ] {
        let differs = |plugin: Verified| {
            let [sound, faulty] = [None, Some(fault)].map(|fault| {
                runtime
                    .run(
                        &plugin,
                        tier,
                        &Settings {
                            fault,
                            ..Settings::default()
                        },
                    )
                    .unwrap()
            });
            sound != faulty
        };
        assert!((0..200).map(generated).any(differs), "{fault}");
    }
}

#[test]
fn endless_recursion_exhausts_the_stack_directly_or_through_a_native() {
    let direct: &[(Op, &[i32])] = &[(Op::PushC, &[0]), (Op::Call, &[0]), (Op::Retn, &[])];
    let through_native: &[(Op, &[i32])] = &[
        (Op::Push2C, &[1, 1]),
        (Op::SysreqN, &[0, 2]),
        (Op::Retn, &[]),
    ];
    let mut runtime = Runtime::new().unwrap();
    for code in [direct, through_native] {
        let mut plugin = Plugin::new(Format::LATEST);
        plugin.native("invoke");
        plugin.publish("main", 0);
        let main = plugin.functions.push_mut(Function::default());
        code.iter()
            .for_each(|&(op, operands)| main.emit(op, operands));
        let plugin = plugin.verify().unwrap();
        for &tier in Tier::ALL {
            let end = runtime
                .run(&plugin, tier, &Settings::default())
                .unwrap()
                .end;
            assert_eq!(end, End::from(RunError::StackLow), "{tier:?}");
        }
    }
}

#[test]
fn baseline_code_is_as_the_real_jit_has_it_and_tighter() {
    assert!(code("switch_dense.smx", Tier::Baseline).contains("jump_table"));
    assert!(code("float_arith.smx", Tier::Baseline).contains("mulss"));
    // `load.s.pri; push.pri; const.pri 2; pop.alt; xchg; jsgeq` is one comparison.
    assert!(code("bench_fib.smx", Tier::Baseline).contains("cmp dword ptr [r15+rbx+0xc], 2"));
}

#[test]
fn optimised_code_keeps_frames_out_of_memory_and_checks_nothing_that_is_known() {
    let fib = code("bench_fib.smx", Tier::Optimizing);
    assert_eq!(
        fib.matches("[r15").count(),
        1,
        "only the argument of `printnum`:\n{fib}"
    );
    let sieve = code("bench_sieve.smx", Tier::Optimizing);
    // The sum that steps through the multiples could wrap, so its `bounds` has to stay.
    let checks = ["jae ", "ja "].map(|jump| sieve.matches(jump).count());
    assert_eq!(
        checks,
        [0, 1],
        "of addresses, and of indices:
{sieve}"
    );
}
