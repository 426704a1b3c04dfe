//! The sweep has to catch an operation that is wrong in just one respect.

use super::operation::*;
use super::*;
use crate::Verdict;
use tierdiff_masm::{Address, CpuFeatures, FloatOperand, Fpr, Gpr, MacroAssembler, Operand, Size};

/// Sweeps a 32-bit subtraction that `emit` stands for.
fn sweep(emit: fn(&mut MacroAssembler, &Operands), stop_at: Option<u64>) -> Outcome {
    let inputs = [Input::int(Size::S32), Input::int(Size::S32)];
    let reference = |_, [a, b, ..]: Values| Effect::gives(a.wrapping_sub(b) & mask(32));
    let mut bench = Bench::new(Settings::default(), Model::Usual).unwrap();
    bench.operations = vec![Operation::new(
        "sub32",
        inputs,
        Output::Gpr,
        emit,
        reference,
    )];
    bench.sweep(0, 1, stop_at).unwrap()
}

fn subtract(masm: &mut MacroAssembler, it: &Operands) {
    masm.sub32(it.gpr(), it.int(0), it.int(1));
}

#[track_caller]
fn is_caught(details: &str, emit: fn(&mut MacroAssembler, &Operands)) {
    let outcome = sweep(emit, None);
    assert_eq!(outcome.verdict, Verdict::Wrong);
    assert!(outcome.details.contains(details), "{}", outcome.details);
}

#[test]
fn a_stray_write_is_caught() {
    is_caught("it clobbers rdx", |masm, it| {
        subtract(masm, it);
        if it.gpr() != Gpr::Rdx {
            masm.move32(Gpr::Rdx, Gpr::Rdx);
        }
    });
    is_caught("it clobbers xmm13", |masm, it| {
        subtract(masm, it);
        masm.move_double(Fpr::Xmm13, FloatOperand::Imm(0));
    });
    is_caught("it clobbers the stack", |masm, it| {
        masm.store64(Address::new(Gpr::Rsp, -8), 0);
        subtract(masm, it);
    });
}

#[test]
fn a_dirty_high_half_is_caught() {
    is_caught("in a register (of 0x", |masm, it| {
        // Subtracting zero in place is left out, though it has to clear the high half.
        if (it.int(0), it.int(1)) != (it.gpr().into(), Operand::Imm(0)) {
            subtract(masm, it);
        }
    });
}

#[test]
fn a_destination_that_an_address_needs_is_caught() {
    is_caught("in memory", |masm, it| {
        subtract(masm, it);
        if matches!(it.int(1), Operand::Mem(_)) && it.int(1).uses(it.gpr()) {
            masm.not32(it.gpr(), it.gpr());
        }
    });
}

#[test]
fn one_pair_of_values_is_caught() {
    is_caught("0x80 as a constant, 0x7fff in", |masm, it| {
        let (right, done) = (masm.label(), masm.label());
        if it.int(0) == Operand::Imm(0x80) {
            masm.branch32(tierdiff_masm::Condition::NotEqual, it.int(1), 0x7fff, right);
            masm.move32(it.gpr(), 0);
            masm.jump(done);
        }
        masm.bind(right);
        subtract(masm, it);
        masm.bind(done);
    });
}

#[test]
fn each_combination_of_the_features_that_matter_is_swept() {
    let forms = |name| {
        let mut bench = Bench::new(Settings::default(), Model::Usual).unwrap();
        bench.operations.retain(|operation| operation.name == name);
        bench.sweep(0, 1, None).unwrap().forms
    };
    let host = CpuFeatures::host();
    let combinations = 1 << (u8::from(host.sse41) + u8::from(host.avx));
    let per_combination = forms("floor_double") / combinations;
    assert!((600..700).contains(&per_combination), "{per_combination}");
}

/// Locating a crash rests on this.
#[test]
fn a_sweep_can_stop_before_any_of_its_runs() {
    let whole = sweep(subtract, None);
    assert_eq!(whole.verdict, Verdict::Agree);
    for stop_at in [0, whole.runs / 2, whole.runs - 1] {
        let outcome = sweep(subtract, Some(stop_at));
        assert_eq!(outcome.runs, stop_at);
        assert!(outcome.details.contains("features"), "{stop_at}");
        assert_eq!(outcome.details.lines().count(), 2);
    }
}
