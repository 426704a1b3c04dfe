//! Each named fault gives a wrong result in the tiers that it should, and only when it is on.
//! Bisection on fuel names the rewrite that one in the optimiser belongs to.

use tierdiff_jit_wasm::Tier::{Baseline, Interp, Optimizing};
use tierdiff_jit_wasm::{Fault, Rewrite, Tier};
use tierdiff_languages::wasm::Case;

use crate::{check, failures, runtime};

/// A function of one parameter that a fault breaks.
struct Witness {
    /// The parameter's type and the argument.
    argument: &'static str,
    body: String,
    /// The result's type and value, or a trap.
    expected: &'static str,
    tiers: &'static [Tier],
    guilty: Option<&'static str>,
    settings: &'static str,
}

impl Witness {
    fn text(&self) -> String {
        let (param, argument) = self.argument.split_once(' ').unwrap();
        let (result, expected) = self.expected.split_once(' ').unwrap();
        let invoke = format!(r#"(invoke "f" ({param}.const {argument}))"#);
        let assertion = match expected.starts_with('"') {
            true => format!("(assert_trap {invoke} {expected})"),
            false => format!("(assert_return {invoke} ({result}.const {expected}))"),
        };
        format!(
            r#"(module (memory 1) (global (mut i32) (i32.const 0))
                 (func $count (result i32) (local i32) (local.tee 0 (i32.add (local.get 0) (i32.const 1))))
                 (func (export "f") (param {param}) (result {result}) (local i32) {}))
               {assertion}"#,
            self.body
        )
    }
}

/// Ten times `x + x + (x op x)`, with one more sum waiting in a register each time.
fn under_pressure(op: &str) -> String {
    let term = format!("local.get 0 local.get 0 i64.add local.get 0 local.get 0 {op} i64.add ");
    term.repeat(10) + &"i64.add ".repeat(9)
}

#[rustfmt::skip]
fn witness(fault: Fault) -> Option<Witness> {
    let emitted = |tiers, argument, body: &str, expected| Witness { argument, body: body.into(), expected, tiers, guilty: None, settings: "" };
    let rewritten = |guilty, argument, body: &str, expected| Witness { argument, body: body.into(), expected, tiers: &[Optimizing], guilty: Some(guilty), settings: "" };
    let old_cpu = |witness| Witness { settings: "features=none", ..witness };
    let (all, compilers) = (&[Interp, Baseline, Optimizing], &[Baseline, Optimizing]);
    Some(match fault {
        Fault::ClzWidth => emitted(all, "i32 1", "local.get 0 i32.clz", "i32 31"),
        Fault::RotateMask => emitted(compilers, "i64 1", "local.get 0 i64.const 33 i64.rotl", "i64 0x200000000"),
        Fault::Imm32Sign => emitted(compilers, "i64 1", "local.get 0 i64.const 0x80000000 i64.or", "i64 0x80000001"),
        Fault::FloatNeParity => emitted(all, "f64 nan", "local.get 0 local.get 0 f64.ne", "i32 1"),
        Fault::LazyLocal => emitted(&[Baseline], "i32 1", "local.get 0 i32.const 2 local.set 0", "i32 1"),
        Fault::DivShift => emitted(&[Baseline], "i32 -7", "local.get 0 i32.const 4 i32.div_s", "i32 -1"),
        Fault::InlineStaleLocals => rewritten("inline/call", "i32 3",
            "loop (result i32) call $count (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))) end", "i32 1"),
        Fault::FoldShiftWidth => rewritten("fold/evaluate", "i64 2",
            "(i64.add (local.get 0) (i64.shl (i64.const 1) (i64.const 40)))", "i64 0x10000000002"),
        Fault::FoldZeroSign => rewritten("fold/float-identity", "f64 -0", "(f64.add (f64.sqrt (local.get 0)) (f64.const 0))", "f64 0"),
        Fault::MirrorUnsigned => rewritten("fold/constant-right", "i32 9", "(i32.le_u (i32.const 9) (local.get 0))", "i32 1"),
        Fault::NumberShiftSign => rewritten("gvn/reuse-value", "i32 -1",
            "(i32.sub (i32.shr_u (local.get 0) (i32.const 31)) (i32.shr_s (local.get 0) (i32.const 31)))", "i32 2"),
        Fault::ForwardAlias => rewritten("loads/forward-store", "i32 8",
            "(i32.store (i32.const 8) (i32.const 1)) (i32.store (local.get 0) (i32.const 2)) (i32.load (i32.const 8))", "i32 2"),
        Fault::RangeOverflow => rewritten("ranges/known-value", "i32 255",
            "(i32.lt_s (i32.add (i32.and (local.get 0) (i32.const 255)) (i32.const 0x7fffffff)) (i32.const 0))", "i32 1"),
        Fault::RangeOffByOne => rewritten("ranges/known-value", "i32 5",
            "(if (result i32) (i32.le_s (local.get 0) (i32.const 5)) (then (i32.eq (local.get 0) (i32.const 5))) (else (i32.const 7)))", "i32 1"),
        Fault::MagicCorrection => rewritten("strength/divide-by-multiply", "i32 0xfffffffb", "(i32.div_u (local.get 0) (i32.const 7))", "i32 613566755"),
        Fault::HoistWritten => rewritten("licm/hoist-load", "i32 3",
            "(loop (local.set 1 (global.get 0))
               (if (local.tee 0 (i32.sub (local.get 0) (i32.const 1))) (then (global.set 0 (i32.const 6)) (br 1))))
             local.get 1", "i32 6"),
        Fault::DeadTrap => rewritten("dce/dead-values", "i32 0",
            "(drop (i32.rem_u (i32.const 1) (local.get 0))) i32.const 1", "i32 \"integer divide by zero\""),
        Fault::FoldPastStore => rewritten("select/fold-load", "i32 4",
            "global.get 0 (global.set 0 (local.get 0)) local.get 0 i32.add", "i32 4"),
        Fault::ScanZero => old_cpu(emitted(all, "i64 0", "local.get 0 i64.clz", "i64 64")),
        Fault::MultiplyByte => emitted(&[Baseline], "i32 1", "(i32.mul (local.get 0) (i32.const 128))", "i32 128"),
        Fault::ShiftByZero => emitted(&[Baseline], "i32 77", "(drop (i32.mul (local.get 0) (local.get 0))) (i32.shl (local.get 0) (i32.const 32))", "i32 77"),
        Fault::BorrowedCount => emitted(&[Baseline], "i64 0x100000001", &under_pressure("i64.rotl"), "i64 0x2800000028"),
        Fault::DivideClobber => emitted(&[Baseline], "i64 0x100000001", &under_pressure("i64.div_u"), "i64 0x140000001e"),
        Fault::StickyBit => emitted(all, "i64 0x8000000000000401", "local.get 0 f64.convert_i64_u", "f64 0x1.0000000000001p63"),
        Fault::CeilZeroSign => old_cpu(emitted(all, "f32 -0.5", "local.get 0 f32.ceil", "f32 -0")),
        Fault::ExtremumZeros => emitted(all, "f64 0",
            "(f64.add (f64.min (local.get 0) (f64.neg (local.get 0))) (f64.min (f64.neg (local.get 0)) (local.get 0)))", "f64 -0"),
        Fault::NegatedDisplacement => emitted(&[Baseline], "i64 1", "(i64.sub (local.get 0) (i64.const -0x80000000))", "i64 0x80000001"),
        Fault::TruncateLeast => emitted(all, "f32 -2147483648", "local.get 0 i32.trunc_f32_s", "i32 -2147483648"),
        Fault::RemainderOverflow => emitted(&[Interp, Baseline], "i32 -1", "(i32.rem_s (i32.const 0x80000000) (local.get 0))", "i32 0"),
        Fault::TestByte => Witness { tiers: compilers, ..rewritten("select/fuse-test", "i32 256",
            "(select (i32.const 3) (i32.const 4) (i32.and (local.get 0) (i32.const 256)))", "i32 3") },
        Fault::ShiftSum => rewritten("fold/combine-shifts", "i32 1", "(i32.shl (i32.shl (local.get 0) (i32.const 20)) (i32.const 20))", "i32 0"),
        Fault::ExtendTwice => rewritten("fold/combine-extensions", "i32 -1", "local.get 0 i32.extend8_s i64.extend_i32_u", "i64 0xffffffff"),
        Fault::RangeSignedLoad => rewritten("ranges/known-value", "i32 -1",
            "(i32.store (i32.const 0) (local.get 0)) (i32.lt_s (i32.load8_s (i32.const 1)) (i32.const 0))", "i32 1"),
        _ if fault.breaks_convention() || fault.language().is_some() => return None,
        _ => panic!("{fault} has no witness"),
    })
}

