//! Statements. Most build on what a place holds, so that none hides those before it.

use super::aggregate::Container;
use super::builder::Builder;
use super::call::returning;
use super::operand::Form;
use super::values::Value;
use tierdiff_languages::pawn::source::{Action, Base, Block, Stmt, Storage};

/// Blocks deeper than this hold only assignments.
const MAX_NESTING: usize = 3;

/// Adds about so many statements of one kind to a block, unless the kind does not fit there.
pub type Statement = for<'a, 'data> fn(&mut Builder<'a, 'data>, &mut Block, usize) -> Option<()>;

pub const STATEMENTS: &[(Statement, usize)] = &[
    (|it, block, _| it.assignment(block), 8),
    (|it, block, _| it.store(block), 4),
    (|it, block, _| it.rotation(block), 2),
    (|it, block, _| it.copy(block), 1),
    (|it, block, size| it.call_for_effect(block, size), 2),
    (|it, block, size| it.scope(block, size), 3),
    (|it, block, size| it.branch(block, size), 3),
    (|it, block, size| it.counted_loop(block, size), 4),
    (|it, block, size| it.switch_statement(block, size), 2),
    (|it, block, _| it.jump(block), 4),
];

impl Builder<'_, '_> {
    /// About `size` statements, counting those inside others, and at least one.
    pub fn block(&mut self, size: usize) -> Block {
        let (mut block, mut left) = (Block::new(), size.max(1));
        self.nesting += 1;
        while left > 0 {
            let share = self.choices.between(1, left);
            let statement = self.swarm.statements.pick(&mut self.choices);
            let drawn = (self.nesting <= MAX_NESTING).then(|| statement(self, &mut block, share));
            drawn.flatten().or_else(|| self.assignment(&mut block));
            left -= share;
        }
        self.nesting -= 1;
        block
    }

    /// The place that statements write: the function's result, if it has one, or else any.
    pub fn state(&mut self) -> Value {
        let result = self.draft.result.as_ref();
        let known = self.draft.known.iter().find(|it| Some(&it.expr) == result);
        known.cloned().unwrap_or_else(|| {
            let base = self.base();
            self.target(base)
        })
    }

    /// Statements that work on one variable and return it.
    pub fn accumulation(&mut self, base: Base, size: usize) -> (Block, Value) {
        let lanes = self.lanes(base);
        let result = self.place_in(Form::Local, base, lanes);
        self.draft.result = Some(result.expr.clone());
        let mut body = self.block(size);
        body.push(returning(result.expr));
        (body, self.state())
    }

    pub fn assignment(&mut self, block: &mut Block) -> Option<()> {
        let (place, size) = (self.state(), self.choices.few(1, 3));
        block.push(self.update(place, size).expr.into());
        Some(())
    }

    /// Adds a statement by which a value goes into the state.
    pub fn absorb(&mut self, block: &mut Block, state: Value, value: Value) {
        let op = self.combining_op(state.base());
        let combined = self.combine(op, state.clone(), value);
        self.note_write(&state.expr, combined.lanes);
        block.push(state.expr.assign(None, combined.expr).into());
    }

    fn scalar_like(&mut self, base: Base) -> Base {
        if base == Base::Int && self.choices.percent(20) {
            Base::Char
        } else {
            base
        }
    }

    /// Writes some part of an aggregate, which may be one that other code knows under another index.
    fn store_in(&mut self, block: &mut Block, container: &Container, scalar: Base) -> Value {
        let place = self.path(container, scalar, Self::index);
        let size = self.choices.few(0, 2);
        let value = self.expression(place.ty.scalar().unwrap_or(scalar), size);
        let op = self
            .choices
            .percent(40)
            .then(|| self.op(|op| op.assigns() && op.result() == value.base()));
        block.push(place.clone().assign(op.flatten(), value.expr).into());
        Value {
            expr: place,
            ..value
        }
    }

    fn store(&mut self, block: &mut Block) -> Option<()> {
        let state = self.state();
        let scalar = self.scalar_like(state.base());
        let container = self.container(scalar);
        self.note_writes(&container);
        let stored = self.store_in(block, &container, scalar);
        self.absorb(block, state, stored);
        Some(())
    }

