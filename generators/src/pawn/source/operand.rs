//! The forms in which a value reaches an operator.

use super::builder::Builder;
use super::values::{LANES, LAST, Lanes, Value, has_nan, is_uniform};
use tierdiff_languages::pawn::source::{Base, Expr, Kind, Op, Storage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Parameter,
    Literal,
    /// A named constant.
    Constant,
    /// A place or a counter that has been used before, whatever it holds.
    Again,
    Local,
    Global,
    Static,
    /// A part of an array or of a struct.
    Element,
    Char,
    /// A parameter that is a reference.
    Reference,
    /// A part of an aggregate that is a parameter.
    Shared,
    /// A native's result.
    Opaque,
    /// The bits of a number of the other type.
    Cast,
}

pub const FORMS: &[(Form, usize)] = &[
    (Form::Parameter, 7),
    (Form::Literal, 7),
    (Form::Constant, 1),
    (Form::Again, 5),
    (Form::Local, 3),
    (Form::Global, 2),
    (Form::Static, 1),
    (Form::Element, 3),
    (Form::Char, 1),
    (Form::Reference, 4),
    (Form::Shared, 3),
    (Form::Opaque, 1),
    (Form::Cast, 1),
];

impl Builder<'_, '_> {
    /// An operand in any form. It has these lanes if the form can carry them.
    pub fn leaf(&mut self, base: Base, lanes: Lanes) -> Value {
        let form = self.swarm.forms.pick(&mut self.choices);
        match form {
            Form::Constant if base != Base::Float || !has_nan(&lanes) => {
                let mut constant = self.uniform(base, lanes);
                constant.expr = self.declare(base.into(), Storage::Global, Some(constant.expr));
                self.program
                    .variables
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.is_const = true);
                constant
            }
            _ if self.is_folding || form == Form::Literal => self.uniform(base, lanes),
            Form::Again => self.again(base).unwrap_or_else(|| self.place(base, lanes)),
            Form::Opaque if base == Base::Int => self
                .parameter(base, lanes)
                .map(|it| Expr::op(Op::Identity, [it])),
            Form::Cast if base == Base::Float => {
                self.place(Base::Int, lanes).map(|it| it.cast(base))
            }
            Form::Cast if base == Base::Int && !has_nan(&lanes) => {
                self.parameter(Base::Float, lanes).map(|it| it.cast(base))
            }
            _ => self.place_in(form, base, lanes),
        }
    }

    /// A literal, with the value of the last lane.
    pub fn uniform(&mut self, base: Base, lanes: Lanes) -> Value {
        let (expr, lanes) = (self.literal(base, lanes[LAST]), [lanes[LAST]; LANES]);
        Value { expr, lanes }
    }

    /// An integer that nothing will change, as a literal or with just these lanes.
    pub fn steady(&mut self, lanes: Lanes, literals: usize) -> Value {
        match self.choices.percent(literals) {
            true => self.uniform(Base::Int, lanes),
            false => self.parameter(Base::Int, lanes),
        }
    }

    /// A parameter that no other code knows of.
    pub fn parameter(&mut self, base: Base, lanes: Lanes) -> Value {
        let argument = self.in_caller(|it| match it.choices.below(4) {
            0 if is_uniform(&lanes) => it.uniform(base, lanes),
            _ => it.parameter(base, lanes),
        });
        let expr = Expr::new(Kind::Default, base, []);
        let argument = argument.unwrap_or(Value { expr, lanes });
        self.parameter_for(base.into(), Storage::Parameter, argument)
            .1
    }

    fn again(&mut self, base: Base) -> Option<Value> {
        let counters = self.draft.counters.iter().map(|(counter, _)| counter);
        let mut fitting = self
            .draft
            .known
            .iter()
            .chain(counters)
            .filter(|it| it.base() == base);
        let count = fitting.clone().count();
        // The latest are likeliest to be in the same expression.
        fitting
            .nth_back(self.choices.few(0, count.checked_sub(1)?))
            .cloned()
    }

    /// A new place in any form.
    pub fn place(&mut self, base: Base, lanes: Lanes) -> Value {
        let form = self.swarm.forms.pick(&mut self.choices);
        self.place_in(form, base, lanes)
    }

    pub fn place_in(&mut self, form: Form, base: Base, lanes: Lanes) -> Value {
        let is_number = base != Base::Bool;
        let place = match form {
            Form::Local | Form::Literal | Form::Again => {
                let first = self.first_value(base, lanes);
                Some(first.map(|it| self.declare(base.into(), Storage::Local, Some(it))))
            }
            Form::Global => Some(self.in_data(Storage::Global, base, lanes)),
            Form::Static => Some(self.in_data(Storage::Static, base, lanes)),
            Form::Element if is_number => Some(self.element(base, lanes, false)),
            Form::Char if base == Base::Int => {
                let mut byte = self.element(Base::Char, lanes, false);
                byte.lanes = byte.lanes.map(|lane| lane & 0xff);
                Some(byte)
            }
            Form::Reference => self.reference(base, lanes),
            Form::Shared if is_number => self.shared(base, lanes),
            _ => None,
        };
        let place = place.unwrap_or_else(|| self.parameter(base, lanes));
        self.draft.known.push(place.clone());
        place
    }

    pub fn first_value(&mut self, base: Base, lanes: Lanes) -> Value {
        match self.choices.percent(15) {
            true => self.uniform(base, lanes),
            false => self.parameter(base, lanes),
        }
    }

    /// A variable that either has an initial value, or is given one in each call.
    fn in_data(&mut self, storage: Storage, base: Base, lanes: Lanes) -> Value {
        if self.choices.percent(30) {
            let initial = self.uniform(base, lanes);
            return initial.map(|it| self.declare(base.into(), storage, Some(it)));
        }
        let variable = self.declare(base.into(), storage, None);
        self.initialize(variable, lanes)
    }

    /// Stores a value at the start of the function.
    pub fn initialize(&mut self, place: Expr, lanes: Lanes) -> Value {
        let first = self.first_value(place.ty.scalar().unwrap_or(Base::Int), lanes);
        self.draft
            .prologue
            .push(place.clone().assign(None, first.expr).into());
        Value {
            expr: place,
            ..first
        }
    }

    /// A place that may be written: as a rule one that has been used before.
    pub fn target(&mut self, base: Base) -> Value {
        let program = &self.program;
        let is_writable = |place: &&Value| {
            place.base() == base && place.expr.root().is_some_and(|id| !program[id].is_const)
        };
        let mut places = self.draft.known.iter().filter(is_writable);
        let old = places
            .nth(self.choices.below(places.clone().count() + 1))
            .cloned();
        old.unwrap_or_else(|| {
            let lanes = self.lanes(base);
            self.place(base, lanes)
        })
    }
}
