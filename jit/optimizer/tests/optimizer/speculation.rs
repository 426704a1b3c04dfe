//! What a speculating tier needs: exits, moving objects, exceptions and entry in mid-loop.

use tierdiff_masm::{AluOp, Condition, Sign, Size};
use tierdiff_optimizer::Type::{F64, I32, I64, Tagged, Void};
use tierdiff_optimizer::{
    Access, Builder, CallSite, Candidate, Heap, Op, Options, Rewrite, Value, Variable,
};

use crate::machine::{Callee, EXITED, Machine, all_options, call_of};

const FIELD: Access = Access::new(Heap(0), Size::S64, 0);

pub fn with_constant(builder: &mut Builder, op: Op, lhs: Value, rhs: u64) -> Value {
    let ty = builder.type_of(lhs);
    let rhs = builder.constant(ty, rhs);
    builder.add(
        op,
        if matches!(op, Op::Compare(_)) {
            I32
        } else {
            ty
        },
        &[lhs, rhs],
    )
}

fn guard_below(builder: &mut Builder, value: Value, limit: u64, resume: u32, values: &[Value]) {
    let holds = with_constant(builder, Op::Compare(Condition::Below), value, limit);
    let state = builder.state(resume, values);
    builder.add(Op::Guard, Void, &[holds, state]);
}

fn add_to(builder: &mut Builder, variable: Variable, amount: Value) -> Value {
    let old = builder.get(variable);
    let new = builder.add(Op::Alu(AluOp::Add), I64, &[old, amount]);
    builder.set(variable, new);
    new
}

/// Ends a loop's body: it goes round again while the counter, plus one, is below the limit.
fn count_up(
    builder: &mut Builder,
    counter: Variable,
    limit: Value,
    header: tierdiff_optimizer::Block,
) {
    let (one, after) = (builder.constant(I64, 1), builder.block());
    let next = add_to(builder, counter, one);
    let goes_on = builder.add(Op::Compare(Condition::Below), I32, &[next, limit]);
    builder.branch(goes_on, header, after);
    builder.start(after);
}

fn candidate(unit: u32, site: CallSite) -> Candidate {
    Candidate {
        unit,
        size: 1,
        is_hot: false,
        site,
    }
}

#[test]
fn an_exit_recovers_values_that_only_its_state_uses() {
    let mut machine = Machine::new();
    for options in all_options() {
        machine.compile(options, [I64; 3], |builder| {
            let (x, y) = (builder.parameter(0), builder.parameter(1));
            // More than there are registers, with a repeat, a constant and a float.
            let mut values: Vec<_> = (0..12)
                .map(|k| with_constant(builder, Op::Alu(AluOp::Mul), y, k % 11))
                .collect();
            values.push(builder.add(Op::ToFloat(Sign::Signed), F64, &[y]));
            guard_below(builder, x, 10, 77, &values);
            guard_below(builder, x, 10, 78, &[]);
            builder.ret(&[x]);
        });
        assert!(machine.has_made(Rewrite::ReuseCheck) || options != Options::default());
        assert_eq!(machine.run([9, 5, 0]), 9);
        assert_eq!(machine.run([10, 5, 0]), EXITED);
        let values = (0..12)
            .map(|k| 5 * (k % 11))
            .chain([5f64.to_bits()])
            .collect();
        assert_eq!(machine.recovered_frames(), [(0, 77, values)], "{options:?}");
    }
}

#[test]
fn an_exit_from_inlined_functions_recovers_every_frame() {
    let mut machine = Machine::new();
    for registers in [None, Some(0)] {
        machine.compile(
            Options {
                registers,
                ..Options::default()
            },
            [I64; 3],
            |builder| {
                let mut value = builder.parameter(0);
                for unit in [1, 2] {
                    let state = Some(builder.state(10 * unit, &[value]));
                    assert!(builder.begin_inlining(
                        candidate(
                            unit,
                            CallSite {
                                state,
                                handler: None
                            }
                        ),
                        [I64]
                    ));
                    value = with_constant(builder, Op::Alu(AluOp::Add), value, 100);
                }
                guard_below(builder, value, 205, 30, &[value, builder.parameter(1)]);
                let mut results = vec![value];
                for _ in 0..2 {
                    builder.ret(&std::mem::take(&mut results));
                    builder.end_inlining(&mut results);
                }
                builder.ret(&results);
            },
        );
        assert_eq!(machine.run([4, 8, 0]), 204);
        assert_eq!(machine.run([5, 8, 0]), EXITED);
        assert_eq!(
            machine.recovered_frames(),
            [(0, 10, vec![5]), (1, 20, vec![105]), (2, 30, vec![205, 8])]
        );
    }
}

#[test]
fn a_guard_that_leaves_a_loop_exits_before_it() {
    let mut machine = Machine::new();
    machine.compile(Options::default(), [I64; 3], |builder| {
        let (x, limit, counter, header) = (
            builder.parameter(0),
            builder.parameter(1),
            builder.variable(I64),
            builder.block(),
        );
        let before = builder.state(1, &[limit]);
        builder.add(Op::Checkpoint, Void, &[before]);
        builder.jump(header);
        builder.start(header);
        let count = builder.get(counter);
        guard_below(builder, x, 10, 2, &[count]);
        guard_below(builder, count, 50, 3, &[count]);
        count_up(builder, counter, limit, header);
        builder.ret(&[count]);
    });
    assert!(machine.has_made(Rewrite::HoistCheck));
    assert_eq!(machine.run([0, 7, 0]), 6);
    assert_eq!(
        (machine.run([10, 7, 0]), machine.recovered_frames()),
        (EXITED, vec![(0, 1, vec![7])])
    );
    assert_eq!(
        (machine.run([0, 70, 0]), machine.recovered_frames()),
        (EXITED, vec![(0, 3, vec![50])])
    );
}

