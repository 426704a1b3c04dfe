//! Evaluating expressions.

use super::statement::Flow;
use super::{Evaluator, MAX_CALL_DEPTH, Place, Stop, apply};
use std::io::Write;
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::source::{Base, Expr, FunctionId, Kind, Op, Storage, Type};
use tierdiff_languages::pawn::{Run, RunError};

impl Evaluator<'_> {
    /// The value of a scalar expression, or 0 for one that has none.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<i32, Stop> {
        self.spend(1)?;
        let value = self.unwatched(expr)?;
        if let Some(watcher) = &mut self.watcher {
            watcher(expr, value);
        }
        Ok(value)
    }

    fn unwatched(&mut self, expr: &Expr) -> Result<i32, Stop> {
        Ok(match (&expr.kind, &expr.operands[..]) {
            (&Kind::Literal(bits), _) => bits,
            (Kind::SizeOf, [array]) => array.ty.sizes()[0].into(),
            (Kind::Cast, [operand]) => {
                let bits = self.value(operand)?;
                // Which NaN an operation gives depends on how the machine itself was compiled.
                if operand.ty.base == Base::Float && f32::from_bits(bits as u32).is_nan() {
                    return Err(Stop::Doubt(Doubt::OpenBits));
                }
                bits
            }
            (&Kind::Op(op), [operand]) => apply(op, self.value(operand)?, 0)?,
            (Kind::Op(Op::AndThen), [left, right]) => {
                (self.holds(left)? && self.holds(right)?).into()
            }
            (Kind::Op(Op::OrElse), [left, right]) => {
                (self.holds(left)? || self.holds(right)?).into()
            }
            (&Kind::Op(op @ Op::FloatCompare), [left, right]) => {
                let right = self.value(right)?;
                apply(op, self.value(left)?, right)?
            }
            (&Kind::Op(op), [left, right]) => apply(op, self.value(left)?, self.value(right)?)?,
            (Kind::Chain(ops), [first, others @ ..]) => self.chain(first, ops, others)?,
            (Kind::Conditional, [test, then, otherwise]) => {
                let chosen = if self.holds(test)? { then } else { otherwise };
                self.value(chosen)?
            }
            (Kind::Comma, [first, second]) => self.value(first).and_then(|_| self.value(second))?,
            (&Kind::Assign(op), [place, value]) => self.assign(op, place, value)?,
            (&Kind::Step(op, is_postfix), [place]) => {
                let at = self.place(place)?.start as usize;
                let old = self.cells[at];
                let new = self.store(at, place.ty, apply(op, old, 1)?);
                if is_postfix { old } else { new }
            }
            (&Kind::Call(id), arguments) => self.call(id, arguments)?,
            (&Kind::Execute(id), _) => self.execute(id).map(|()| 0)?,
            (Kind::Print(label), values) => self.print(label, values).map(|()| 0)?,
            _ => {
                let at = self.place(expr)?.start;
                self.cells[at as usize]
            }
        })
    }

    pub(super) fn holds(&mut self, test: &Expr) -> Result<bool, Stop> {
        Ok(self.value(test)? != 0)
    }

    fn chain(&mut self, first: &Expr, ops: &[Op], others: &[Expr]) -> Result<i32, Stop> {
        let (mut left, mut result) = (self.value(first)?, 1);
        for (&op, operand) in ops.iter().zip(others) {
            let right = match self.value(operand) {
                // A compiler may stop at the link that failed.
                Err(Stop::Error(_)) if result == 0 => Err(Stop::Doubt(Doubt::Undefined)),
                right => right,
            }?;
            result &= apply(op, left, right)?;
            left = right;
        }
        Ok(result)
    }

    fn store(&mut self, at: usize, ty: Type, value: i32) -> i32 {
        self.cells[at] = if ty.base == Base::Char {
            value & 0xff
        } else {
            value
        };
        self.cells[at]
    }

    fn assign(&mut self, op: Option<Op>, place: &Expr, value: &Expr) -> Result<i32, Stop> {
        let at = self.place(place)?.start as usize;
        if place.ty.is_aggregate() {
            let (from, count) = (
                self.place(value)?.start as usize,
                self.program.scalars_in(place.ty),
            );
            self.cells.copy_within(from..from + count, at);
            return Ok(0);
        }
        let (old, value) = (self.cells[at], self.value(value)?);
        let new = op.map_or(Ok(value), |op| apply(op, old, value))?;
        Ok(self.store(at, place.ty, new))
    }

    pub(super) fn place(&mut self, expr: &Expr) -> Result<Place, Stop> {
        let program = self.program;
        match (&expr.kind, &expr.operands[..]) {
            (&Kind::Variable(id), _) => {
                if self.places[id.0].start == 0 {
                    self.places[id.0] = self.create(expr.ty, program[id].initial.as_ref())?;
                }
                Ok(self.places[id.0])
            }
            (Kind::Index, [array, index]) => {
                let (Place { start, sizes }, index) = (self.place(array)?, self.value(index)?);
                let last = array.ty.sizes()[0]
                    .checked_sub(1)
                    .map_or(i32::MAX, i32::from);
                if !(0..=last).contains(&index) {
                    return Err(Stop::Error(RunError::Bounds { index, last }));
                } else if index >= i32::from(sizes[0]) {
                    return Err(Stop::Doubt(Doubt::Undefined));
                }
                let start = start + index as u32 * self.scalars(expr.ty.base, &sizes[1..]) as u32;
                Ok(Place::new(start, &sizes[1..]))
            }
            (&Kind::Field(position), [of]) => {
                let before = program.fields(of.ty)[..position].iter();
                let before: usize = before.map(|field| program.scalars_in(field.1)).sum();
                Ok(Place::new(
                    self.place(of)?.start + before as u32,
                    expr.ty.sizes(),
                ))
            }
            (&Kind::Call(id), arguments) => Ok(Place::new(
                self.call(id, arguments)? as u32,
                expr.ty.sizes(),
            )),
            (Kind::Text(text), _) => self.create(
                Type::array(Base::Char, &[text.len() as u16 + 1]),
                Some(expr),
            ),
            _ => self.create(expr.ty, Some(expr)),
        }
    }

    /// A scalar result, or where an aggregate one starts.
    fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> Result<i32, Stop> {
        let program = self.program;
        let function = &program[id];
        for (position, argument) in arguments.iter().enumerate().rev() {
            let Some(parameter) = function.parameters.get(position).map(|&it| &program[it]) else {
                self.value(argument)?;
                continue;
            };
            let place = match parameter.storage == Storage::Reference || parameter.ty.is_aggregate()
            {
                _ if argument.kind == Kind::Default => {
                    self.create(parameter.ty, parameter.initial.as_ref())
                }
                true => self.place(argument),
                false => self.create(parameter.ty, Some(argument)),
            }?;
            self.arguments.push(place);
        }
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::Doubt(Doubt::StackExhausted));
        }
        let hidden = self.hidden.len();
        for &parameter in &function.parameters {
            let place = self.arguments.pop().unwrap_or_default();
            self.bind(parameter, place);
        }
        self.depth += 1;
        let flow = self.block(&function.body);
        self.depth -= 1;
        for (id, place) in self.hidden.drain(hidden..).rev() {
            self.places[id.0] = place;
        }
        Ok(if let Flow::Return(result) = flow? {
            result
        } else {
            0
        })
    }

    fn execute(&mut self, id: FunctionId) -> Result<(), Stop> {
        let pending = self.arguments.len();
        match self.call(id, &[]) {
            Err(Stop::Error(error)) => self.output.extend(Run::report(error).bytes()),
            other => drop(other?),
        }
        self.arguments.truncate(pending);
        Ok(())
    }

    fn print(&mut self, label: &str, values: &[Expr]) -> Result<(), Stop> {
        let values = values.iter().rev().map(|value| self.value(value));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        self.output.extend(label.bytes());
        for value in values.iter().rev() {
            // A vector takes whatever is written to it.
            let _ = write!(self.output, " {value}");
        }
        self.output.push(b'\n');
        Ok(())
    }
}
