//! The shapes of whole kernels. Each draws its functions and returns the statements for `main`.

use super::SCAFFOLDING;
use super::builder::Builder;
use super::call::returning;
use super::flow::Count;
use super::operand::Form;
use super::values::{LANES, Value, has_nan};
use tierdiff_languages::pawn::source::{Action, Base, Block, Expr, Op, Stmt, Storage, Type};

/// The most places that one line shows.
const MAX_PRINTED: usize = 40;

pub type Shape = for<'a, 'data> fn(&mut Builder<'a, 'data>) -> Block;

pub const SHAPES: &[(Shape, usize)] = &[
    (|it| it.one_expression(), 12),
    (|it| it.one_operator(), 5),
    (|it| it.folded(), 3),
    (|it| it.decision(), 4),
    (|it| it.table(), 2),
    (|it| it.statements(), 6),
    (|it| it.one_result(), 2),
    (|it| it.recursive(), 1),
    (|it| it.pressure(), 1),
    (|it| it.caught_fault(), 1),
];

impl Builder<'_, '_> {
    /// Ends the kernel's own function, and gives a call of it for each lane.
    pub fn close_kernel(&mut self, result: Type, body: Block) -> Vec<Expr> {
        let (id, arguments) = self.close(self.label.clone(), result, body);
        let lanes = if arguments.is_empty() { 1 } else { LANES };
        let call = |lane: usize| {
            let literals = arguments
                .iter()
                .map(|it| self.literal(it.base(), it.lanes[lane]));
            let literals = Vec::from_iter(literals);
            self.program.call(id, literals)
        };
        (0..lanes).map(call).collect()
    }

    /// A value as `printf` takes it.
    fn printable(&self, value: Expr, may_be_nan: bool) -> Expr {
        match value.ty.base {
            Base::Float if may_be_nan => self.program.call(SCAFFOLDING, [value]),
            Base::Float => value.cast(Base::Int),
            Base::Char => Expr::op(Op::Identity, [value]),
            _ => value,
        }
    }

    /// Ends a kernel that returns its result, and prints those of all lanes on one line.
    fn results(&mut self, base: Base, body: Block, may_be_nan: bool) -> Block {
        let calls = self.close_kernel(base.into(), body).into_iter();
        let values = calls.map(|call| self.printable(call, may_be_nan));
        vec![Expr::print(&self.label, values).into()]
    }

    fn returns(&mut self, value: Value) -> Block {
        self.results(
            value.base(),
            vec![returning(value.expr)],
            has_nan(&value.lanes),
        )
    }

    /// Prints the places that have been written.
    pub fn print_state(&self) -> Stmt {
        let places = self.draft.written.iter().take(MAX_PRINTED);
        Expr::print(
            &self.label,
            places.map(|place| self.printable(place.clone(), true)),
        )
        .into()
    }

    /// Ends a kernel that prints a line for each lane.
    fn states(&mut self, mut body: Block) -> Block {
        body.push(self.print_state());
        let calls = self.close_kernel(Base::Void.into(), body);
        calls.into_iter().map(Stmt::from).collect()
    }

    fn one_expression(&mut self) -> Block {
        let base = if self.choices.percent(12) {
            Base::Bool
        } else {
            self.base()
        };
        let size = self.choices.few(2, 10);
        let value = self.expression(base, size);
        self.returns(value)
    }

    fn one_operator(&mut self) -> Block {
        let op = self.op(|_| true).unwrap_or(Op::Add);
        let value = self.operation(op, 1);
        self.returns(value)
    }

    /// Expressions of constants alone, some of them as the initial value of a global.
    fn folded(&mut self) -> Block {
        self.is_folding = true;
        let values = [(); 4].map(|()| {
            let (base, size) = (
                self.choices.pick(&[Base::Int, Base::Int, Base::Bool]),
                self.choices.few(1, 3),
            );
            let value = self.expression(base, size).expr;
            match self.program.is_constant(&value) && self.choices.percent(20) {
                true => self.declare(base.into(), Storage::Global, Some(value)),
                false => value,
            }
        });
        self.is_folding = false;
        let body = vec![Expr::print(&self.label, values).into()];
        self.close_kernel(Base::Void.into(), body)
            .into_iter()
            .map(Stmt::from)
            .collect()
    }

    /// A condition as a branch, which compilers treat otherwise than one as a value.
    fn decision(&mut self) -> Block {
        let size = self.choices.few(1, 5);
        let test = self.condition(size).expr;
        let [then, otherwise] = [1, 2].map(|result| returning(Expr::int(result)));
        let body = vec![
            Stmt::new(Action::If, [test], [vec![then], Block::new()]),
            otherwise,
        ];
        self.results(Base::Int, body, false)
    }

    /// A switch that tells which arm it took.
    fn table(&mut self) -> Block {
        let mut arms = 0;
        let switch = self.switch(12, |_| {
            arms += 1;
            vec![returning(Expr::int(arms))]
        });
        self.results(Base::Int, vec![switch, returning(Expr::int(0))], false)
    }

    fn statements(&mut self) -> Block {
        let size = self.choices.between(2, 6);
        let body = self.block(size);
        self.states(body)
    }

    fn one_result(&mut self) -> Block {
        let (base, size) = (self.base(), self.choices.between(2, 5));
        let (body, _) = self.accumulation(base, size);
        self.results(base, body, true)
    }

    fn recursive(&mut self) -> Block {
        let (base, size) = (self.base(), self.choices.few(0, 4));
        let value = self
            .recursion(base, size)
            .unwrap_or_else(|| self.expression(base, size));
        self.results(base, vec![returning(value.expr)], true)
    }

    /// More variables than there are registers, all alive throughout a loop.
    fn pressure(&mut self) -> Block {
        let places = (0..self.choices.between(6, 18)).map(|_| {
            let (base, form) = (
                self.base(),
                self.choices.pick(&[Form::Local, Form::Parameter]),
            );
            let lanes = self.lanes(base);
            self.place_in(form, base, lanes)
        });
        let places = Vec::from_iter(places);
        let count = Count {
            start: 0,
            step: 1,
            rounds: self.lanes_between(1, 3),
        };
        let mut body = Block::new();
        self.repeat(&mut body, count, |it| {
            let mut round = it.block(1);
            for place in &places {
                let others = Vec::from_iter(places.iter().filter(|it| it.base() == place.base()));
                let other = it.choices.pick(&others).clone();
                it.absorb(&mut round, place.clone(), other);
            }
            it.rotation(&mut round);
            round
        });
        self.states(body)
    }
}