#[test]
fn pointers_follow_their_objects_across_a_collection() {
    let mut machine = Machine::new();
    for options in all_options() {
        // The first object is used straight after the call, the second in a later block and
        // through a phi, and the third only by an exit.
        machine.compile(options, [Tagged; 3], |builder| {
            let [first, second, third] = [0, 1, 2].map(|index| builder.parameter(index));
            let (chosen, join, other) =
                (builder.variable(Tagged), builder.block(), builder.block());
            let before = builder.load(I64, FIELD, first, None);
            builder.call(
                call_of(Callee::Collect),
                CallSite::default(),
                (&mut Vec::new(), 0),
                [],
            );
            let after = builder.load(I64, FIELD, first, None);
            guard_below(builder, after, 1000, 0, &[third]);
            builder.set(chosen, first);
            let is_odd = builder.add(Op::Extend(Size::S8, Sign::Unsigned), I32, &[after]);
            builder.branch(is_odd, other, join);
            builder.start(other);
            builder.set(chosen, second);
            builder.jump(join);
            builder.start(join);
            let object = builder.get(chosen);
            let last = builder.load(I64, FIELD, object, None);
            let sum = builder.add(Op::Alu(AluOp::Add), I64, &[before, after]);
            let sum = builder.add(Op::Alu(AluOp::Add), I64, &[sum, last]);
            builder.ret(&[sum]);
        });
        let heap = &machine.runtime.heap;
        let objects = [0, 1, 2].map(|index| heap[index].as_ptr() as u64);
        for (contents, result) in [([1, 20], 22), ([256, 20], 768), ([1000, 20], EXITED)] {
            heap.iter()
                .zip(contents)
                .for_each(|(cell, value)| cell.set(value));
            assert_eq!(machine.run(objects), result, "{options:?}");
        }
        assert_eq!(
            machine.recovered_frames(),
            [(0, 0, vec![heap[6].as_ptr() as u64])]
        );
    }
}

#[test]
fn a_handler_sees_the_variables_of_the_call_that_threw() {
    let mut machine = Machine::new();
    for options in all_options() {
        machine.compile(options, [I64; 3], |builder| {
            let (total, handler) = (builder.variable(I64), builder.block());
            let site = CallSite {
                state: None,
                handler: Some(handler),
            };
            for index in 0..2 {
                add_to(builder, total, builder.parameter(2));
                // The second call is in an inlined function, which has no handler of its own.
                let is_inlined = index == 1 && builder.begin_inlining(candidate(1, site), [I64]);
                let mut stack = vec![builder.parameter(index)];
                builder.call(
                    call_of(Callee::ThrowIf),
                    if is_inlined {
                        CallSite::default()
                    } else {
                        site
                    },
                    (&mut stack, 0),
                    [I64],
                );
                if is_inlined {
                    builder.ret(&std::mem::take(&mut stack));
                    builder.end_inlining(&mut stack);
                }
                add_to(builder, total, stack[0]);
            }
            let result = builder.get(total);
            builder.ret(&[result]);
            builder.start(handler);
            // This call faults unless the stack pointer has been put right.
            builder.call(
                call_of(Callee::Collect),
                CallSite::default(),
                (&mut Vec::new(), 0),
                [],
            );
            let so_far = builder.get(total);
            let result = with_constant(builder, Op::Alu(AluOp::Add), so_far, 5000);
            builder.ret(&[result]);
        });
        let results = [[0, 0, 7], [1, 0, 7], [0, 1, 7]].map(|arguments| machine.run(arguments));
        assert_eq!(results, [214, 5007, 5114], "{options:?}");
    }
}

#[test]
fn a_loop_entry_starts_in_the_middle_of_a_nest() {
    let mut machine = Machine::new();
    for options in all_options() {
        machine.compile(options, [I64; 3], |builder| {
            let variables @ [row, column, total] = [(); 3].map(|()| builder.variable(I64));
            let [outer, inner] = [(); 2].map(|()| builder.block());
            let (zero, limit) = (builder.constant(I64, 0), builder.constant(I64, 4));
            (0..)
                .zip(variables)
                .for_each(|(index, variable)| builder.set(variable, builder.parameter(index)));
            builder.jump(inner);

            builder.start(outer);
            builder.set(column, zero);
            builder.jump(inner);
            builder.start(inner);
            let factors = [builder.get(row), builder.get(column)];
            let product = builder.add(Op::Alu(AluOp::Mul), I64, &factors);
            let sum = add_to(builder, total, product);
            count_up(builder, column, limit, inner);
            count_up(builder, row, limit, outer);
            builder.ret(&[sum]);
        });
        assert_eq!(
            machine.run([2, 3, 1000]),
            1000 + 2 * 3 + 3 * (1 + 2 + 3),
            "{options:?}"
        );
    }
}
