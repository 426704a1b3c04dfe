//! The ways in which two correct engines may differ on a module that the oracle does not cover.
//!
//! Without the oracle nobody knows which values a module computes, so this goes by the operators
//! that it contains, and errs towards allowing a difference.

use tierdiff_languages::observation::{Difference, Observation, Outcome, Place};
use tierdiff_languages::wasm::{FloatFormat, Script, Value};
use wasmparser::{Operator, Parser, Payload};

/// The ends of the names of the float operators that may choose a NaN's bits.
const MAKES_NAN: [&str; 11] = [
    "Add", "Sub", "Mul", "Div", "Sqrt", "Min", "Max", "Ceil", "Floor", "Trunc", "Nearest",
];

#[derive(Default)]
struct Operators {
    make_nan: bool,
    /// Ones that turn a float's bits into something other than a NaN.
    expose_bits: bool,
    /// Ones whose result is the engine's choice whatever the operands.
    are_open: bool,
}

pub fn allows(script: &Script, runs: [&Observation; 2], difference: &Difference) -> bool {
    let mut operators = Operators::default();
    let read = script
        .binaries()
        .try_for_each(|b| operators.read(b.bytes()));
    let both_nan = || {
        runs.iter()
            .all(|run| value_at(run, difference).is_some_and(is_nan))
    };
    read.is_err()
        || operators.are_open
        || operators.make_nan && (operators.expose_bits || both_nan())
}

/// For a host call, whose difference may be in any argument, its first NaN.
fn value_at(run: &Observation, difference: &Difference) -> Option<Value> {
    let event = run.events.get(difference.step)?;
    match (difference.place, &event.outcome) {
        (Place::Result(position), Outcome::Values(values)) => values.get(position).copied(),
        (Place::HostCall(position), _) => {
            let mut arguments = event.host_calls.get(position)?.args.iter().copied();
            arguments.find(|&value| is_nan(value))
        }
        _ => None,
    }
}

pub fn is_nan(value: Value) -> bool {
    value.ty.is_float() && FloatFormat::of(value.ty).is_nan(value.bits)
}

impl Operators {
    fn read(&mut self, module: &[u8]) -> wasmparser::Result<()> {
        for payload in Parser::new(0).parse_all(module) {
            if let Payload::CodeSectionEntry(body) = payload? {
                for operator in body.get_operators_reader()? {
                    match name(&operator?) {
                        Some(name) => self.add(name),
                        None => self.are_open = true,
                    }
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str) {
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        if name.starts_with("F32") || name.starts_with("F64") {
            let chooses = MAKES_NAN.iter().any(|end| name.ends_with(end));
            self.make_nan |= chooses && !has(&["PMin", "PMax"]) || has(&["Promote", "Demote"]);
            self.expose_bits |= has(&["Store", "Copysign", "x2", "x4"]);
        }
        self.expose_bits |= has(&["ReinterpretF"]);
        self.are_open |= has(&["Relaxed", "MemoryGrow", "TableGrow", "AtomicWait"]);
    }
}

/// wasmparser's name for an operator, such as `F32x4Add`.
fn name(operator: &Operator<'_>) -> Option<&'static str> {
    macro_rules! names {
        ($(@$proposal:ident $op:ident $({ $($field:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            match operator {
                $(Operator::$op { .. } => Some(stringify!($op)),)*
                _ => None,
            }
        };
    }
    wasmparser::for_each_operator!(names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use tierdiff_languages::observation::Comparison;
    use tierdiff_languages::wasm::{Case, ValType};

    const NANS: [u64; 2] = [0x7fc0_0000, 0xffc0_0000];

    /// Whether a module with this code may give either of two results.
    fn may_give(code: &str, ty: ValType, results: [u64; 2]) -> bool {
        let text = format!("(module (memory 1) (func unreachable {code} unreachable))");
        let [left, right] = results.map(|bits| Observation {
            events: vec![Outcome::Values(vec![Value::new(ty, bits)]).into()],
        });
        let Comparison::Differs(differences) = left.compare(&right) else {
            panic!("the results must differ");
        };
        let script = Case::from_text(&text).unwrap().script;
        allows(&script, [&left, &right], &differences[0])
    }

    #[test]
    fn only_a_nan_that_was_computed_may_differ() {
        assert!(may_give("f32.add", ValType::F32, NANS));
        assert!(!may_give("f32.neg", ValType::F32, NANS));
        assert!(!may_give("f32.add", ValType::F32, [NANS[0], 0]));
    }

    #[test]
    fn an_integer_may_differ_only_through_an_open_operator() {
        for (code, open) in [
            ("i32x4.add", false),
            ("f32x4.pmin", false),
            ("i32.reinterpret_f32", false),
            ("f32.sqrt i32.trunc_sat_f32_s", false),
            ("f32.sqrt i32.reinterpret_f32", true),
            ("f64.promote_f32 f64.store", true),
            ("f32.div f32.copysign", true),
            ("f64x2.mul", true),
            ("i8x16.relaxed_swizzle", true),
            ("memory.grow", true),
        ] {
            assert_eq!(may_give(code, ValType::I32, [0, 1]), open, "{code}");
        }
    }
}
