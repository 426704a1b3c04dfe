//! Runs one operation on a random machine state, and checks that only its destination changed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tierdiff_masm::*;

/// Few enough to alias often: those that instructions insist on, and those with odd encodings.
const GPRS: &[Gpr] = &[Gpr::Rax, Gpr::Rcx, Gpr::Rdx, Gpr::Rsi, Gpr::R12, Gpr::R13];
const FPRS: &[Fpr] = &[Fpr::Xmm0, Fpr::Xmm1, Fpr::Xmm9];
const STATE: Gpr = Gpr::Rdi;
const CELLS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub struct State {
    pub gprs: [u64; 16],
    pub fprs: [u64; 16],
    pub memory: [u64; CELLS],
}

/// Where an input comes from. A memory cell is reached through a base and perhaps an index.
#[derive(Clone, Copy, Debug)]
pub enum Input<R> {
    Reg(R),
    Imm(u64),
    Cell(Cell),
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    base: Gpr,
    indexed: bool,
    pub number: usize,
}

/// The state and operands of one run.
pub struct Machine<'a> {
    pub masm: &'a mut MacroAssembler,
    pub state: State,
    /// The registers that were made to point at the memory.
    bases: Vec<Gpr>,
    memory_address: u64,
}

impl Machine<'_> {
    /// Changes the base register, so values are read only once all operands are made.
    pub fn address(&mut self, cell: Cell) -> Address {
        if !self.bases.contains(&cell.base) {
            self.bases.push(cell.base);
            self.state.gprs[cell.base as usize] = self.memory_address;
        }
        let displacement = 8 * cell.number as i32;
        if cell.indexed {
            self.state.gprs[Gpr::R9 as usize] = 3;
            Address::indexed(cell.base, Gpr::R9, Scale::Eight, displacement - 24)
        } else {
            Address::new(cell.base, displacement)
        }
    }

    pub fn operand(&mut self, input: Input<Gpr>) -> Operand {
        match input {
            Input::Reg(gpr) => gpr.into(),
            Input::Imm(value) => Operand::Imm(value as i64),
            Input::Cell(cell) => self.address(cell).into(),
        }
    }

    pub fn float_operand(&mut self, input: Input<Fpr>) -> FloatOperand {
        match input {
            Input::Reg(fpr) => fpr.into(),
            Input::Imm(bits) => FloatOperand::Imm(bits),
            Input::Cell(cell) => self.address(cell).into(),
        }
    }

    pub fn value(&self, input: Input<impl Into<Reg>>) -> u64 {
        match input {
            Input::Reg(register) => match register.into() {
                Reg::Gpr(gpr) => self.state.gprs[gpr as usize],
                Reg::Fpr(fpr) => self.state.fprs[fpr as usize],
            },
            Input::Imm(value) => value,
            Input::Cell(cell) => self.state.memory[cell.number],
        }
    }
}

/// What an operation should leave behind.
pub enum Effect {
    Gpr(Gpr, u64),
    /// Exactly these bits, in the low lane.
    Bits(Fpr, Precision, u64),
    /// This number, or any quiet NaN for a NaN.
    Float(Fpr, Precision, f64),
    Cell(Cell, u64),
}

pub fn mask(size: impl Into<Size>) -> u64 {
    u64::MAX >> (64 - size.into().bits())
}

pub fn float(precision: Precision, bits: u64) -> f64 {
    match precision {
        Precision::Single => f32::from_bits(bits as u32).into(),
        Precision::Double => f64::from_bits(bits),
    }
}

pub fn integer() -> impl Strategy<Value = u64> + Clone {
    let powers = select(&[0, 1, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63][..]);
    let near_power = (powers, -2..=2i64, any::<bool>()).prop_map(|(power, offset, negate)| {
        let value = (1i64 << power).wrapping_add(offset);
        (if negate { value.wrapping_neg() } else { value }) as u64
    });
    let dirty = (near_power.clone(), any::<u32>());
    prop_oneof![
        4 => near_power,
        1 => dirty.prop_map(|(low, high)| low & 0xffff_ffff | u64::from(high) << 32),
        1 => any::<u64>(),
        // Just above a tie, for either precision.
        1 => select(&[1 << 63 | 1 << 39 | 1, 1 << 63 | 1 << 10 | 1][..]),
    ]
}