fn witnesses() -> impl Iterator<Item = (Fault, Witness)> {
    Fault::ALL
        .iter()
        .filter_map(|&fault| Some((fault, witness(fault)?)))
}

#[test]
fn each_fault_shows_on_its_own_witness_and_on_no_other() {
    let mut surprises = Vec::new();
    for (witnessed, witness) in witnesses() {
        check(&witness.text());
        let case = Case::from_text(&witness.text()).unwrap();
        for tier in [Interp, Baseline, Optimizing] {
            let mut runtime = runtime(tier, "default");
            for (fault, _) in witnesses() {
                runtime
                    .configure(
                        &format!("fault={fault} verify=on {}", witness.settings)
                            .parse()
                            .unwrap(),
                    )
                    .unwrap();
                let is_wrong = !failures(&case, &mut runtime).is_empty();
                let should_be = fault == witnessed && witness.tiers.contains(&tier);
                // The optimiser turns that subtraction into a sum with 2^31.
                let overlaps = (fault, witnessed, tier)
                    == (Fault::Imm32Sign, Fault::NegatedDisplacement, Optimizing);
                if is_wrong != (should_be || overlaps) {
                    surprises.push(format!(
                        "{fault} in {tier:?}, on the witness of {witnessed}: {is_wrong}"
                    ));
                }
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

/// The rewrite that turns a right result into a wrong one, unless it is wrong without any.
fn blame(case: &Case, fault: Fault, settings: &str) -> Option<Rewrite> {
    let mut runtime = runtime(Optimizing, &format!("fault={fault} {settings}"));
    assert!(!failures(case, &mut runtime).is_empty(), "{fault}");
    let rewrites = runtime.rewrites().to_vec();
    let amounts: Vec<_> = (0..rewrites.len()).collect();
    let least_wrong = amounts.partition_point(|&fuel| {
        runtime
            .configure(
                &format!("fault={fault} fuel={fuel} {settings}")
                    .parse()
                    .unwrap(),
            )
            .unwrap();
        let is_right = failures(case, &mut runtime).is_empty();
        assert_eq!(runtime.rewrites(), &rewrites[..fuel]);
        is_right
    });
    least_wrong.checked_sub(1).map(|index| rewrites[index])
}

#[test]
fn bisection_names_the_guilty_rewrite() {
    for (fault, witness) in witnesses().filter(|(_, witness)| witness.tiers.contains(&Optimizing)) {
        let guilty = blame(
            &Case::from_text(&witness.text()).unwrap(),
            fault,
            witness.settings,
        );
        assert_eq!(
            guilty.map(|rewrite| rewrite.to_string()).as_deref(),
            witness.guilty,
            "{fault}"
        );
    }
}
