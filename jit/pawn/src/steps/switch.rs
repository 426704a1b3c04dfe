//! A switch as a binary search, with a jump table for any part whose cases are close together.

use tierdiff_languages::pawn::Label;
use tierdiff_masm::{AluOp, Condition, Fault};

use super::Reg::{Pri, Temp};
use super::lower::Lowering;
use super::{Operator, Step};

/// Up to this many cases are tried one after another.
const MOST_IN_A_ROW: usize = 3;
/// The most entries that a table may have for each of its cases.
const MOST_SPARSENESS: i64 = 4;

impl Lowering<'_> {
    pub fn switch(&mut self, table: usize) {
        if let Some(search) = self.searches[table] {
            return self.add(Step::Jump(search));
        }
        let search = self.label();
        self.searches[table] = Some(search);
        self.add(Step::Bind(search));
        let table = &self.function.tables[table];
        self.search(&table.ascending(), table.default);
    }

    fn search(&mut self, cases: &[(i32, Label)], default: Label) {
        if cases.len() <= MOST_IN_A_ROW {
            for &(value, target) in cases {
                self.add(Step::Branch(
                    Condition::Equal,
                    [Pri.into(), value.into()],
                    target,
                ));
            }
            return self.add(Step::Jump(default));
        }
        let first = cases[0].0;
        let span = i64::from(cases[cases.len() - 1].0) - i64::from(first) + 1;
        if span <= MOST_SPARSENESS * cases.len() as i64 {
            let mut targets = vec![default; span as usize + 1];
            cases
                .iter()
                .for_each(|&(value, target)| targets[(value - first) as usize] = target);
            let is_forgotten = first < 0 && self.fault == Some(Fault::PawnSwitchBase);
            self.compute(
                Operator::Alu(AluOp::Sub),
                Temp,
                Pri,
                if is_forgotten { 0 } else { first },
            );
            self.add(Step::Table(Temp.into(), self.body.tables.len()));
            return self.body.tables.push(targets);
        }
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), self.label());
        self.add(Step::Branch(
            Condition::GreaterOrEqual,
            [Pri.into(), upper[0].0.into()],
            above,
        ));
        self.search(lower, default);
        self.add(Step::Bind(above));
        self.search(upper, default);
    }
}