fn float_bits(precision: Precision) -> impl Strategy<Value = u64> + Clone {
    let powers = [0, 1, 22, 23, 31, 32, 51, 52, 63, 64].map(|power| 2f64.powi(power));
    let magnitudes = [&powers[..], &[0.0, 0.5, f64::INFINITY]].concat();
    let offsets = select(&[0.0, 0.0, 0.0, 0.3, 0.5, 1.0, -0.5][..]);
    let near = (
        select(magnitudes),
        offsets,
        select(&[1.0, -1.0][..]),
        select(&[0, 0, 1, -1][..]),
    );
    let near = near.prop_map(move |(magnitude, offset, sign, steps)| {
        precision
            .bits_of((magnitude + offset) * sign)
            .wrapping_add_signed(steps)
    });
    let zero = select(&[0.0, -0.0][..]).prop_map(move |zero| precision.bits_of(zero));
    prop_oneof![6 => near, 2 => zero, 1 => Just(precision.bits_of(f64::NAN)), 1 => any::<u64>()]
}

pub fn gpr() -> impl Strategy<Value = Gpr> + Clone {
    select(GPRS)
}

pub fn fpr() -> impl Strategy<Value = Fpr> + Clone {
    select(FPRS)
}

pub fn width() -> impl Strategy<Value = Width> + Clone {
    select(&[Width::W32, Width::W64][..])
}

pub fn size() -> impl Strategy<Value = Size> + Clone {
    select(&[Size::S8, Size::S16, Size::S32, Size::S64][..])
}

pub fn sign() -> impl Strategy<Value = Sign> + Clone {
    select(&[Sign::Signed, Sign::Unsigned][..])
}

pub fn cell() -> impl Strategy<Value = Cell> + Clone {
    let number = select(&[0, 1, 15, 16, CELLS - 1][..]);
    (gpr(), any::<bool>(), number).prop_map(|(base, indexed, number)| Cell {
        base,
        indexed,
        number,
    })
}

pub fn input() -> impl Strategy<Value = Input<Gpr>> + Clone {
    prop_oneof![
        3 => gpr().prop_map(Input::Reg),
        2 => integer().prop_map(Input::Imm),
        1 => cell().prop_map(Input::Cell),
    ]
}

pub fn float_input(precision: Precision) -> impl Strategy<Value = Input<Fpr>> + Clone {
    prop_oneof![
        4 => fpr().prop_map(Input::Reg),
        1 => float_bits(precision).prop_map(Input::Imm),
        1 => cell().prop_map(Input::Cell),
    ]
}

fn state(precision: Precision) -> impl Strategy<Value = State> {
    let cells = (integer(), float_bits(precision), any::<u64>());
    let values = (
        prop::array::uniform6(integer()),
        prop::array::uniform3(float_bits(precision)),
    );
    (values, cells).prop_map(|((integers, floats), (integer, float, noise))| {
        let mut state = State {
            gprs: [noise; 16],
            fprs: [!noise; 16],
            memory: [noise; CELLS],
        };
        (state.memory[0], state.memory[1]) = (integer, float);
        (state.memory[15], state.memory[16]) = (float, integer);
        GPRS.iter()
            .zip(integers)
            .for_each(|(&gpr, value)| state.gprs[gpr as usize] = value);
        FPRS.iter()
            .zip(floats)
            .for_each(|(&fpr, value)| state.fprs[fpr as usize] = value);
        state
    })
}

