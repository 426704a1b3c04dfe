//! Shapes of program that the specification's tests hardly reach.

use tierdiff_languages::observation::Outcome;
use tierdiff_languages::wasm::{Case, NumOp, ValType, Value, boundary};

use crate::{check, runtimes};

/// The specification's tests pass operands as parameters. Here the interpreter's answers, which
/// those tests vouch for, are asked of the folder and of the forms with a constant on either side.
#[test]
fn constants_give_the_same_results_as_variables() {
    let mut runtimes: Vec<_> = runtimes("verify=on").collect();
    for &op in NumOp::ALL {
        let mut functions = String::new();
        let (ty, result) = (op.params()[0], op.result());
        let constants: Vec<_> = boundary::values(ty)[..boundary::COMMON]
            .iter()
            .map(|&bits| Value::new(ty, bits).literal().to_string())
            .collect();
        let operands: Vec<Vec<&String>> = match op.params().len() {
            1 => constants.iter().map(|only| vec![only]).collect(),
            _ => constants
                .iter()
                .flat_map(|lhs| constants.iter().map(move |rhs| vec![lhs, rhs]))
                .collect(),
        };
        for (index, operands) in operands.iter().enumerate() {
            // Each bit of the form says whether one operand is hidden from the compiler.
            for form in 0..(1 << operands.len()) - 1 {
                let operand = |(position, constant)| match form >> position & 1 {
                    0 => format!("{constant} "),
                    _ => format!("{constant} call $hide "),
                };
                let pushes: String = operands.iter().enumerate().map(operand).collect();
                functions += &format!(
                    r#"(func (export "{index} {form}") (result {result}) {pushes} {})"#,
                    op.name()
                );
            }
        }
        let text =
            format!("(module (func $hide (param {ty}) (result {ty}) local.get 0) {functions})");
        let script = Case::from_text(&text).unwrap().script;

        let mut outcomes = runtimes.iter_mut().map(|(_, name, runtime)| {
            runtime.reset();
            let events = script.run(runtime).unwrap().events.into_iter();
            (
                &*name,
                events
                    .map(|event| without_nan_payloads(event.outcome))
                    .collect::<Vec<_>>(),
            )
        });
        let (_, expected) = outcomes.next().unwrap();
        for (name, outcomes) in outcomes {
            for (step, (outcome, expected)) in
                script.steps.iter().zip(outcomes.iter().zip(&expected))
            {
                assert_eq!(outcome, expected, "{name}: {}, {step}", op.name());
            }
        }
    }
}

fn without_nan_payloads(outcome: Outcome) -> Outcome {
    let Outcome::Values(values) = outcome else {
        return outcome;
    };
    let plain = |value: Value| match value.ty {
        ValType::F32 if f32::from_bits(value.bits as u32).is_nan() => Value::new(value.ty, !0),
        ValType::F64 if f64::from_bits(value.bits).is_nan() => Value::new(value.ty, !0),
        _ => value,
    };
    Outcome::Values(values.into_iter().map(plain).collect())
}

/// Twelve values of each bank, so that some of both go on the stack.
fn mixed_types() -> Vec<&'static str> {
    ["i32", "f64", "i64", "f32"].repeat(6)
}

fn numbered(types: &[&str], numbers: impl Iterator<Item = usize>) -> String {
    numbers
        .map(|number| format!("({}.const {number})", types[number]))
        .collect()
}

#[test]
fn arguments_and_results_are_permuted_through_registers_and_stack() {
    let types = mixed_types();
    let (list, count) = (types.join(" "), types.len());
    let rotated = |by: usize| (0..count).map(move |position| (position + by) % count);
    let gets: String = rotated(4)
        .map(|local| format!("local.get {local} "))
        .collect();
    check(&format!(
        r#"(module $callee (func (export "rotate") (param {list}) (result {list}) {gets}))
           (register "callee")
           (module
             (type $all (func (param {list}) (result {list})))
             (import "callee" "rotate" (func $rotate (type $all)))
             (table funcref (elem $rotate))
             (func (export "f") (type $all)
               {gets} call $rotate
               block (type $all) i32.const 0 call_indirect (type $all) local.get 2 i32.wrap_i64 br_if 0 unreachable end))
           (assert_return (invoke "f" {}) {})"#,
        numbered(&types, 0..count),
        numbered(&types, rotated(12)),
    ));
}

#[test]
fn a_host_function_sees_every_argument_and_returns_zeros() {
    let types = mixed_types();
    let (list, arguments) = (types.join(" "), numbered(&types, 0..types.len()));
    let case = Case::from_text(&format!(
        r#"(module (import "host" "log" (func $log (param {list}) (result {list})))
                   (func (export "f") (result {list}) {arguments} call $log))"#
    ))
    .unwrap();
    for (_, name, mut runtime) in runtimes("verify=on") {
        let event = case.script.run(&mut runtime).unwrap().events.remove(1);
        let logged = &event.host_calls[0].args;
        let literals: String = logged
            .iter()
            .map(|value| format!("({})", value.literal()))
            .collect();
        assert_eq!(literals.replace(".0", ""), arguments, "{name}");
        let zeros = logged.iter().map(|value| Value::zero(value.ty)).collect();
        assert_eq!(event.outcome, Outcome::Values(zeros), "{name}");
    }
}

#[test]
fn growth_by_another_instance_is_seen_at_once() {
    check(
        r#"(module (memory (export "memory") 1) (table (export "table") 1 funcref)
             (func (export "grow")
               (drop (memory.grow (i32.const 500)))
               (drop (table.grow (ref.null func) (i32.const 5000)))))
           (register "owner")
           (module
             (import "owner" "memory" (memory 1))
             (import "owner" "table" (table 1 funcref))
             (import "owner" "grow" (func $grow))
             (func (export "f") (result i32 i32 i32)
               (i32.store (i32.const 8) (i32.const 42))
               (call $grow)
               (i32.load (i32.const 8))
               (i32.load (i32.const 30000000))
               (ref.is_null (table.get (i32.const 5000)))))
           (assert_return (invoke "f") (i32.const 42) (i32.const 0) (i32.const 1))"#,
    );
}
