//! Finding out what a tier accepts, by giving it a small module for each feature.

use super::Wasm;
use crate::{Ending, Tester, TierId};
use anyhow::{Result, anyhow};
use tierdiff_generators::wasm::Options;
use tierdiff_languages::wasm::{Case, Feature};

/// The loop is long enough for the core's tier `tiered` to climb.
const SMOKE_TEST: &str = r#"
    (func $twice (param i32) (result i32) (i32.add (local.get 0) (local.get 0)))
    (func (export "answer") (result i32) (local i32)
      (loop (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 21))))
      (call $twice (local.get 0)))"#;

const HOST_CALLS: &str = r#"
    (import "host" "log" (func $log (param i32 i64 f32 f64) (result i64)))
    (func (export "f") (drop (call $log (i32.const 1) (i64.const 2) (f32.const 3) (f64.const 4))))"#;

/// A feature's name, and a module with every kind of thing that it adds.
fn sample(feature: Feature) -> (&'static str, &'static str) {
    match feature {
        Feature::SignExtension => (
            "sign extension",
            "(func (param i32 i64)
               (drop (i32.extend8_s (local.get 0))) (drop (i64.extend32_s (local.get 1))))",
        ),
        Feature::SaturatingConversions => (
            "saturating conversions",
            "(func (param f32 f64)
               (drop (i32.trunc_sat_f32_s (local.get 0))) (drop (i64.trunc_sat_f64_u (local.get 1))))",
        ),
        Feature::MultiValue => (
            "multi-value",
            "(func (param i32) (result i32 f64)
               (local.get 0) (loop (param i32) (result i32 f64) (f64.const 1)))",
        ),
        Feature::BulkMemory => (
            "bulk memory",
            r#"(memory 1) (table 1 funcref) (data $data "x") (elem $elem func $f)
               (func $f (param $n i32)
                 (memory.fill (local.get $n) (local.get $n) (local.get $n))
                 (memory.copy (local.get $n) (local.get $n) (local.get $n))
                 (memory.init $data (local.get $n) (local.get $n) (local.get $n))
                 (table.copy (local.get $n) (local.get $n) (local.get $n))
                 (table.init $elem (local.get $n) (local.get $n) (local.get $n))
                 (data.drop $data) (elem.drop $elem))"#,
        ),
        Feature::ReferenceTypes => (
            "reference types",
            "(table $funcs 1 funcref) (table $things 1 externref) (elem declare func $f)
             (global $thing (mut externref) (ref.null extern))
             (func $f (param $n i32) (param $thing externref)
               (table.set $funcs (local.get $n) (ref.func $f))
               (table.fill $things (local.get $n) (global.get $thing) (table.size $funcs))
               (drop (table.grow $funcs (ref.null func) (ref.is_null (local.get $thing))))
               (global.set $thing (select (result externref)
                 (table.get $things (local.get $n)) (ref.null extern) (local.get $n))))",
        ),
        Feature::Simd => (
            "SIMD",
            "(memory 1) (global $g (mut v128) (v128.const i64x2 1 2))
             (func (param v128) (result v128)
               (global.set $g (i64x2.extmul_low_i32x4_u (local.get 0) (global.get $g)))
               (v128.load8_lane 1 (i32.const 0) (f64x2.promote_low_f32x4 (local.get 0))))",
        ),
        Feature::TailCalls => (
            "tail calls",
            "(table 1 funcref) (func $f (return_call_indirect (i32.const 0))) (func (return_call $f))",
        ),
    }
}

fn case(fields: &str) -> Result<Case> {
    Case::from_text(&format!("(module {fields})")).map_err(|error| anyhow!(error))
}

pub fn smoke_test() -> Result<Case> {
    case(SMOKE_TEST)
}

pub fn to_tier(options: &mut Options, tester: &Tester<Wasm>, tier: TierId) -> Result<Vec<String>> {
    let mut lacks = Vec::new();
    // Only a refusal counts. A crash or a wrong result is a bug, for the campaign to find.
    let mut accepts = |(name, fields): (&str, &str)| {
        let judgements = tester.test(&tester.trial(case(fields)?)?, &[tier])?;
        let refused = matches!(judgements[0].ending, Ending::Unsupported(_));
        lacks.extend(refused.then(|| name.to_owned()));
        anyhow::Ok(!refused)
    };
    let mut features = Vec::new();
    for feature in options.features.iter() {
        features.extend(accepts(sample(feature))?.then_some(feature));
    }
    options.features = features.into();
    options.host_calls &= accepts(("host calls", HOST_CALLS))?;
    Ok(lacks)
}
