//! Every operation of the MacroAssembler, each with the wasm operator that says what it must do.
//!
//! Families are gone through by their `ALL` and matched without a wildcard, so a new member does not
//! compile until it has a reference. A test fails for a new method that no check calls.

mod control;
mod floats;
mod integers;
mod predicates;

use super::operation::Operation;
use crate::Model;
use tierdiff_languages::wasm::{LoadOp, NumOp};
use tierdiff_masm::{Precision, Sign, Size, Width};

const SIZES: [Size; 4] = [Size::S8, Size::S16, Size::S32, Size::S64];
const WIDTHS: [Width; 2] = [Width::W32, Width::W64];
const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];
const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    for add in [integers::add, floats::add, predicates::add, control::add] {
        add(&mut all);
    }
    all
}

/// The wasm operator with this name.
fn wasm(name: &str) -> NumOp {
    let found = NumOp::ALL.iter().find(|op| op.name() == name);
    *found.unwrap_or_else(|| panic!("wasm has no {name}"))
}

/// The integer operator for this size. The narrow sizes use that of 32 bits.
fn wasm_int(size: impl Into<Size>, stem: &str) -> NumOp {
    wasm(&format!("i{}.{stem}", size.into().bits().max(32)))
}

fn wasm_float(precision: Precision, stem: &str) -> NumOp {
    wasm(&format!("f{}.{stem}", precision.width().bits()))
}

/// The end of a wasm operator's name.
fn s_or_u(sign: Sign) -> char {
    ['s', 'u'][sign as usize]
}

fn sign_of(op: NumOp) -> Option<Sign> {
    let is_its_sign = |&sign: &Sign| op.name().ends_with(&format!("_{}", s_or_u(sign)));
    SIGNS.into_iter().find(is_its_sign)
}

fn float_name(precision: Precision) -> &'static str {
    ["float", "double"][precision as usize]
}

/// A number of this size, as 64 bits.
fn widen(model: Model, size: Size, sign: Sign, bits: u64) -> u64 {
    use LoadOp::*;
    let loads = [
        [I64Load8S, I64Load8U],
        [I64Load16S, I64Load16U],
        [I64Load32S, I64Load32U],
        [I64Load, I64Load],
    ];
    model.extend(loads[size as usize][sign as usize], bits)
}
