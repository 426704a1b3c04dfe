//! Reading expressions.

use super::{Named, Read, Reader, rules};
use crate::pawn::source::ops::RELATIONAL;
use crate::pawn::source::print::format_of;
use crate::pawn::source::{Base, Expr, FunctionId, Kind, Op, Spelling, Type};

/// The operator that is written so, among those for the type of its first operand.
fn op_for(token: &str, operands: usize, first: &Expr) -> Option<Op> {
    let fits = |op: &Op| {
        let takes_float = op.parameters()[0] == Base::Float;
        (op.token(), op.parameters().len()) == (token, operands)
            && takes_float == (first.ty.base == Base::Float)
    };
    Op::ALL.iter().copied().find(fits)
}

fn is_plain(text: &str) -> bool {
    text.len() < super::MAX_SCALARS && text.chars().all(|c| super::is_in_word(c) || c == ' ')
}

impl Reader<'_> {
    fn checked(&self, expr: Expr) -> Read<Expr> {
        let is_valid = rules::allows(&self.program, &expr);
        self.require(is_valid, "the operands do not fit")?;
        Ok(expr)
    }

    /// What may stand where the type is known: also a list, a string or a new array.
    pub(super) fn value_for(&mut self, ty: Type) -> Read<Expr> {
        if self.take("new") {
            let (base, mut sizes) = (self.base()?, Vec::new());
            while self.take("[") {
                sizes.push(self.expression()?);
                self.expect("]")?;
            }
            self.require(base == ty.base, "this array is of another type")?;
            return self.checked(Expr::new(Kind::New, ty, sizes));
        }
        if let Some(text) = self.peek().strip_prefix('"') {
            let text = text.trim_end_matches('"');
            self.require(is_plain(text), "a string may hold only letters and digits")?;
            self.next();
            return self.checked(Expr::new(Kind::Text(text.into()), ty, []));
        }
        if !self.take("{") {
            return self.expression();
        }
        self.require(ty.is_aggregate(), "a scalar is expected")?;
        let (mut items, mut goes_on) = (Vec::new(), false);
        self.until("}", |it| {
            it.require(!goes_on, "`...` must come last")?;
            goes_on = it.take("...");
            if !goes_on {
                let field = it.program.fields(ty).get(items.len());
                items.push(it.value_for(field.map_or(ty.element(), |field| field.1))?);
            }
            it.require(
                ty.is_array() || items.len() <= it.program.fields(ty).len(),
                "too many",
            )
        })?;
        self.checked(Expr::new(Kind::List(goes_on), ty, items))
    }

    pub(super) fn expression(&mut self) -> Read<Expr> {
        self.nested(|it| {
            let first = it.binary(1)?;
            if it.take("?") {
                let then = it.expression()?;
                it.expect(":")?;
                let base = then.ty.scalar().unwrap_or(Base::Void);
                let operands = [first, then, it.expression()?];
                return it.checked(Expr::new(Kind::Conditional, base, operands));
            }
            let op = match it.peek().strip_suffix('=') {
                None => return Ok(first),
                Some("") => None,
                Some(token) => match op_for(token, 2, &first) {
                    None => return it.fail("this operator is not for this type"),
                    op => op,
                },
            };
            it.next();
            let value = it.expression()?;
            it.checked(first.assign(op, value))
        })
    }

    fn binary(&mut self, lowest: u8) -> Read<Expr> {
        let depth = self.depth;
        let mut left = self.unary()?;
        while let Some(op) = op_for(self.peek(), 2, &left)
            && let Spelling::Infix(_, level) = op.spelling()
            && level >= lowest
        {
            self.descend()?;
            self.next();
            let (mut ops, mut operands) = (vec![op], vec![left, self.binary(level + 1)?]);
            while level == RELATIONAL
                && let Some(link) = op_for(self.peek(), 2, &operands[0]).filter(|op| op.chains())
            {
                self.next();
                ops.push(link);
                operands.push(self.binary(level + 1)?);
            }
            left = self.checked(match ops.len() {
                1 => Expr::op(op, operands),
                _ => Expr::new(Kind::Chain(ops), Base::Bool, operands),
            })?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn step(&self, token: &str, place: Expr, is_postfix: bool) -> Read<Expr> {
        let op = if token == "++" { Op::Add } else { Op::Sub };
        self.checked(Expr::new(Kind::Step(op, is_postfix), Base::Int, [place]))
    }

    pub(super) fn unary(&mut self) -> Read<Expr> {
        let token = self.peek();
        if !["-", "~", "!", "++", "--"].contains(&token) {
            return self.nested(Self::postfix);
        }
        self.next();
        if token == "-" && self.peek().starts_with(char::is_numeric) {
            return self.number(true);
        }
        let operand = self.nested(Self::unary)?;
        match op_for(token, 1, &operand) {
            Some(op) => self.checked(Expr::op(op, [operand])),
            None if token.len() == 2 => self.step(token, operand, false),
            None => self.fail("this operator is not for this type"),
        }
    }

    fn postfix(&mut self) -> Read<Expr> {
        let mut expr = self.primary()?;
        loop {
            expr = if self.take("[") {
                let index = self.expression()?;
                self.expect("]")?;
                self.checked(expr.at(index))?
            } else if self.take(".") {
                let name = self.name()?;
                match self
                    .program
                    .fields(expr.ty)
                    .iter()
                    .position(|it| it.0 == name)
                {
                    Some(position) => self.program.field(expr, position),
                    None => return self.fail("there is no such field"),
                }
            } else if ["++", "--"].contains(&self.peek()) {
                let token = self.next();
                self.step(token, expr, true)?
            } else {
                return Ok(expr);
            };
        }
    }

    fn number(&mut self, is_negative: bool) -> Read<Expr> {
        let digits = self.peek();
        let literal = if digits.contains('.') {
            let value = digits.parse::<f32>().ok();
            let signed = value.map(|value| if is_negative { -value } else { value });
            signed.and_then(|value| Expr::decimal(value.to_bits() as i32))
        } else {
            let hexadecimal = digits.strip_prefix("0x");
            let value = hexadecimal.map_or(digits.parse(), |it| u32::from_str_radix(it, 16));
            let signed = |value: u32| {
                if is_negative {
                    value.wrapping_neg()
                } else {
                    value
                }
            };
            value.ok().map(|value| Expr::int(signed(value) as i32))
        };
        self.next();
        literal.map_or_else(|| self.fail("this number has no one value"), Ok)
    }

    fn arguments(&mut self) -> Read<Vec<Expr>> {
        self.expect("(")?;
        self.until(")", Self::expression)
    }

    fn primary(&mut self) -> Read<Expr> {
        if self.peek().starts_with(char::is_numeric) {
            return self.number(false);
        }
        let expr = match self.next() {
            "(" => {
                let mut operands = self.until(")", Self::expression)?;
                if operands.len() == 1 {
                    return Ok(operands.remove(0));
                }
                let base = operands.last().and_then(|last| last.ty.scalar());
                Expr::new(Kind::Comma, base.unwrap_or(Base::Void), operands)
            }
            word @ ("true" | "false") => Expr::constant(Base::Bool, (word == "true").into()),
            "sizeof" => Expr::new(Kind::SizeOf, Base::Int, self.arguments()?),
            "view_as" => {
                self.expect("<")?;
                let base = self.base()?;
                self.expect(">")?;
                Expr::new(Kind::Cast, base, self.arguments()?)
            }
            "execute" => {
                self.expect("(")?;
                let name = self.next();
                let Some(&Named::Function(id)) = self.names.get(name) else {
                    return self.fail("a function is expected");
                };
                self.expect(", 1 )")?;
                Expr::new(Kind::Execute(id), Base::Void, [])
            }
            "printf" => self.print()?,
            word => match (self.names.get(word), Op::named(word)) {
                (Some(&Named::Variable(id)), _) => self.program.variable(id),
                (Some(&Named::Function(id)), _) => self.call(id)?,
                (_, Some(op)) if op.spelling() == Spelling::Call => Expr::op(op, self.arguments()?),
                _ => return self.fail(format!("it does not know `{word}`")),
            },
        };
        self.checked(expr)
    }

    fn print(&mut self) -> Read<Expr> {
        self.expect("(")?;
        let format = self.next().strip_prefix('"');
        let format = format
            .and_then(|it| it.strip_suffix("\\n\""))
            .unwrap_or("%");
        self.take(",");
        let values = self.until(")", Self::expression)?;
        let label = format.trim_end_matches(" %d");
        let is_line = is_plain(label) && format == format_of(label, values.len());
        self.require(
            is_line,
            "a format must be a label, ` %d` for each value, and `\\n`",
        )?;
        Ok(Expr::print(label, values))
    }

    fn call(&mut self, id: FunctionId) -> Read<Expr> {
        let parameters = self.program[id].parameters.iter();
        let types: Vec<_> = parameters.map(|&it| self.program[it].ty).collect();
        let mut types = types.into_iter();
        self.expect("(")?;
        let mut arguments = self.until(")", |it| match types.next() {
            Some(ty) if it.take("_") => Ok(Expr::new(Kind::Default, ty, [])),
            Some(ty) => it.value_for(ty),
            None => it.expression(),
        })?;
        arguments.extend(types.map(|ty| Expr::new(Kind::Default, ty, [])));
        Ok(self.program.call(id, arguments))
    }
}
