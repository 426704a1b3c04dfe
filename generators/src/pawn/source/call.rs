//! Helper functions, and the ways to pass something to one. A helper gets its parameters as its
//! body needs them, and the argument for each is drawn in the caller at that moment.

use super::aggregate::Container;
use super::builder::Builder;
use super::operand::Form;
use super::values::{LANES, Lanes, Value, is_uniform};
use tierdiff_languages::pawn::source::{Action, Base, Block, Class, Expr, FunctionId, Kind, Op};
use tierdiff_languages::pawn::source::{Stmt, Storage, Type, VariableId};

const MAX_NESTING: usize = 2;

pub fn returning(value: Expr) -> Stmt {
    Stmt::new(Action::Return, [value], [])
}

impl Builder<'_, '_> {
    /// Starts on a helper, unless helpers are nested deeply enough.
    pub fn open_helper(&mut self) -> Option<()> {
        let is_allowed = self.callers.len() < MAX_NESTING && !self.is_folding;
        is_allowed.then(|| self.callers.push(std::mem::take(&mut self.draft)))
    }

    /// Ends a helper, and gives its call.
    pub fn close_helper(&mut self, result: Type, body: Block) -> Expr {
        let name = self.global_name('h');
        let (id, arguments) = self.close(name, result, body);
        let mut arguments = Vec::from_iter(arguments.into_iter().map(|it| it.expr));
        for (position, argument) in arguments.iter_mut().enumerate() {
            let parameter = self.program[id].parameters[position];
            let can_be_default =
                argument.bits().is_some() || matches!(argument.kind, Kind::List(_));
            if can_be_default && self.choices.percent(50) {
                let default = Expr::new(Kind::Default, argument.ty, []);
                self.program[parameter].initial = Some(std::mem::replace(argument, default));
            }
        }
        if self.choices.percent(10) {
            self.program[id].is_variadic = true;
            for _ in 0..self.choices.below(3) {
                arguments.push(self.expression(Base::Int, 0).expr);
            }
        }
        self.program.call(id, arguments)
    }

    /// A parameter that refers to a place of the caller's, or to its own default.
    pub fn reference(&mut self, base: Base, lanes: Lanes) -> Option<Value> {
        self.callers.last()?;
        if is_uniform(&lanes) || self.choices.percent(10) {
            let default = self.uniform(base, lanes);
            let argument = default
                .clone()
                .map(|it| Expr::new(Kind::Default, it.ty, []));
            let (id, parameter) = self.parameter_for(base.into(), Storage::Reference, argument);
            self.program[id].initial = Some(default.expr);
            return Some(parameter);
        }
        let place = self.in_caller(|it| {
            // A place that the caller has used may be what another parameter refers to.
            let place = if it.choices.percent(25) {
                it.target(base)
            } else {
                it.place(base, lanes)
            };
            let is_cell = place.expr.ty.base != Base::Char;
            let place = if is_cell {
                place
            } else {
                it.place_in(Form::Local, base, lanes)
            };
            it.note_write(&place.expr, place.lanes);
            place
        })?;
        Some(self.parameter_for(base.into(), Storage::Reference, place).1)
    }

    /// A place in an aggregate of the caller's, of which all or a part is passed.
    pub fn shared(&mut self, base: Base, lanes: Lanes) -> Option<Value> {
        let place = self.in_caller(|it| {
            let place = it.element(base, lanes, true);
            it.note_write(&place.expr, place.lanes);
            place
        })?;
        Some(place.map(|place| self.through_parameter(place)))
    }

    fn through_parameter(&mut self, mut part: Expr) -> Expr {
        let whole = part.operands.remove(0);
        let whole = if whole.operands.is_empty() || self.choices.percent(50) {
            let ty = if self.choices.percent(50) {
                whole.ty
            } else {
                whole.ty.without_sizes()
            };
            self.aggregate_parameter(ty, whole).1
        } else {
            self.through_parameter(whole)
        };
        match part.kind {
            Kind::Field(position) => self.program.field(whole, position),
            _ => whole.at(part.operands.remove(0)),
        }
    }

    fn aggregate_parameter(&mut self, ty: Type, expr: Expr) -> (VariableId, Expr) {
        let argument = Value {
            expr,
            lanes: [0; LANES],
        };
        let (id, parameter) = self.parameter_for(ty, Storage::Parameter, argument);
        (id, parameter.expr)
    }

    /// A helper that is one expression.
    pub fn call(&mut self, base: Base, size: usize) -> Option<Value> {
        self.open_helper()?;
        let value = self.expression(base, size);
        Some(value.map(|it| self.close_helper(base.into(), vec![returning(it)])))
    }