    /// Moves the values of some places round, which in a loop makes cycles of moves.
    pub fn rotation(&mut self, block: &mut Block) -> Option<()> {
        let mut places = vec![self.state()];
        let base = places[0].base();
        for _ in 0..self.choices.few(1, 5) {
            let place = self.target(base);
            if places.iter().all(|it| it.expr != place.expr) {
                places.push(place);
            }
        }
        let mut moves = Block::new();
        let first = (places.len() > 1).then(|| places[0].clone())?;
        let saved =
            first.map(|it| self.declare_in(&mut moves, base.into(), Storage::Local, Some(it)));
        for (place, source) in places.iter().zip(places[1..].iter().chain([&saved])) {
            self.note_write(&place.expr, source.lanes);
            moves.push(place.expr.clone().assign(None, source.expr.clone()).into());
        }
        block.extend(moves);
        Some(())
    }

    /// Assigns a whole array, row or struct, from another or from a call.
    fn copy(&mut self, block: &mut Block) -> Option<()> {
        let state = self.state();
        let scalar = self.scalar_like(state.base());
        let container = self.container(scalar);
        let mut whole = Some(container.expr.clone()).filter(|it| it.ty.is_fixed())?;
        while whole.ty.is_array() && whole.ty.element().is_aggregate() {
            let index = self.steady_index(whole.ty.sizes()[0].into(), 50);
            whole = whole.at(index);
        }
        let ty = whole.ty;
        let call = self
            .choices
            .percent(40)
            .then(|| self.call_for_aggregate(ty, scalar, 1));
        let source = call.flatten().map(|(call, _)| call).unwrap_or_else(|| {
            let (contents, storage) = (
                self.contents(ty),
                self.choices.pick(&[Storage::Local, Storage::Global]),
            );
            self.declare(ty, storage, contents)
        });
        self.note_writes(&container);
        block.push(whole.assign(None, source).into());
        Some(())
    }

    /// Calls a helper that writes through its parameters, or one for its result.
    fn call_for_effect(&mut self, block: &mut Block, size: usize) -> Option<()> {
        let state = self.state();
        if self.draft.result.is_some() || self.choices.percent(40) {
            let value = self.procedure(state.base(), size)?;
            self.absorb(block, state, value);
            return Some(());
        }
        self.open_helper()?;
        let form = self.choices.pick(&[Form::Reference, Form::Shared]);
        let place = self.place_in(form, state.base(), state.lanes);
        let body = vec![self.update(place, size).expr.into()];
        block.push(self.close_helper(Base::Void.into(), body).into());
        Some(())
    }

    /// A block with a variable of its own, which must outlast whatever else the block does, and
    /// must be given back however the block is left.
    fn scope(&mut self, block: &mut Block, size: usize) -> Option<()> {
        let (mut inner, state) = (Block::new(), self.state());
        let value = if self.choices.percent(35) {
            let value = self.expression(state.base(), 1);
            value.map(|it| {
                self.declare_in(&mut inner, state.base().into(), Storage::Local, Some(it))
            })
        } else {
            let scalar = self.scalar_like(state.base());
            let ty = self.aggregate_type(scalar, 3);
            let container = self.container_in(&mut inner, ty, Storage::Local);
            if self.choices.percent(40) {
                let expr = self.path(&container, scalar, Self::index);
                let fresh = Value {
                    expr,
                    lanes: Default::default(),
                };
                self.absorb(&mut inner, state.clone(), fresh);
            }
            self.store_in(&mut inner, &container, scalar)
        };
        if size > 1 {
            inner.extend(self.block(size - 1));
        }
        self.absorb(&mut inner, state, value);
        block.push(Stmt::new(Action::Block, [], [inner]));
        Some(())
    }

    fn branch(&mut self, block: &mut Block, size: usize) -> Option<()> {
        let test_size = self.choices.few(0, 3);
        let test = self.condition(test_size);
        let then = self.block(size / 2);
        let otherwise = self.choices.percent(50).then(|| self.block(size / 2));
        block.push(Stmt::new(
            Action::If,
            [test.expr],
            [then, otherwise.unwrap_or_default()],
        ));
        Some(())
    }

    /// Leaves a loop, a round of it or the function, on some lanes.
    fn jump(&mut self, block: &mut Block) -> Option<()> {
        let mut exits = Vec::from_iter(self.draft.result.clone().map(returning));
        if !self.draft.counters.is_empty() {
            exits.extend([Action::Break, Action::Continue].map(|it| Stmt::new(it, [], [])));
        }
        let exit = exits.get(self.choices.below(exits.len()))?.clone();
        let mut taken = match self.choices.percent(50) {
            true => self.block(1),
            false => Block::new(),
        };
        taken.push(exit);
        let test = self.condition(0).expr;
        block.push(Stmt::new(Action::If, [test], [taken, Block::new()]));
        self.assignment(block)
    }
}