fn features() -> impl Strategy<Value = CpuFeatures> {
    any::<[bool; 6]>().prop_map(|[lzcnt, bmi1, bmi2, popcnt, sse41, avx]| CpuFeatures {
        lzcnt,
        bmi1,
        bmi2,
        popcnt,
        sse41,
        avx,
    })
}

/// Calls `visit` with each register that a test may use, and its place in the [`State`].
fn each_register(mut visit: impl FnMut(Reg, Address)) {
    for register in RegSet::ALLOCATABLE
        .iter()
        .filter(|&register| register != STATE.into())
    {
        visit(register, Address::new(STATE, 8 * register.index() as i32));
    }
}

/// Checks `operation`, which emits code and says what that should do, or `None` to skip the case.
pub fn check<T: Debug>(
    precision: Precision,
    operands: impl Strategy<Value = T>,
    operation: impl Fn(&mut Machine, T) -> Option<Effect>,
) {
    let config = Config {
        cases: 12_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let memory = RefCell::new(CodeMemory::default());
    // They are reused, so that most instructions come from the templates of earlier cases.
    let assemblers = RefCell::new(HashMap::new());
    let cases = (features(), state(precision), operands);
    let outcome = TestRunner::new(config).run(&cases, |(features, state, operands)| {
        let saved = [Gpr::Rbx, Gpr::R12, Gpr::R13, Gpr::R14, Gpr::R15];
        let mut assemblers = assemblers.borrow_mut();
        let masm = assemblers.entry(features.to_string()).or_insert_with(|| {
            MacroAssembler::new(&Settings {
                features,
                fault: None,
            })
        });
        masm.clear();
        saved.iter().for_each(|&gpr| masm.push(gpr));
        each_register(|register, address| match register {
            Reg::Gpr(gpr) => masm.load64(gpr, address),
            Reg::Fpr(fpr) => masm.move_double(fpr, address),
        });

        let mut actual = Box::new(state.clone());
        let memory_address = (&raw mut actual.memory) as u64;
        let mut machine = Machine {
            masm: &mut *masm,
            state,
            bases: Vec::new(),
            memory_address,
        };
        machine.masm.set_source(Source {
            unit: 1,
            operation: 0,
        });
        let Some(effect) = operation(&mut machine, operands) else {
            return Ok(());
        };
        let mut expected = machine.state;
        *actual = expected.clone();

        masm.set_source(Source::default());
        each_register(|register, address| match register {
            Reg::Gpr(gpr) => masm.store64(address, gpr),
            Reg::Fpr(fpr) => masm.store_double(address, fpr),
        });
        saved.iter().rev().for_each(|&gpr| masm.pop(gpr));
        masm.ret();
        let linked = masm.link();
        let mut memory = memory.borrow_mut();
        memory.reset();
        let code = memory.install(linked.bytes()).unwrap();
        // SAFETY: the code keeps the System V rules and touches only the state.
        unsafe {
            std::mem::transmute::<*const u8, extern "sysv64" fn(&mut State)>(code)(&mut actual)
        };

        apply(effect, &mut expected, &actual);
        prop_assert!(
            expected == *actual,
            "{}\n{expected:x?}\n{actual:x?}",
            linked.listing()[1].text
        );
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Changes `expected` as the effect says. What the effect leaves open is taken from `actual`.
fn apply(effect: Effect, expected: &mut State, actual: &State) {
    match effect {
        Effect::Gpr(gpr, value) => expected.gprs[gpr as usize] = value,
        Effect::Cell(cell, value) => expected.memory[cell.number] = value,
        Effect::Bits(fpr, precision, bits) => {
            let lane = mask(precision.width());
            expected.fprs[fpr as usize] = actual.fprs[fpr as usize] & !lane | bits & lane;
        }
        Effect::Float(fpr, precision, value) => {
            let bits = match value.is_nan() {
                true => actual.fprs[fpr as usize] | precision.bits_of(f64::NAN),
                false => precision.bits_of(value),
            };
            apply(Effect::Bits(fpr, precision, bits), expected, actual);
        }
    }
}
