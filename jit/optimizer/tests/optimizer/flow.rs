//! Random programs with any control flow, reducible or not, against a plain interpreter.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tierdiff_masm::{AluOp, Condition, Shift, Sign, Size};
use tierdiff_optimizer::Type::{I32, I64};
use tierdiff_optimizer::{Access, Builder, Heap, Op, Options, Rewrite, evaluate};

use crate::machine::Machine;
use crate::speculation::with_constant;

const VARIABLES: usize = 4;
/// The program returns once it has started this many blocks.
const STEPS: u64 = 40;
const MEMORY_BYTES: usize = 24;

#[derive(Clone, Copy, Debug)]
enum Term {
    Variable(usize),
    Constant(u32),
}

/// The address is the low three bits of a term, plus an offset.
#[derive(Clone, Copy, Debug)]
struct Place(Term, i32, Size);

#[derive(Clone, Copy, Debug)]
enum Statement {
    Assign(usize, Op, Term, Term),
    Load(usize, Place, Sign),
    Store(Place, Term),
}

#[derive(Clone, Debug)]
struct Block {
    statements: Vec<Statement>,
    test: (Condition, Term, Term),
    targets: [usize; 2],
    /// A block that does not count its step may only jump forwards.
    counts: bool,
}

fn program() -> impl Strategy<Value = Vec<Block>> {
    let constants = [
        0,
        1,
        2,
        3,
        7,
        8,
        24,
        31,
        255,
        0x7fff_ffff,
        0x8000_0000,
        u32::MAX,
    ];
    let term = prop_oneof![3 => (0..VARIABLES).prop_map(Term::Variable), 2 => select(constants.to_vec()).prop_map(Term::Constant)];
    let place = (
        term.clone(),
        0..5,
        select(&[Size::S8, Size::S16, Size::S32]),
    )
        .prop_map(|(term, offset, size)| Place(term, offset, size));
    let op = prop_oneof![
        2 => select(AluOp::ALL).prop_map(Op::Alu),
        1 => select(Shift::ALL).prop_map(Op::Shift),
        1 => select(Condition::ALL).prop_map(Op::Compare),
    ];
    let statement = prop_oneof![
        4 => (0..VARIABLES, op, term.clone(), term.clone()).prop_map(|(to, op, lhs, rhs)| Statement::Assign(to, op, lhs, rhs)),
        2 => (0..VARIABLES, place.clone(), select(&[Sign::Signed, Sign::Unsigned])).prop_map(|(to, from, sign)| Statement::Load(to, from, sign)),
        1 => (place, term.clone()).prop_map(|(to, value)| Statement::Store(to, value)),
    ];
    let block = (
        vec(statement, 0..6),
        (select(Condition::ALL), term.clone(), term),
        [0..12usize, 0..12usize],
        any::<bool>(),
    );
    vec(
        block.prop_map(|(statements, test, targets, counts)| Block {
            statements,
            test,
            targets,
            counts,
        }),
        1..12,
    )
}

/// A target past the last block is the end.
fn target(program: &[Block], from: usize, holds: bool) -> usize {
    let choice = program[from].targets[usize::from(!holds)];
    if program[from].counts {
        choice % program.len()
    } else {
        (from + 1 + choice % 3).min(program.len())
    }
}

fn interpret(program: &[Block], arguments: [u64; 2], memory: &mut [u8]) -> u64 {
    let (mut variables, mut at, mut steps) = ([arguments[0], arguments[1], 0, 0], 0, 0);
    let value = |variables: &[u64], term| match term {
        Term::Variable(index) => variables[index],
        Term::Constant(bits) => u64::from(bits),
    };
    let bytes = |variables: &[u64], Place(index, offset, size)| {
        let start = value(variables, index) as usize % 8 + offset as usize;
        start..start + usize::from(size.bytes())
    };
    while let Some(block) = program.get(at) {
        steps += u64::from(block.counts);
        if steps == STEPS {
            break;
        }
        for &statement in &block.statements {
            match statement {
                Statement::Assign(to, op, lhs, rhs) => {
                    variables[to] =
                        evaluate(op, I32, I32, value(&variables, lhs), value(&variables, rhs))
                            .unwrap();
                }
                Statement::Load(to, from, sign) => {
                    let bits = memory[bytes(&variables, from)]
                        .iter()
                        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                    variables[to] = evaluate(Op::Extend(from.2, sign), I32, I32, bits, 0).unwrap();
                }
                Statement::Store(to, stored) => {
                    let range = bytes(&variables, to);
                    memory[range.clone()]
                        .copy_from_slice(&value(&variables, stored).to_le_bytes()[..range.len()]);
                }
            }
        }
        let (condition, lhs, rhs) = block.test;
        let holds = evaluate(
            Op::Compare(condition),
            I32,
            I32,
            value(&variables, lhs),
            value(&variables, rhs),
        );
        at = target(program, at, holds == Some(1));
    }
    variables
        .iter()
        .fold(0u32, |hash, &value| {
            hash.wrapping_mul(31).wrapping_add(value as u32)
        })
        .into()
}

