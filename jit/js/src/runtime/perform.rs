//! Each cached operation, done the slow way.

use tierdiff_languages::js::builtins::ErrorKind;
use tierdiff_languages::js::{PropertyKind, UpdateOp};

use super::{Abrupt, Completion, Vm};
use crate::bytecode::{Absence, Instruction, Op, Operation};
use crate::memory::cell::FIRST_WORD;
use crate::memory::{Flags, Key, ShapeId, Value, key};

impl Vm {
    /// The slots that a literal with this shape is given.
    pub fn slots_of_literal(&self, shape: ShapeId) -> usize {
        self.shapes[shape].count as usize + 2
    }

    /// Inputs that the instruction lacks may be any bits.
    pub fn perform(&mut self, site: &Instruction, [a, b, c]: [Value; 3]) -> Completion {
        let (Op::Cached(operation), operand) = (site.op, site.operand.get()) else {
            unreachable!("{:?} has no cache", site.op)
        };
        let done = |()| Value::UNDEFINED;
        match operation {
            Operation::Call => unreachable!("a call goes on in machine code"),
            Operation::Apply => self.apply(a, b, c),
            Operation::CreateThis => self.create_this(a),
            Operation::Constructed => Ok(a.as_object().map_or(b, Value::from)),
            Operation::CoerceThis if a.is_nullish() => Ok(Value::HOLE),
            Operation::CoerceThis => self.object(a).map(Value::from),
            Operation::Binary(op) => self.binary(op, a, b),
            Operation::Update(UpdateOp::Increment) => Ok((self.number(a)? + 1.0).into()),
            Operation::Update(UpdateOp::Decrement) => Ok((self.number(a)? - 1.0).into()),
            Operation::Negate => Ok((-self.number(a)?).into()),
            Operation::ToNumber => self.number(a).map(Value::from),
            Operation::Truth(truth) => Ok((a.is_truthy() == truth).into()),
            Operation::TypeOf => Ok(self.type_of(a)),
            Operation::Check(_) if a != Value::HOLE => Ok(a),
            Operation::Check(absence) => self.absent(absence, Key(operand)),
            Operation::Get => self.get(a, Key(operand)),
            Operation::Set => self.set(a, Key(operand), b, site.is_strict).map(done),
            Operation::GetElement => self.key_of(a, b).and_then(|key| self.get(a, key)),
            Operation::SetElement => self
                .key_of(a, b)
                .and_then(|key| self.set(a, key, c, site.is_strict))
                .map(done),
            Operation::Delete => {
                let (object, key) = (self.object(a)?, self.key(b)?);
                self.delete(object, key, site.is_strict).map(Value::from)
            }
            Operation::ToKey => self.search_start(a).and_then(|_| self.primitive(b, true)),
            Operation::NewObject => {
                let shape = ShapeId(operand as u32);
                Ok(self.with_slots(shape, self.slots_of_literal(shape)).into())
            }
            Operation::Define(kind) => {
                let (object, key) = (self.object(a)?, self.key(b)?);
                self.define(object, kind, key, c).map(done)
            }
            Operation::Name(kind) => {
                let prefix = match kind {
                    PropertyKind::Get => self.ascii("get "),
                    PropertyKind::Set => self.ascii("set "),
                    _ => self.ascii(""),
                };
                let (function, prefix, key) = (self.object(a)?, self.text(prefix)?, self.text(b)?);
                let name = self.concatenate(prefix, key)?;
                self.redefine(function, key::NAME, name, Flags::CONFIGURABLE)
                    .map(done)
            }
            Operation::NewArray => self.array(operand as usize).map(Value::from),
            Operation::Append => self
                .object(a)
                .and_then(|array| self.append(array, b))
                .map(done),
            Operation::Spread => self
                .object(a)
                .and_then(|array| self.spread(array, b))
                .map(done),
            Operation::Closure => Ok(self.closure(operand, a).into()),
            Operation::NewScope => {
                let scope = self.heap.words(1 + operand as usize, Value::UNDEFINED);
                scope.set(FIRST_WORD, a);
                Ok(scope.into())
            }
            Operation::RegExp => self.new_regexp(a, b),
            Operation::Throw => {
                self.exception = a;
                Err(Abrupt)
            }
            Operation::ReadOnly => self.type_error("the variable is a constant"),
        }
    }

    /// A missing object is noticed before its key is converted.
    fn key_of(&mut self, object: Value, key: Value) -> Completion<Key> {
        self.search_start(object)?;
        self.key(key)
    }

    fn absent(&mut self, absence: Absence, name: Key) -> Completion {
        let complaint = match absence {
            Absence::GlobalObject => return self.outside("the global object, as `this`"),
            Absence::Uninitialised => "is not initialised",
            _ if self.realm.lacks(None, name) => return self.lacking(name),
            Absence::Tolerated => return Ok(Value::UNDEFINED),
            Absence::Undeclared => "is not defined",
        };
        self.throw(
            ErrorKind::Reference,
            &format!("{} {complaint}", self.atoms.text(name)),
        )
    }
}
