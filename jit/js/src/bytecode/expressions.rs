//! Expressions. Each gives a register: a variable's own, or the lowest temporary that it took.

use tierdiff_languages::js::scope::BindingId;
use tierdiff_languages::js::{AssignOp, BinaryOp, Element, Expr, LogicalOp};
use tierdiff_languages::js::{Text, UnaryOp, UpdateOp};

use super::compile::{Compiler, Label};
use super::{Op, Operation, Register};
use crate::memory::{Key, Value};

/// The most arguments that are passed from registers.
const MOST_ARGUMENTS: usize = 256;

/// What can be read and assigned to.
#[derive(Clone, Copy)]
enum Reference {
    Variable(BindingId),
    Named(Register, Key),
    Keyed(Register, Register),
}

/// Whether an expression plainly assigns to no variable of its own function.
fn is_inert(expression: &Expr, depth: u8) -> bool {
    let inert = |inner| depth > 0 && is_inert(inner, depth - 1);
    match expression {
        Expr::Null | Expr::Boolean(_) | Expr::Number(_) | Expr::String(_) => true,
        Expr::Ident(_) | Expr::This(_) | Expr::Function(_) => true,
        Expr::Unary(_, operand) => inert(operand),
        Expr::Binary(_, left, right) | Expr::Member(left, right) => inert(left) && inert(right),
        _ => false,
    }
}

fn is_boolean(op: BinaryOp) -> bool {
    (BinaryOp::Equal.precedence()..=BinaryOp::Less.precedence()).contains(&op.precedence())
}