fn build(builder: &mut Builder, program: &[Block]) {
    let (variables, steps) = (
        [(); VARIABLES].map(|()| builder.variable(I32)),
        builder.variable(I32),
    );
    let blocks: Vec<_> = (0..=program.len()).map(|_| builder.block()).collect();
    let (memory, end) = (builder.parameter(2), blocks[program.len()]);
    let value = |builder: &mut Builder, term| match term {
        Term::Variable(index) => builder.get(variables[index]),
        Term::Constant(bits) => builder.constant(I32, bits.into()),
    };
    let compute = |builder: &mut Builder, op, lhs, rhs| {
        let operands = [value(builder, lhs), value(builder, rhs)];
        builder.add(op, I32, &operands)
    };
    let address = |builder: &mut Builder, Place(index, offset, size)| {
        let index = compute(builder, Op::Alu(AluOp::And), index, Term::Constant(7));
        (
            Access {
                is_always_valid: true,
                ..Access::new(Heap(0), size, offset)
            },
            Some(index),
        )
    };

    (0..2).for_each(|index| builder.set(variables[index], builder.parameter(index)));
    builder.jump(blocks[0]);
    for (at, block) in program.iter().enumerate() {
        builder.start(blocks[at]);
        if block.counts {
            let (so_far, rest) = (builder.get(steps), builder.block());
            let next = with_constant(builder, Op::Alu(AluOp::Add), so_far, 1);
            builder.set(steps, next);
            let is_over = with_constant(builder, Op::Compare(Condition::Equal), next, STEPS);
            builder.branch(is_over, end, rest);
            builder.start(rest);
        }
        for &statement in &block.statements {
            match statement {
                Statement::Assign(to, op, lhs, rhs) => {
                    let result = compute(builder, op, lhs, rhs);
                    builder.set(variables[to], result);
                }
                Statement::Load(to, from, sign) => {
                    let (access, index) = address(builder, from);
                    let result = builder.load(I32, Access { sign, ..access }, memory, index);
                    builder.set(variables[to], result);
                }
                Statement::Store(to, stored) => {
                    let ((access, index), stored) = (address(builder, to), value(builder, stored));
                    builder.store(stored, access, memory, index);
                }
            }
        }
        let holds = compute(
            builder,
            Op::Compare(block.test.0),
            block.test.1,
            block.test.2,
        );
        builder.branch(
            holds,
            blocks[target(program, at, true)],
            blocks[target(program, at, false)],
        );
    }
    builder.start(end);
    let hash = variables
        .iter()
        .fold(builder.constant(I32, 0), |hash, &variable| {
            let operands = [
                with_constant(builder, Op::Alu(AluOp::Mul), hash, 31),
                builder.get(variable),
            ];
            builder.add(Op::Alu(AluOp::Add), I32, &operands)
        });
    builder.ret(&[hash]);
}

/// Gives the rewrites that were made.
fn check(
    machine: &mut Machine,
    options: Options,
    program: &[Block],
    argument: u32,
) -> Vec<Rewrite> {
    machine.compile(options, [I32, I32, I64], |builder| build(builder, program));
    for [first, second] in
        [[0, 1], [argument, 7], [u32::MAX, argument >> 28]].map(|pair| pair.map(u64::from))
    {
        let mut expected: [u8; MEMORY_BYTES] = std::array::from_fn(|index| (index * 93) as u8);
        let mut memory = expected;
        let result = machine.run([first, second, memory.as_mut_ptr() as u64]);
        assert_eq!(
            (result, memory),
            (interpret(program, [first, second], &mut expected), expected),
            "{options:?}"
        );
    }
    machine.optimizer.rewrites().to_vec()
}

#[test]
fn any_amount_of_fuel_gives_the_first_rewrites_and_the_same_result() {
    let machine = std::cell::RefCell::new(Machine::new());
    proptest!(crate::seeded(3000), |(program in program(), argument: u32, share: prop::sample::Index)| {
        let machine = &mut machine.borrow_mut();
        let all = check(machine, Options::default(), &program, argument);
        let count = share.index(all.len() + 1);
        let options = Options { fuel: Some(count as u64), registers: Some(0), ..Options::default() };
        assert_eq!(check(machine, options, &program, argument), all[..count]);
    });
}
