//! The operand forms of an operation: where each operand is, and which of them share a register.

use super::operation::{Input, MOST_INPUTS, Operation, Output, Places};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::Rng;
use tierdiff_masm::Gpr::{self, *};
use tierdiff_masm::Scale;

/// First those that instructions insist on, and last the one that a frame takes.
const GPRS: [Gpr; 13] = [
    Rax, Rcx, Rdx, Rbx, Rsi, Rdi, R8, R9, R12, R13, R14, R15, Rbp,
];
const INSISTED: usize = 3;
const FPRS: usize = 14;
/// An operation with fewer shapes than this has each several times over, in other registers.
const LEAST_FORMS: usize = 600;
/// The ends of each size of displacement.
const DISPLACEMENTS: [i32; 10] = [0, 0, 0, 8, 127, 128, -128, -129, i32::MAX, i32::MIN];
const SCALES: [Scale; 4] = [Scale::One, Scale::Two, Scale::Four, Scale::Eight];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// By its number in the input's bank.
    Register(usize),
    Constant,
    /// The displacement is only a wish: it gives way if the registers already have their values.
    Memory {
        base: Gpr,
        index: Option<(Gpr, Scale)>,
        displacement: i32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    /// By its number in the output's bank.
    pub dst: usize,
    pub inputs: [Place; MOST_INPUTS],
}

/// The part that an input's register plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Constant,
    Base,
    Index,
    /// Memory that is reached from rsp.
    Stack,
}

/// A form with its registers as numbers that are yet to be turned into real ones. Equal numbers in
/// one bank are the same register.
#[derive(Clone, Debug)]
pub struct Shape {
    pub dst: usize,
    pub inputs: Vec<(Role, usize)>,
}

impl Place {
    /// 0 for a register, 1 for a constant, 2 for memory.
    pub fn kind(self) -> usize {
        match self {
            Self::Register(_) => 0,
            Self::Constant => 1,
            Self::Memory { .. } => 2,
        }
    }
}

pub fn roles(operation: &Operation, input: &Input) -> Vec<Role> {
    use Role::*;
    let roles: &[Role] = match input.places {
        Places::Any => &[Value, Constant, Base, Index, Stack],
        Places::Register => &[Value],
        Places::Constant => &[Constant],
        Places::Memory | Places::Address => &[Base, Index, Stack],
    };
    let is_possible = |&role: &Role| role != Stack || !operation.uses_stack;
    roles.iter().copied().filter(is_possible).collect()
}

/// With one or two inputs: every role, and every way to share registers or to be in rax, rcx or
/// rdx. With more: every mix of register, constant and memory, each using the destination or not.
pub fn all_of(operation: &Operation, random: &mut SplitMix64) -> Vec<Form> {
    let is_small = operation.inputs.len() <= 2;
    let numbers = |position: usize, is_float: bool| -> Vec<usize> {
        match (is_small, is_float) {
            (true, false) => (0..=INSISTED + position).collect(),
            (true, true) => (INSISTED..=INSISTED + position).collect(),
            (false, _) => [0, position]
                .into_iter()
                .take(1 + position.min(1))
                .collect(),
        }
    };
    let mut destinations = numbers(0, matches!(operation.output, Output::Fpr(_)));
    if let Output::Nothing | Output::Memory = operation.output {
        destinations.truncate(1);
    }
    let inputs = Vec::new();
    let shape = |dst| Shape {
        dst,
        inputs: inputs.clone(),
    };
    let mut shapes = Vec::from_iter(destinations.into_iter().map(shape));
    for (position, input) in (1..).zip(&operation.inputs) {
        let mut choices = Vec::new();
        for role in roles(operation, input) {
            let numbers = match role {
                Role::Index | Role::Stack if !is_small => vec![],
                Role::Constant | Role::Stack => vec![0],
                _ => numbers(position, role == Role::Value && input.ty.is_float()),
            };
            choices.extend(numbers.into_iter().map(|number| (role, number)));
        }
        let longer = |shape: Shape| {
            choices.iter().map(move |&choice| Shape {
                dst: shape.dst,
                inputs: [&shape.inputs[..], &[choice]].concat(),
            })
        };
        shapes = shapes.into_iter().flat_map(longer).collect();
    }
    let count = LEAST_FORMS.next_multiple_of(shapes.len());
    let pinned = if is_small { INSISTED } else { 0 };
    let shapes = shapes.iter().cycle().take(count);
    Vec::from_iter(shapes.map(|shape| shape.realise(operation, pinned, random)))
}

impl Shape {
    /// Numbers below `pinned` stand for rax, rcx and rdx. The rest is left to chance.
    pub fn realise(&self, operation: &Operation, pinned: usize, random: &mut SplitMix64) -> Form {
        let mut below = |end: usize| random.next_u32() as usize % end;
        let gprs = &GPRS[..GPRS.len() - usize::from(operation.uses_stack)];
        let (turn, free) = (below(1 << 16), &gprs[pinned..]);
        let gpr = |number: usize| match number < pinned {
            true => gprs[number],
            false => free[(number + turn) % free.len()],
        };
        let register = |number: usize, is_float: bool| match is_float {
            true => (number + turn) % FPRS,
            false => gpr(number) as usize,
        };
        let mut inputs = [Place::Constant; MOST_INPUTS];
        for (position, &(role, number)) in self.inputs.iter().enumerate() {
            let (other, scale) = (gprs[below(gprs.len())], SCALES[below(SCALES.len())]);
            let (base, index) = match role {
                Role::Value => {
                    let is_float = operation.inputs[position].ty.is_float();
                    inputs[position] = Place::Register(register(number, is_float));
                    continue;
                }
                Role::Constant => continue,
                Role::Base => (gpr(number), (below(4) == 0).then_some(other)),
                Role::Index => (other, Some(gpr(number))),
                Role::Stack => (Rsp, (below(2) == 0).then_some(other)),
            };
            inputs[position] = Place::Memory {
                base,
                index: index.map(|index| (index, scale)),
                displacement: DISPLACEMENTS[below(DISPLACEMENTS.len())],
            };
        }
        let dst = register(self.dst, matches!(operation.output, Output::Fpr(_)));
        Form { dst, inputs }
    }
}
