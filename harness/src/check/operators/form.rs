//! The forms in which a compiler can meet a wasm operator. Each tends to get its own instructions.

use super::Operator;
use tierdiff_languages::wasm::{Class, ValType};

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A local that is read again afterwards, so it needs a register and must not be overwritten.
    Local,
    /// A load, which may be folded into the instruction.
    Memory,
    /// A constant.
    Constant,
    /// An i32 that is the low half of an i64, whose high half is dirty.
    Wrapped,
    /// The same local as the first operand.
    Same,
}

/// What is done with the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Value,
    Branch,
    Select,
}

/// How a load or a store gets its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    Local,
    Offset,
    Unaligned,
    /// A base and a scaled index, whose sum may wrap.
    Indexed,
    Wrapped,
    Constant,
}

/// Which values a form gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// All pairs; or every value, for an operator of few bits.
    Full,
    /// All pairs of boundary and random values.
    Crossed,
    /// The commonest boundary values on one side, and all on the other.
    Common,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// The second is ignored for an operator with one operand, and both for a load.
    pub sources: [Source; 2],
    pub consumer: Use,
    pub addressing: Addressing,
    pub reach: Reach,
}

impl Form {
    pub fn all_of(operator: Operator) -> Vec<Form> {
        use {Reach::*, Source::*};
        let form = |sources, reach| Form {
            sources,
            consumer: Use::Value,
            addressing: Addressing::Local,
            reach,
        };
        let operands = operator.operands();
        let mut forms = vec![form([Local; 2], Full)];
        if !matches!(operator, Operator::Load(_)) {
            forms.extend([form([Memory; 2], Common), form([Constant; 2], Common)]);
            forms.extend((operands[0] == ValType::I32).then(|| form([Wrapped; 2], Crossed)));
        }
        if operands.len() == 2 {
            let crossed = [[Local, Constant], [Constant, Local], [Local, Same]];
            forms.extend(crossed.map(|sources| form(sources, Crossed)));
            let common = [[Local, Memory], [Memory, Local], [Memory, Constant]];
            forms.extend(common.map(|sources| form(sources, Common)));
            forms.push(form([Constant, Memory], Common));
            forms.extend((operands[0] == ValType::I32).then(|| form([Wrapped, Constant], Common)));
        }
        let plain = forms.clone();
        match operator {
            Operator::Num(op) if op.result() == ValType::I32 => {
                // A test for zero may be fused with any instruction that sets the flags.
                let compares = matches!(op.class(), Class::Comparison | Class::FloatComparison);
                let fusible = plain.iter().filter(|form| match form.sources {
                    [Local, Local | Constant] => true,
                    [first, second] => compares && (first != Constant || second != Constant),
                });
                for consumer in [Use::Branch, Use::Select] {
                    forms.extend(fusible.clone().map(|&form| Form {
                        consumer,
                        reach: Common,
                        ..form
                    }));
                }
            }
            Operator::Num(_) => {}
            Operator::Load(_) | Operator::Store(_) => {
                use Addressing as A;
                for addressing in [A::Offset, A::Unaligned, A::Indexed, A::Wrapped, A::Constant] {
                    forms.extend(plain.iter().map(|&form| Form {
                        addressing,
                        reach: Common,
                        ..form
                    }));
                }
            }
        }
        forms
    }

    /// The operand that changes from one turn of a loop to the next.
    pub fn varying(self) -> usize {
        usize::from(self.sources[0] == Source::Constant && self.sources[1] != Source::Constant)
    }

    /// Whether what varies is in the code, so that there can be no loop.
    pub fn is_unrolled(self) -> bool {
        self.sources[self.varying()] == Source::Constant || self.addressing == Addressing::Constant
    }

    /// Such as `local, constant, as a branch`.
    pub fn name(self, operator: Operator) -> String {
        let sources = self.sources[..operator.operands().len()].iter();
        let mut parts = Vec::from_iter(sources.map(|source| format!("{source:?}")));
        if let Operator::Load(_) = operator {
            parts.clear();
        }
        if !matches!(operator, Operator::Num(_)) {
            parts.push(format!("{:?} address", self.addressing));
        }
        if self.consumer != Use::Value {
            parts.push(format!("in a {:?}", self.consumer));
        }
        parts.join(", ").to_lowercase()
    }
}