    /// A helper that looks into a string or a list which is written in the call.
    pub fn call_with_table(&mut self, base: Base, _: usize) -> Option<Value> {
        (base == Base::Int).then(|| self.open_helper())??;
        let size = self.choices.between(2, 6);
        let (ty, table) = if self.choices.percent(50) {
            let ty = Type::array(Base::Char, &[0]);
            (
                ty,
                Expr::new(Kind::Text("tierdiff"[..size - 1].into()), ty, []),
            )
        } else {
            let ty = Type::array(base, &[size as u16]);
            let items = Vec::from_iter((0..size).map(|_| Expr::int(self.number(base))));
            (ty, Expr::new(Kind::List(false), ty, items))
        };
        let (items, lanes) = (table.items(), self.lanes_between(0, size - 1));
        let (id, parameter) = self.aggregate_parameter(ty, table);
        self.program[id].is_const = true;
        let index = self.steady(lanes, 20);
        let lanes = index
            .lanes
            .map(|at| items.get(at as usize).copied().unwrap_or(0));
        let expr = self.close_helper(base.into(), vec![returning(parameter.at(index.expr))]);
        Some(Value { expr, lanes })
    }

    /// The call of a helper that returns an aggregate of this type, and a part of that which it has
    /// computed.
    pub fn call_for_aggregate(
        &mut self,
        ty: Type,
        scalar: Base,
        size: usize,
    ) -> Option<(Expr, Value)> {
        self.open_helper()?;
        let contents = self.contents(ty);
        let expr = self.declare(ty, Storage::Local, contents);
        let container = Container { expr, ty };
        let mut part = self.path(&container, scalar, |it, size| it.steady_index(size, 100));
        let value = self.expression(part.ty.scalar()?, size);
        let body = vec![
            part.clone().assign(None, value.expr).into(),
            returning(container.expr),
        ];
        let call = self.close_helper(ty, body);
        part.each_mut(&mut |it| {
            if matches!(it.kind, Kind::Variable(_)) {
                *it = call.clone();
            }
        });
        Some((
            call,
            Value {
                expr: part,
                ..value
            },
        ))
    }

    /// The type of an aggregate that can be assigned and returned.
    pub fn copyable_type(&mut self, scalar: Base) -> Type {
        match self.aggregate_type(scalar, 1) {
            Type {
                base: base @ Base::Struct(_),
                ..
            } => base.into(),
            array => array,
        }
    }

    /// A part of an aggregate that a helper returns.
    pub fn part_of_result(&mut self, base: Base, size: usize) -> Option<Value> {
        let ty = (base != Base::Bool).then(|| self.copyable_type(base))?;
        Some(self.call_for_aggregate(ty, base, size)?.1)
    }

    /// A helper that calls itself a few times, with a value pending across the call or not.
    pub fn recursion(&mut self, base: Base, size: usize) -> Option<Value> {
        (base != Base::Bool).then(|| self.open_helper())??;
        let (depths, lanes) = (self.lanes_between(1, 4), self.lanes(base));
        let depth = self.parameter(Base::Int, depths).expr;
        let carried = self.place_in(Form::Parameter, base, lanes);
        let op = self.combining_op(base);
        let (op, operand, lanes) = self.second_operand(op, &carried, size / 2);
        let next = Expr::op(op, [carried.expr.clone(), operand]);
        let pending = self
            .choices
            .percent(70)
            .then(|| self.expression(base, size / 2));

        let passed = self.draft.parameters[2..]
            .iter()
            .map(|&id| self.program.variable(id));
        let arguments = [Expr::op(Op::Sub, [depth.clone(), Expr::int(1)]), next].into_iter();
        let own = FunctionId(self.program.functions.len());
        let expr = Expr::new(Kind::Call(own), base, arguments.chain(passed));
        let mut result = Value { expr, lanes };
        if let Some(pending) = pending {
            let op =
                self.op(|op| op.assigns() && op.result() == base && op.class() != Class::Division);
            result = self.in_either_order(op.unwrap_or(Op::Add), pending, result);
        }
        let is_done = Expr::op(Op::LessEq, [depth, Expr::int(0)]);
        let stop = Stmt::new(
            Action::If,
            [is_done],
            [vec![returning(carried.expr)], Block::new()],
        );
        Some(result.map(|it| self.close_helper(base.into(), vec![stop, returning(it)])))
    }

    /// A helper of statements, which may return from the midst of them.
    pub fn procedure(&mut self, base: Base, size: usize) -> Option<Value> {
        (base != Base::Bool).then(|| self.open_helper())??;
        let (body, result) = self.accumulation(base, size);
        Some(result.map(|_| self.close_helper(base.into(), body)))
    }
}
