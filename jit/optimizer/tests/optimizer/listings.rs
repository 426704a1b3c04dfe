//! Snapshots of MIR and LIR. `cargo insta review` refreshes them.

use tierdiff_masm::{AluOp, Condition, Division, Scale, Size};
use tierdiff_optimizer::Type::{I32, I64, Tagged, Void};
use tierdiff_optimizer::{Access, Builder, CallSite, Hazards, Heap, Op, Options, TrapCode, Type};

use crate::machine::{Callee, Machine, call_of};
use crate::speculation::with_constant;

fn listing(parameters: [Type; 3], build: impl FnOnce(&mut Builder)) -> String {
    let mut machine = Machine::new();
    machine.compile(Options::default(), parameters, build);
    let optimizer = &machine.optimizer;
    let rewrites: Vec<_> = optimizer
        .rewrites()
        .iter()
        .map(ToString::to_string)
        .collect();
    format!(
        "{}\n\n{}\n{}",
        rewrites.join("\n"),
        optimizer.mir(),
        optimizer.lir()
    )
}

/// `for i in 0..100 { assert!(i < 200); sum += array[i] * (x / 7) }`
#[test]
fn a_counted_loop() {
    let listing = listing([I64, I32, I32], |builder| {
        let (counter, sum, header, after) = (
            builder.variable(I32),
            builder.variable(I32),
            builder.block(),
            builder.block(),
        );
        builder.jump(header);
        builder.start(header);
        let index = builder.get(counter);
        let is_outside = with_constant(builder, Op::Compare(Condition::AboveOrEqual), index, 200);
        builder.add(Op::TrapIf(TrapCode(1)), Void, &[is_outside]);
        let access = Access {
            scale: Scale::Four,
            ..Access::new(Heap(0), Size::S32, 0)
        };
        let element = builder.load(I32, access, builder.parameter(0), Some(index));
        let divide = Op::Divide(
            Division::SignedQuotient,
            Hazards {
                zero: Some(TrapCode(2)),
                overflow: Some(TrapCode(3)),
            },
        );
        let factor = with_constant(builder, divide, builder.parameter(1), 7);
        let terms = [
            builder.get(sum),
            builder.add(Op::Alu(AluOp::Mul), I32, &[element, factor]),
        ];
        let total = builder.add(Op::Alu(AluOp::Add), I32, &terms);
        let next = with_constant(builder, Op::Alu(AluOp::Add), index, 1);
        builder.set(sum, total);
        builder.set(counter, next);
        let goes_on = with_constant(builder, Op::Compare(Condition::NotEqual), next, 100);
        builder.branch(goes_on, header, after);
        builder.start(after);
        builder.ret(&[total]);
    });
    insta::assert_snapshot!(listing);
}

#[test]
fn a_guard_and_a_safepoint() {
    let listing = listing([Tagged, Tagged, I32], |builder| {
        let (object, other) = (builder.parameter(0), builder.parameter(1));
        let shape = builder.load(I32, Access::new(Heap(0), Size::S32, 0), object, None);
        let is_expected = with_constant(builder, Op::Compare(Condition::Equal), shape, 42);
        let state = builder.state(3, &[object, other]);
        builder.add(Op::Guard, Void, &[is_expected, state]);
        let site = CallSite {
            state: Some(builder.state(4, &[other])),
            handler: None,
        };
        builder.call(call_of(Callee::Collect), site, (&mut Vec::new(), 0), []);
        let field = builder.load(Tagged, Access::new(Heap(1), Size::S64, 8), object, None);
        builder.ret(&[field]);
    });
    insta::assert_snapshot!(listing);
}
