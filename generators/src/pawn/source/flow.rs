//! Loops and switches.

use super::builder::Builder;
use super::values::{LANES, Lanes, Value};
use tierdiff_languages::pawn::source::{Action, Base, Block, Expr, Kind, Op, Stmt, Storage};

const MAX_ROUNDS: usize = 4;
const MAX_NESTED_LOOPS: usize = 2;

/// How a loop counts.
pub struct Count {
    pub start: i32,
    pub step: i32,
    pub rounds: Lanes,
}

impl Builder<'_, '_> {
    pub fn counted_loop(&mut self, block: &mut Block, size: usize) -> Option<()> {
        if self.draft.counters.len() == MAX_NESTED_LOOPS {
            return None;
        }
        let most = self.choices.between(2, MAX_ROUNDS);
        let mut rounds = self.lanes_between(1, most);
        rounds[0] -= 1;
        let stride = self.choices.pick(&[1, 1, 2, 3, 7, 128, 1 << 16, 1 << 28]);
        let reach = stride * most as i32;
        let (start, step) = match self.choices.below(10) {
            0..4 => (0, 1),
            4 | 5 => (most as i32 - 1, -1),
            // These end on the last integer that there is.
            6 => (i32::MAX - reach, stride),
            7 => (i32::MIN + reach, -stride),
            _ => (
                self.number(Base::Int) / 4,
                self.choices.pick(&[stride, -stride]),
            ),
        };
        self.repeat(
            block,
            Count {
                start,
                step,
                rounds,
            },
            |it| it.block(size.saturating_sub(1)),
        );
        Some(())
    }

    /// Adds a loop in any of its forms.
    pub fn repeat(
        &mut self,
        block: &mut Block,
        count: Count,
        body: impl FnOnce(&mut Self) -> Block,
    ) {
        let Count {
            start,
            step,
            rounds,
        } = count;
        let (strict, loose) = if step > 0 {
            (Op::Less, Op::LessEq)
        } else {
            (Op::Greater, Op::GreaterEq)
        };
        let op = self.choices.pick(&[strict, strict, loose, Op::NotEq]);
        let form = self.choices.pick(&[0, 0, 0, 1, 2, 3]);
        // Only a `for` loop can have no round at all: the others test after a step.
        let rounds = rounds.map(|rounds| if form == 0 { rounds } else { rounds.max(1) });
        let nth = |round: i32| start.wrapping_add(step.wrapping_mul(round));
        let end = self
            .steady(
                rounds.map(|rounds| nth(rounds - i32::from(op == loose))),
                40,
            )
            .expr;

        let mut declaration = Block::new();
        let first = self
            .steady([if form < 2 { start } else { nth(-1) }; LANES], 80)
            .expr;
        let expr = self.declare_in(
            &mut declaration,
            Base::Int.into(),
            Storage::Local,
            Some(first),
        );
        let direction = if step > 0 { Op::Add } else { Op::Sub };
        let advance = match step.abs() {
            1 => Expr::new(Kind::Step(direction, form == 0), Base::Int, [expr.clone()]),
            stride => expr.clone().assign(Some(direction), Expr::int(stride)),
        };
        let most = rounds.into_iter().max().unwrap_or(1).max(1);
        let (one, other) = (i64::from(start), i64::from(nth(most - 1)));
        let lanes = std::array::from_fn(|at| nth(at as i32 % most));
        self.draft.counters.push((
            Value {
                expr: expr.clone(),
                lanes,
            },
            one.min(other)..=one.max(other),
        ));
        let mut body = body(self);
        self.draft.counters.pop();

        if form == 0 {
            let exprs = [Expr::op(op, [expr, end]), advance];
            return block.push(Stmt::new(Action::For, exprs, [declaration, body]));
        }
        let mut test = Expr::op(op, [advance, end]);
        if form == 3 {
            let is_done = Expr::op(
                Op::Not,
                [std::mem::replace(&mut test, Expr::constant(Base::Bool, 1))],
            );
            let leave = vec![Stmt::new(Action::Break, [], [])];
            body.insert(0, Stmt::new(Action::If, [is_done], [leave, Block::new()]));
        }
        block.extend(declaration);
        block.push(Stmt::new(
            if form == 1 {
                Action::DoWhile
            } else {
                Action::While
            },
            [test],
            [body],
        ));
    }

    /// The values of a switch, in ascending order: consecutive, with holes, or far apart, and
    /// anywhere among the integers.
    fn case_values(&mut self) -> Vec<i32> {
        let count = if self.choices.percent(10) {
            self.choices.between(9, 40)
        } else {
            self.choices.between(1, 8)
        };
        let first = match self.choices.below(8) {
            0..3 => self.choices.pick(&[0, 1, -1, -3, 126, -130]),
            3 => i32::MIN,
            4 => i32::MAX - (count as i32 - 1),
            _ => self.number(Base::Int),
        };
        let density = self.choices.below(6);
        let mut values = vec![first];
        for position in 1..count {
            values.push(match density {
                0..3 => values[position - 1].wrapping_add(1),
                3 => values[position - 1].wrapping_add(self.choices.few(1, 3) as i32),
                4 => values[position - 1].wrapping_add(1 << self.choices.below(20)),
                _ => self.number(Base::Int),
            });
        }
        values.sort_unstable();
        values.dedup();
        values
    }

    /// A switch of at most so many arms beside the default, whose lanes take as many as they can.
    pub fn switch(&mut self, max_arms: usize, mut arm: impl FnMut(&mut Self) -> Block) -> Stmt {
        let values = self.case_values();
        let mut lists = vec![Vec::new(); max_arms.min(values.len())];
        let count = lists.len();
        for (position, &value) in values.iter().enumerate() {
            lists[position % count].push(value);
        }
        self.choices.shuffle(&mut lists);
        let (low, high) = (values[0], values[values.len() - 1]);
        let outside = [
            low.wrapping_sub(1),
            high.wrapping_add(1),
            low.wrapping_add(1),
            low ^ i32::MIN,
            self.number(Base::Int),
        ];
        let mut lanes: Lanes = std::array::from_fn(|at| match at {
            0 => self.choices.pick(&[low, high]),
            1 | 2 => self.choices.pick(&outside),
            _ => self.choices.pick(&lists[at % count]),
        });
        self.choices.shuffle(&mut lanes);
        let subject = match self.choices.below(8) {
            0 => {
                let bias = self.number(Base::Int);
                let biased = self.parameter(Base::Int, lanes.map(|it| it.wrapping_add(bias)));
                Expr::op(Op::Sub, [biased.expr, Expr::int(bias)])
            }
            1..3 => self.leaf(Base::Int, lanes).expr,
            _ => self.parameter(Base::Int, lanes).expr,
        };
        if self.choices.percent(60) {
            lists.push(Vec::new());
        }
        let blocks = Vec::from_iter(lists.iter().map(|_| arm(self)));
        Stmt::new(Action::Switch(lists), [subject], blocks)
    }

    pub fn switch_statement(&mut self, block: &mut Block, size: usize) -> Option<()> {
        let arms = self.choices.between(1, 3);
        block.push(self.switch(arms, |it| it.block(size / arms)));
        Some(())
    }
}
