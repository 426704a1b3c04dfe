//! How an operation of the MacroAssembler is described to the sweep.

use crate::Model;
use crate::check::values::{EXHAUSTIVE_BITS, distinct};
use crate::check::{Coverage, Subject};
use tierdiff_jit_checks::Exits;
use tierdiff_languages::wasm::{ValType, boundary};
use tierdiff_masm::{Address, FloatOperand, Fpr, Gpr, Label, MacroAssembler, Operand};
use tierdiff_masm::{Precision, Sign, Size};
use tierdiff_oracles::wasm::Word;

pub const MOST_INPUTS: usize = 4;

/// A value for each input.
pub type Values = [u64; MOST_INPUTS];

pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// An operation at one width: how to emit it, and what it must then do.
pub struct Operation {
    pub name: String,
    pub sign: Option<Sign>,
    pub inputs: Vec<Input>,
    pub output: Output,
    /// Whether it moves rsp or rbp, so that its operands cannot use them.
    pub uses_stack: bool,
    /// Whether only the commonest values are crossed, since another operation crosses them all
    /// through the same instructions.
    pub is_brief: bool,
    pub emit: Box<Emit>,
    pub reference: Box<Reference>,
}

type Emit = dyn Fn(&mut MacroAssembler, &Operands);
/// It is given just the bits that count. It gives `None` for inputs that the caller must rule out.
type Reference = dyn Fn(Model, Values) -> Option<Effect>;

#[derive(Clone)]
pub struct Input {
    /// The type that random values are drawn from, and that tells the bank.
    pub ty: ValType,
    /// The bits that count.
    pub bits: u32,
    pub places: Places,
    pub domain: Domain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Places {
    Any,
    Register,
    Constant,
    Memory,
    /// An address, which is itself the value.
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Numbers,
    /// Numbers, of which every shift count is a boundary.
    Counts,
    /// Only the numbers below this.
    Below(u64),
    /// Only [`Exits::landing`].
    Landing,
    /// A value that has no bearing on the result.
    Ignored,
}

/// Where the result goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Nothing,
    /// A whole integer register.
    Gpr,
    /// The low lane of a float register.
    Fpr(Precision),
    /// The memory of the first input.
    Memory,
}

/// What an operation does.
#[derive(Clone, Copy)]
pub struct Effect {
    /// `None` if the destination keeps its value.
    pub result: Option<Word>,
    /// 0 to fall through, or one more than a position in [`Operands::labels`].
    pub exit: u64,
}

impl Effect {
    pub fn gives(result: impl Into<Word>) -> Option<Effect> {
        let result = Some(result.into());
        Some(Effect { result, exit: 0 })
    }

    pub fn leaves_by(exit: impl Into<u64>) -> Option<Effect> {
        let exit = exit.into();
        Some(Effect { result: None, exit })
    }
}

/// The operands of one form.
pub struct Operands {
    pub dst: usize,
    pub inputs: [Argument; MOST_INPUTS],
    pub labels: [Label; 2],
}

#[derive(Clone, Copy)]
pub enum Argument {
    Register(usize),
    Constant(u64),
    Memory(Address),
}

impl Operands {
    pub fn gpr(&self) -> Gpr {
        Gpr::ALL[self.dst]
    }

    pub fn fpr(&self) -> Fpr {
        Fpr::ALL[self.dst]
    }

    pub fn int(&self, input: usize) -> Operand {
        match self.inputs[input] {
            Argument::Register(number) => Gpr::ALL[number].into(),
            Argument::Constant(bits) => Operand::Imm(bits as i64),
            Argument::Memory(address) => address.into(),
        }
    }

    pub fn float(&self, input: usize) -> FloatOperand {
        match self.inputs[input] {
            Argument::Register(number) => Fpr::ALL[number].into(),
            Argument::Constant(bits) => FloatOperand::Imm(bits),
            Argument::Memory(address) => address.into(),
        }
    }

