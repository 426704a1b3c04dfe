//! Bytecode as text.

use std::fmt::{self, Display};

use super::{Op, Operation, Register, Unit};
use crate::memory::{Key, Value};
use crate::runtime::{Vm, number_text};

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::CALLEE => f.write_str("callee"),
            Self::THIS => f.write_str("this"),
            _ => write!(f, "r{}", self.number() - Self::PARAMETERS),
        }
    }
}

fn constant(value: Value) -> String {
    match value {
        Value::UNDEFINED => "undefined".into(),
        Value::NULL => "null".into(),
        Value::HOLE => "hole".into(),
        _ if let Some(truth) = value.as_boolean() => truth.to_string(),
        _ if let Some(string) = value.as_string() => {
            format!("{:?}", String::from_utf16_lossy(string.units()))
        }
        _ if value == Value::double(-0.0) => "-0".into(),
        _ => value.as_number().map_or("built-in".into(), |number| {
            number_text(number, &mut ryu_js::Buffer::new()).into()
        }),
    }
}

impl Unit {
    /// One instruction, without the addresses in it.
    pub fn describe(&self, position: usize, vm: &Vm) -> String {
        let instruction = &self.code[position];
        let (operand, mut words) = (
            instruction.operand.get(),
            Vec::from_iter(instruction.reads().map(|it| it.to_string())),
        );
        words.extend(match instruction.op {
            Op::Constant => Some(constant(Value(operand))),
            Op::Jump | Op::JumpIf(_) => Some(format!("-> {}", instruction.target(position))),
            Op::Load(_) | Op::Store(_) => Some(format!("+{operand}")),
            Op::Cached(Operation::Get | Operation::Set | Operation::Check(_)) => {
                Some(format!(".{}", vm.atoms.text(Key(operand))))
            }
            Op::Cached(Operation::NewArray | Operation::NewScope) => Some(operand.to_string()),
            _ => None,
        });
        let name = match instruction.op {
            Op::Cached(Operation::Binary(op)) => format!("{op:?}"),
            Op::Cached(operation) => format!("{operation:?}"),
            Op::LoadGlobal { .. } => "LoadGlobal".into(),
            Op::StoreGlobal(_) => "StoreGlobal".into(),
            Op::Load(_) => "Load".into(),
            Op::Store(_) => "Store".into(),
            op => format!("{op:?}"),
        };
        let result = Some(instruction.result)
            .filter(|&it| it != Register::NONE)
            .map_or(String::new(), |it| format!("{it} = "));
        let catcher = instruction
            .catcher()
            .map_or(String::new(), |catcher| format!("  ; caught at {catcher}"));
        format!("{position}: {result}{name} {}", words.join(", "))
            .trim_end()
            .to_owned()
            + &catcher
    }
}
