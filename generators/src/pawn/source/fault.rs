//! Run-time errors on purpose. Each comes on the last lane, between two effects on a global.

use super::builder::Builder;
use super::flow::Count;
use super::values::{LAST, Lanes};
use tierdiff_languages::pawn::source::{Action, Base, Block, Expr, Kind, Op, Stmt, Storage, Type};

fn ending_in(mut lanes: Lanes, last: i32) -> Lanes {
    lanes[LAST] = last;
    lanes
}

impl Builder<'_, '_> {
    /// A kernel that the host calls, so that the case goes on after its error.
    pub fn caught_fault(&mut self) -> Block {
        let (calls, progress) = self.faulting_kernel();
        let name = self.global_name('h');
        let (id, _) = self.close(name, Base::Void.into(), calls);
        let execute = Expr::new(Kind::Execute(id), Base::Void, []);
        vec![execute.into(), Expr::print(&self.label, [progress]).into()]
    }

    /// A kernel whose error ends the case.
    pub fn faulting_calls(&mut self) -> Block {
        self.faulting_kernel().0
    }

    fn faulting_kernel(&mut self) -> (Block, Expr) {
        let progress = self.declare(Base::Int.into(), Storage::Global, None);
        let advance = |by| Stmt::from(progress.clone().assign(Some(Op::Add), by));
        let mut body = vec![advance(Expr::int(1))];
        let is_in_helper = self.choices.percent(30) && self.open_helper().is_some();
        let mut faulting = Block::new();
        let value = match self.choices.below(8) {
            0..3 => self.bad_division(),
            3..6 => self.bad_index(),
            6 => self.overrun(&mut faulting),
            _ => self.empty_array(&mut faulting),
        };
        // A result that nothing uses must not take its error away with it.
        match self.choices.percent(25) {
            true => {
                drop(self.declare_in(&mut faulting, Base::Int.into(), Storage::Local, Some(value)))
            }
            false => faulting.push(advance(value)),
        }
        body.push(match is_in_helper {
            true => self.close_helper(Base::Void.into(), faulting).into(),
            false => Stmt::new(Action::Block, [], [faulting]),
        });
        body.extend([
            advance(Expr::int(16)),
            Expr::print(&self.label, [progress.clone()]).into(),
        ]);
        let calls = self.close_kernel(Base::Void.into(), body);
        (calls.into_iter().map(Stmt::from).collect(), progress)
    }

    fn bad_division(&mut self) -> Expr {
        let (op, mut dividends) = (
            self.choices.pick(&[Op::Div, Op::Rem]),
            self.lanes(Base::Int),
        );
        let divisors = self.lanes_for(op, true, Some(&dividends));
        let divisor = self.choices.pick(&[0, -1]);
        if divisor == -1 {
            dividends[LAST] = i32::MIN;
        }
        let lanes = [dividends, ending_in(divisors, divisor)];
        Expr::op(op, lanes.map(|lanes| self.leaf(Base::Int, lanes).expr))
    }

    /// An index just outside an array, or far outside.
    fn bad_index(&mut self) -> Expr {
        let scalar = self.choices.pick(&[Base::Int, Base::Int, Base::Char]);
        let container = self.container(scalar);
        let is_fixed = container.expr.ty.is_fixed();
        self.path(&container, scalar, |it, size| {
            let beyond = [-1, i32::MIN, size as i32, size as i32, i32::MAX, 1 << 30];
            let bad = it.choices.pick(&beyond[..if is_fixed { 6 } else { 2 }]);
            let good = it.lanes_between(0, size - 1);
            let lanes = if it.choices.percent(70) {
                ending_in(good, bad)
            } else {
                good
            };
            it.parameter(Base::Int, lanes).expr
        })
    }

    /// A loop that goes one round too far.
    fn overrun(&mut self, block: &mut Block) -> Expr {
        let size = self.choices.between(1, 4) as i32;
        let array = self.declare(
            Type::array(Base::Int, &[size as u16]),
            Storage::Global,
            None,
        );
        let (start, step) = self.choices.pick(&[(0, 1), (size - 1, -1)]);
        let rounds = ending_in([size; _], size + 1);
        self.repeat(
            block,
            Count {
                start,
                step,
                rounds,
            },
            |it| {
                let counters = it
                    .draft
                    .counters
                    .last()
                    .into_iter()
                    .map(|(counter, _)| &counter.expr);
                let store = |index: &Expr| {
                    array
                        .clone()
                        .at(index.clone())
                        .assign(Some(Op::Add), Expr::int(3))
                };
                counters.map(store).map(Stmt::from).collect()
            },
        );
        array.at(Expr::int(start))
    }

    fn empty_array(&mut self, block: &mut Block) -> Expr {
        let rank = self.choices.between(1, 3);
        let (empty, bad) = (
            self.choices.below(rank),
            if rank > 1 {
                self.choices.pick(&[0, -1])
            } else {
                0
            },
        );
        let sizes = (0..rank).map(|at| {
            let good = self.lanes_between(1, 3);
            let lanes = if at == empty {
                ending_in(good, bad)
            } else {
                good
            };
            self.parameter(Base::Int, lanes).expr
        });
        let new = Expr::new(Kind::New, Type::array(Base::Int, &[0; 3][..rank]), sizes);
        let array = self.declare_in(block, new.ty, Storage::Local, Some(new));
        (0..rank).fold(array, |array, _| array.at(Expr::int(0)))
    }
}