    /// For an input that is always in a register.
    pub fn register(&self, input: usize) -> Gpr {
        match self.int(input) {
            Operand::Reg(register) => register,
            other => unreachable!("{other:?} is no register"),
        }
    }

    /// For an input that is always a constant.
    pub fn constant(&self, input: usize) -> i64 {
        match self.int(input) {
            Operand::Imm(value) => value,
            other => unreachable!("{other:?} is no constant"),
        }
    }

    /// For an input that is always in memory.
    pub fn address(&self, input: usize) -> Address {
        match self.int(input) {
            Operand::Mem(address) => address,
            other => unreachable!("{other:?} is no address"),
        }
    }
}

impl Input {
    pub fn int(size: impl Into<Size>) -> Input {
        let bits = size.into().bits().into();
        Input {
            ty: if bits > 32 {
                ValType::I64
            } else {
                ValType::I32
            },
            bits,
            places: Places::Any,
            domain: Domain::Numbers,
        }
    }

    pub fn float(precision: Precision) -> Input {
        let ty = [ValType::F32, ValType::F64][precision as usize];
        Input {
            ty,
            ..Input::int(precision.width())
        }
    }

    pub fn only_in(self, places: Places) -> Input {
        Input { places, ..self }
    }

    pub fn over(self, domain: Domain) -> Input {
        Input { domain, ..self }
    }

    /// Whether any number is allowed, and not just those of [`Self::values`].
    pub fn is_open(&self) -> bool {
        !matches!(self.domain, Domain::Below(_) | Domain::Landing)
    }

    /// Its values, the commonest boundaries first.
    pub fn values(&self, exhaustive: bool, exits: Exits) -> Vec<u64> {
        let mask = mask(self.bits);
        let boundaries = boundary::values(self.ty).iter().map(|value| value & mask);
        match self.domain {
            Domain::Below(end) => (0..end).collect(),
            Domain::Landing => vec![exits.landing as u64],
            Domain::Ignored => vec![0x5a5a_5a5a_5a5a_5a5a & mask],
            Domain::Counts => distinct(boundaries.chain(0..self.bits.into())),
            Domain::Numbers if exhaustive => (0..=mask).collect(),
            Domain::Numbers if self.bits < 32 => {
                distinct([mask / 2, mask / 2 + 1].into_iter().chain(boundaries))
            }
            Domain::Numbers => boundaries.collect(),
        }
    }
}

impl Operation {
    pub fn new(
        name: impl Into<String>,
        inputs: impl Into<Vec<Input>>,
        output: Output,
        emit: impl Fn(&mut MacroAssembler, &Operands) + 'static,
        reference: impl Fn(Model, Values) -> Option<Effect> + 'static,
    ) -> Operation {
        Operation {
            name: name.into(),
            sign: None,
            inputs: inputs.into(),
            output,
            uses_stack: false,
            is_brief: false,
            emit: Box::new(emit),
            reference: Box::new(reference),
        }
    }

    pub fn signed(self, sign: impl Into<Option<Sign>>) -> Operation {
        let sign = sign.into();
        Operation { sign, ..self }
    }

    pub fn using_stack(mut self) -> Operation {
        self.uses_stack = true;
        self
    }

    pub fn brief(mut self) -> Operation {
        self.is_brief = true;
        self
    }

    pub fn is_exhaustive(&self) -> bool {
        let counted = self.inputs.iter().filter(|it| it.domain != Domain::Ignored);
        !self.is_brief && counted.map(|input| input.bits).sum::<u32>() <= EXHAUSTIVE_BITS
    }

    pub fn subject(&self) -> Subject {
        Subject {
            operation: self.name.clone(),
            width: self.inputs.first().map(|input| input.bits),
            signed: self.sign.map(|sign| sign == Sign::Signed),
            coverage: match self.is_exhaustive() {
                true => Coverage::Exhaustive,
                false => Coverage::Boundary,
            },
        }
    }
}
