//! Which operands each form of an operator gets, and where they and the results lie in memory.
//!
//! A call from the host for each pair would take hours. So the operands are in a data segment, code
//! loops over them, and each result goes to a word of its own, whose address tells its operands.

use super::Operator;
use super::form::{Form, Reach, Source};
use std::collections::HashMap;
use tierdiff_languages::wasm::{PAGE_SIZE, ValType, boundary};
use tierdiff_oracles::wasm::numeric;

/// Where the operands begin, so that an address has room to be lessened by an offset.
pub const TABLE: u32 = 256;
/// The last bytes of memory, which only the tests of its end touch.
pub const TAIL: u32 = 16;

/// One form on a list of values, with the other operand fixed.
#[derive(Clone)]
pub struct Batch {
    /// Its position in [`Plan::forms`].
    pub form: usize,
    pub fixed: u64,
    pub fixed_at: u32,
    pub values: Vec<u64>,
    pub values_at: u32,
    pub results_at: u32,
}

pub struct Plan {
    pub operator: Operator,
    pub forms: Vec<Form>,
    pub batches: Vec<Batch>,
    /// The bytes at [`TABLE`].
    pub table: Vec<u8>,
    pub pages: u32,
}

impl Plan {
    pub fn new(operator: Operator, seed: u64) -> Plan {
        let (forms, values) = (Form::all_of(operator), operator.values(seed));
        let mut table = Table::new(operator.operands()[0]);
        let mut batches = Vec::new();
        for (position, &form) in forms.iter().enumerate() {
            let every = operator.every_value().filter(|_| form.reach == Reach::Full);
            let mut varying = every.as_ref().unwrap_or(&values[form.varying()]).as_slice();
            let mut fixed = values[1 - form.varying()].as_slice();
            if form.sources[1] == Source::Same {
                fixed = &fixed[..1];
            } else if form.reach == Reach::Common && fixed.len() > 1 {
                fixed = &fixed[..boundary::COMMON];
                if form.is_unrolled() {
                    varying = &varying[..2 * boundary::COMMON];
                }
            }
            for &fixed in fixed {
                let completes = |&value: &u64| match (operator, operands(form, value, fixed)) {
                    (Operator::Num(op), [a, b]) => numeric::evaluate(op, a, b).is_ok(),
                    _ => true,
                };
                let values = Vec::from_iter(varying.iter().copied().filter(completes));
                if !values.is_empty() {
                    batches.push(Batch {
                        form: position,
                        fixed,
                        fixed_at: table.place(&[fixed]),
                        values_at: table.place(&values),
                        values,
                        results_at: 0,
                    });
                }
            }
        }
        // The gaps are for unaligned accesses.
        let mut end = TABLE + table.bytes.len() as u32 + 8;
        for batch in &mut batches {
            batch.results_at = end;
            end += 8 * (batch.values.len() as u32 + 1);
        }
        Plan {
            operator,
            forms,
            batches,
            table: table.bytes,
            pages: (end + TAIL).div_ceil(PAGE_SIZE as u32),
        }
    }

    /// The same memory, with other batches.
    pub fn with_batches(&self, batches: &[Batch]) -> Plan {
        Plan {
            forms: self.forms.clone(),
            batches: batches.into(),
            table: self.table.clone(),
            ..*self
        }
    }

    /// Two plans that share out its results, unless it has only one.
    pub fn halves(&self) -> Option<[Plan; 2]> {
        let batches = match &self.batches[..] {
            [only] if only.values.len() > 1 => {
                let (mut first, mut second) = (only.clone(), only.clone());
                second.values = first.values.split_off(only.values.len() / 2);
                second.values_at += 8 * first.values.len() as u32;
                second.results_at += 8 * first.values.len() as u32;
                &[first, second]
            }
            [] | [_] => return None,
            many => many,
        };
        let (first, second) = batches.split_at(batches.len() / 2);
        Some([first, second].map(|half| self.with_batches(half)))
    }

    /// How many results are stored.
    pub fn results(&self) -> u64 {
        let counts = self.batches.iter().map(|batch| batch.values.len() as u64);
        counts.sum()
    }

    /// The operands and the form that gave the result at this address.
    pub fn describe(&self, address: u64) -> Option<String> {
        let mut batches = self.batches.iter();
        let batch = batches.rfind(|batch| u64::from(batch.results_at) <= address)?;
        let position = (address - u64::from(batch.results_at)) / 8;
        let form = self.forms[batch.form];
        let operands = operands(form, *batch.values.get(position as usize)?, batch.fixed);
        let (call, form) = (self.operator.call(operands), form.name(self.operator));
        Some(format!("{call} as {form}"))
    }
}

fn operands(form: Form, varying: u64, fixed: u64) -> [u64; 2] {
    match (form.sources[1], form.varying()) {
        (Source::Same, _) => [varying; 2],
        (_, 0) => [varying, fixed],
        _ => [fixed, varying],
    }
}

/// Lists of values, each kept once, a word for each value.
struct Table {
    ty: ValType,
    bytes: Vec<u8>,
    lists: HashMap<Vec<u64>, u32>,
}

impl Table {
    fn new(ty: ValType) -> Table {
        let (bytes, lists) = Default::default();
        Table { ty, bytes, lists }
    }

    fn place(&mut self, values: &[u64]) -> u32 {
        if let Some(&address) = self.lists.get(values) {
            return address;
        }
        let address = TABLE + self.bytes.len() as u32;
        for &value in values {
            let dirt = (!value).wrapping_mul(0x9e37_79b9_7f4a_7c15) & !self.ty.mask();
            self.bytes.extend((value | dirt).to_le_bytes());
        }
        self.lists.insert(values.into(), address);
        address
    }
}