impl Compiler<'_> {
    pub fn expression(&mut self, expression: &Expr) -> Register {
        let first = self.body.taken;
        let value = self.evaluate(expression);
        self.body.taken = first;
        if value.number() < self.body.variables {
            return value;
        }
        let result = self.temporary();
        self.transfer(result, value);
        result
    }

    /// The value, in the next free register.
    pub fn in_temporary(&mut self, expression: &Expr) -> Register {
        let value = self.expression(expression);
        self.snapshot(value)
    }

    fn snapshot(&mut self, value: Register) -> Register {
        match value.number() < self.body.variables {
            true => self.compute(Op::Move, [value], 0),
            false => value,
        }
    }

    /// A value that has to outlast the evaluation of `later`.
    fn before(&mut self, expression: &Expr, later: &[&Expr]) -> Register {
        let is_fixed = match expression {
            Expr::Ident(ident) => !self.script.binding(ident.binding.id).reassigned,
            _ => matches!(expression, Expr::This(_)),
        };
        match is_fixed || later.iter().all(|later| is_inert(later, 4)) {
            true => self.expression(expression),
            false => self.in_temporary(expression),
        }
    }

    fn evaluate_into(&mut self, result: Register, expression: &Expr) {
        let first = self.body.taken;
        let value = self.expression(expression);
        self.transfer(result, value);
        self.body.taken = first;
    }

    pub fn discard(&mut self, expression: &Expr) {
        let first = self.body.taken;
        match expression {
            Expr::Postfix(op, target) => self.update(*op, target, false),
            _ => self.evaluate(expression),
        };
        self.body.taken = first;
    }

    /// A value that takes this name if it is a function without one.
    pub fn named(&mut self, expression: &Expr, name: &str) -> Register {
        match expression {
            Expr::Function(function) => self.closure(function, name.into()),
            _ => self.expression(expression),
        }
    }

    /// Jumps if the truth of an expression is `truth`.
    pub fn branch(&mut self, expression: &Expr, truth: bool, target: Label) {
        let first = self.body.taken;
        match expression {
            Expr::Boolean(value) if *value == truth => self.jump(target),
            Expr::Boolean(_) => {}
            Expr::Unary(UnaryOp::Not, operand) => self.branch(operand, !truth, target),
            Expr::Logical(op @ (LogicalOp::And | LogicalOp::Or), left, right) => {
                let (decides, skip) = (*op == LogicalOp::Or, self.label());
                self.branch(left, decides, if decides == truth { target } else { skip });
                self.branch(right, truth, target);
                self.bind(skip);
            }
            _ => {
                let mut value = self.expression(expression);
                if !matches!(expression, Expr::Binary(op, ..) if is_boolean(*op)) {
                    value = self.operation(Operation::Truth(true), [value], 0);
                }
                self.refer(Op::JumpIf(truth), [value], target);
            }
        }
        self.body.taken = first;
    }

    /// Jumps if a left operand settles the operator's result.
    fn short_circuit(&mut self, op: LogicalOp, left: Register, target: Label) {
        let first = self.body.taken;
        let test = match op {
            LogicalOp::Coalesce => self.with_constant(BinaryOp::Equal, left, Value::NULL),
            _ => self.operation(Operation::Truth(true), [left], 0),
        };
        self.refer(Op::JumpIf(op == LogicalOp::Or), [test], target);
        self.body.taken = first;
    }

    fn evaluate(&mut self, expression: &Expr) -> Register {
        match expression {
            Expr::Null => self.constant(Value::NULL),
            Expr::Boolean(value) => self.constant(*value),
            Expr::Number(number) => self.constant(*number),
            Expr::String(text) => self.string(text),
            Expr::Regex(pattern, flags) => {
                let inputs = [self.string(pattern), self.string(&Text::from(&**flags))];
                self.operation(Operation::RegExp, inputs, 0)
            }
            Expr::Ident(ident) => self.read(ident.binding.id),
            Expr::This(binding) => self.read(binding.id),
            Expr::Array(elements) => self.array(elements),
            Expr::Object(properties) => self.object(properties),
            Expr::Function(function) => self.closure(function, Text::default()),
            Expr::Unary(op, operand) => self.unary(*op, operand),
            Expr::Prefix(op, target) => self.update(*op, target, false),
            Expr::Postfix(op, target) => self.update(*op, target, true),
            Expr::Binary(op, left, right) => {
                let inputs = [self.before(left, &[right]), self.expression(right)];
                self.operation(Operation::Binary(*op), inputs, 0)
            }
            Expr::Logical(op, left, right) => {
                let (result, end) = (self.in_temporary(left), self.label());
                self.short_circuit(*op, result, end);
                self.evaluate_into(result, right);
                self.bind(end);
                result
            }
            Expr::Assign(op, target, value) => self.assign(*op, target, value),
            Expr::Conditional(test, then, otherwise) => {
                let (result, skip, end) = (self.temporary(), self.label(), self.label());
                self.branch(test, false, skip);
                self.evaluate_into(result, then);
                self.jump(end);
                self.bind(skip);
                self.evaluate_into(result, otherwise);
                self.bind(end);
                result
            }
            Expr::Comma(first, second) => {
                self.discard(first);
                self.expression(second)
            }
            Expr::Member(..) => {
                let reference = self.reference(expression, &[]);
                self.get(reference)
            }
            Expr::Call(callee, arguments) => self.call(callee, arguments),
            Expr::New(callee, arguments) => {
                let callee = self.in_temporary(callee);
                let (operation, arguments, count) = self.arguments(arguments);
                let this = self.operation(Operation::CreateThis, [callee], 0);
                let result = self.operation(operation, [callee, this, arguments], count);
                self.operation(Operation::Constructed, [result, this], 0)
            }
            Expr::Optional(base) => {
                let base = self.expression(base);
                self.leave_chain_if_nullish(base);
                base
            }
            Expr::Chain(inner) => self.chain(Value::UNDEFINED, |this| this.expression(inner)),
        }
    }

    fn leave_chain_if_nullish(&mut self, value: Register) {
        let (first, end) = (self.body.taken, self.body.chain_end);
        let is_nullish = self.with_constant(BinaryOp::Equal, value, Value::NULL);
        self.refer(
            Op::JumpIf(true),
            [is_nullish],
            end.expect("`?.` is in a chain"),
        );
        self.body.taken = first;
    }

    fn chain(
        &mut self,
        if_cut_short: Value,
        inside: impl FnOnce(&mut Self) -> Register,
    ) -> Register {
        let (result, end) = (self.constant(if_cut_short), self.label());
        let outer = self.body.chain_end.replace(end);
        let value = inside(self);
        self.transfer(result, value);
        self.body.chain_end = outer;
        self.bind(end);
        result
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Register {
        let value = match (op, operand) {
            (UnaryOp::Negate, Expr::Number(number)) => return self.constant(-number),
            (UnaryOp::Delete, Expr::Ident(ident)) => return self.delete_variable(ident.binding.id),
            (UnaryOp::Delete, Expr::Chain(inner)) => {
                return self.chain(Value::TRUE, |this| this.unary(op, inner));
            }
            (UnaryOp::Delete, Expr::Member(object, key)) => {
                let inputs = [self.before(object, &[key]), self.expression(key)];
                return self.operation(Operation::Delete, inputs, 0);
            }
            (UnaryOp::TypeOf, Expr::Ident(ident)) => self.read_if_declared(ident.binding.id),
            _ => self.expression(operand),
        };
        let operation = match op {
            UnaryOp::Negate => Operation::Negate,
            UnaryOp::Plus => Operation::ToNumber,
            UnaryOp::Not => Operation::Truth(false),
            UnaryOp::TypeOf => Operation::TypeOf,
            UnaryOp::BitNot => return self.with_constant(BinaryOp::BitXor, value, Value::from(-1)),
            UnaryOp::Void => return self.constant(Value::UNDEFINED),
            UnaryOp::Delete => return self.constant(true),
        };
        self.operation(operation, [value], 0)
    }

    /// A key that is written out, and is no index.
    pub fn constant_name(&mut self, key: &Expr) -> Option<Key> {
        let Expr::String(text) = key else { return None };
        Some(self.vm.atoms.key(text)).filter(|key| key.index().is_none())
    }

    fn reference(&mut self, target: &Expr, later: &[&Expr]) -> Reference {
        match target {
            Expr::Ident(ident) => Reference::Variable(ident.binding.id),
            Expr::Member(object, key) => match self.constant_name(key) {
                Some(name) => Reference::Named(self.before(object, later), name),
                None => {
                    let object = self.before(object, &[key, later.first().unwrap_or(&&**key)]);
                    Reference::Keyed(object, self.before(key, later))
                }
            },
            _ => unreachable!("the reader checks each target"),
        }
    }

    /// A reference that is both read and written, whose key must be converted only once.
    fn settled_reference(&mut self, target: &Expr, later: &[&Expr]) -> Reference {
        match self.reference(target, later) {
            Reference::Keyed(object, key) => {
                Reference::Keyed(object, self.operation(Operation::ToKey, [object, key], 0))
            }
            other => other,
        }
    }

    fn get(&mut self, reference: Reference) -> Register {
        match reference {
            Reference::Variable(id) => self.read(id),
            Reference::Named(object, name) => self.operation(Operation::Get, [object], name.0),
            Reference::Keyed(object, key) => {
                self.operation(Operation::GetElement, [object, key], 0)
            }
        }
    }

    fn put(&mut self, reference: Reference, value: Register) -> Register {
        match reference {
            Reference::Variable(id) => return self.write(id, value),
            Reference::Named(object, name) => {
                self.body.assigned_to_this += u32::from(object == Register::THIS);
                self.perform(Operation::Set, [object, value], name.0);
            }
            Reference::Keyed(object, key) => {
                self.perform(Operation::SetElement, [object, key, value], 0)
            }
        }
        value
    }

    fn update(&mut self, op: UpdateOp, target: &Expr, gives_old: bool) -> Register {
        let reference = self.settled_reference(target, &[]);
        let mut old = self.get(reference);
        if gives_old {
            old = self.operation(Operation::ToNumber, [old], 0);
        }
        let new = self.operation(Operation::Update(op), [old], 0);
        let new = self.put(reference, new);
        if gives_old { old } else { new }
    }

    fn assigned_value(&mut self, target: &Expr, value: &Expr) -> Register {
        match target {
            Expr::Ident(ident) => self.named(value, &ident.name),
            _ => self.expression(value),
        }
    }

    fn assign(&mut self, op: AssignOp, target: &Expr, value: &Expr) -> Register {
        let reference = match op {
            AssignOp::Plain => self.reference(target, &[value]),
            _ => self.settled_reference(target, &[value]),
        };
        let new = match op {
            AssignOp::Plain => self.assigned_value(target, value),
            AssignOp::Binary(op) => {
                let old = self.get(reference);
                let old = if is_inert(value, 4) {
                    old
                } else {
                    self.snapshot(old)
                };
                let inputs = [old, self.expression(value)];
                self.operation(Operation::Binary(op), inputs, 0)
            }
            AssignOp::Logical(op) => {
                let old = self.get(reference);
                let (result, end) = (self.snapshot(old), self.label());
                self.short_circuit(op, result, end);
                let new = self.assigned_value(target, value);
                let new = self.put(reference, new);
                self.copy(result, new);
                self.bind(end);
                return result;
            }
        };
        self.put(reference, new)
    }

    fn call(&mut self, callee: &Expr, arguments: &[Element]) -> Register {
        let (callee, is_optional) = match callee {
            Expr::Optional(inner) => (&**inner, true),
            _ => (callee, false),
        };
        let (function, this) = match callee {
            // Nothing is inert in this, so the object is copied if it is a variable that changes.
            Expr::Member(..) => match self.reference(callee, &[&Expr::Array(Vec::new())]) {
                reference @ (Reference::Named(object, _) | Reference::Keyed(object, _)) => {
                    (self.get(reference), object)
                }
                Reference::Variable(_) => unreachable!("a member is no variable"),
            },
            _ => (self.in_temporary(callee), self.constant(Value::UNDEFINED)),
        };
        if is_optional {
            self.leave_chain_if_nullish(function);
        }
        let (operation, arguments, count) = self.arguments(arguments);
        self.operation(operation, [function, this, arguments], count)
    }

    /// The operation that passes these arguments, with its last input and its operand.
    fn arguments(&mut self, arguments: &[Element]) -> (Operation, Register, u64) {
        if arguments.len() > MOST_ARGUMENTS
            || arguments.iter().any(|it| matches!(it, Element::Spread(_)))
        {
            return (Operation::Apply, self.array(arguments), 0);
        }
        let first = Register::numbered(self.body.taken);
        for argument in arguments {
            if let Element::Value(value) = argument {
                self.in_temporary(value);
            }
        }
        self.body.most_arguments = self.body.most_arguments.max(arguments.len());
        (Operation::Call, first, arguments.len() as u64)
    }
}
