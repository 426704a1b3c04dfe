//! The state of a run, and its limits.

use super::object::{Kind, Object, Property, Slot};
use super::realm::{self, Words};
use super::{End, ObjectId, Run, Value};
use std::ops::{Index, IndexMut};
use std::rc::Rc;
use tierdiff_languages::js::builtins::{Class, ErrorKind};
use tierdiff_languages::js::scope::{Resolved, resolve};
use tierdiff_languages::js::{Script, Text};
use tierdiff_languages::observation::Doubt;

/// The stack that a run needs.
pub(super) const STACK_BYTES: usize = 128 << 20;
/// What is left of it for the deepest tree in the last call.
const STACK_MARGIN: usize = 8 << 20;
/// Every engine's stack holds this many small frames.
const MAX_CALLS: usize = 5_000;
const MAX_MEMORY: usize = 256 << 20;
/// Far below what any engine allows.
const MAX_STRING: usize = 1 << 24;

/// Why an evaluation has no value.
#[derive(Debug)]
pub enum Abrupt {
    /// An exception.
    Throw(Value),
    /// `?.` skips the rest of its chain.
    ShortCircuit,
    /// The run is over; not even `finally` sees this.
    Stop(End),
}

/// The result of an evaluation.
pub type Completion<T = Value> = Result<T, Box<Abrupt>>;

pub(super) fn doubt<T>(doubt: Doubt) -> Completion<T> {
    Err(Box::new(Abrupt::Stop(End::Inconclusive(doubt))))
}

pub(super) fn outside<T>(what: impl Into<String>) -> Completion<T> {
    Err(Box::new(Abrupt::Stop(End::Outside(what.into()))))
}

/// A realm and its objects. A generator can use one to apply operators and built-ins to values.
pub struct Machine {
    pub(super) program: Rc<Resolved>,
    pub(super) objects: Vec<Object>,
    pub(super) words: Words,
    pub(super) lines: Vec<String>,
    /// Goes up whenever something happens that a later call could notice.
    pub(super) effects: u64,
    /// The arrays that are being joined.
    pub(super) joining: Vec<ObjectId>,
    pub(super) steps_left: u64,
    memory: usize,
    calls: usize,
    stack_start: usize,
}

impl Index<ObjectId> for Machine {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0]
    }
}

impl IndexMut<ObjectId> for Machine {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0]
    }
}

/// One with no script and no limit on steps.
impl Default for Machine {
    fn default() -> Self {
        Machine::of(resolve(Script::default()), u64::MAX)
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Machine {
    pub(super) fn of(program: Resolved, steps: u64) -> Self {
        let words = Words::default();
        Machine {
            program: Rc::new(program),
            objects: realm::intrinsics(&words),
            words,
            lines: Vec::new(),
            effects: 0,
            joining: Vec::new(),
            steps_left: steps,
            memory: 0,
            calls: 0,
            stack_start: stack_position(),
        }
    }

    pub(super) fn run(mut self) -> Run {
        let steps = self.steps_left;
        let end = match self.script().map_err(|abrupt| *abrupt) {
            Ok(()) => End::Normal,
            Err(Abrupt::Throw(value)) => End::Thrown(self.kind_of_thrown(&value).to_owned()),
            Err(Abrupt::Stop(end)) => end,
            Err(Abrupt::ShortCircuit) => End::Outside("`?.` with no chain around it".to_owned()),
        };
        Run {
            lines: self.lines,
            end,
            steps: steps - self.steps_left,
        }
    }

    fn kind_of_thrown(&self, value: &Value) -> &'static str {
        let ancestors = value
            .as_object()
            .into_iter()
            .flat_map(|object| self.chain(object).skip(1));
        let mut classes = ancestors.filter_map(|ancestor| self[ancestor].prototype_of());
        classes
            .find(|class| matches!(class, Class::Error(_)))
            .map_or("value", Class::name)
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: u64) -> Completion<()> {
        if steps > self.steps_left {
            self.steps_left = 0;
            return doubt(Doubt::StepLimit);
        }
        self.steps_left -= steps;
        Ok(())
    }

    /// Pays for work on so many code units or bytes.
    pub(super) fn scan(&mut self, length: usize) -> Completion<()> {
        self.spend(length as u64 / 4)
    }

    pub(super) fn reserve(&mut self, bytes: usize) -> Completion<()> {
        self.memory = self.memory.saturating_add(bytes);
        if self.memory > MAX_MEMORY {
            return doubt(Doubt::OutOfMemory);
        }
        Ok(())
    }

    /// Pays for a string before it is made.
    pub(super) fn room_for_string(&mut self, length: usize) -> Completion<()> {
        if length > MAX_STRING {
            return doubt(Doubt::OutOfMemory);
        }
        self.scan(length)
    }

    /// Adds to a string that is being built.
    pub(super) fn append(&mut self, string: &mut Vec<u16>, more: &[u16]) -> Completion<()> {
        if string.len() + more.len() > MAX_STRING {
            return doubt(Doubt::OutOfMemory);
        }
        string.extend(more);
        self.scan(more.len())
    }

    pub(super) fn concatenate(&mut self, left: &[u16], right: &[u16]) -> Completion<Text> {
        self.room_for_string(left.len() + right.len())?;
        Ok(left.iter().chain(right).copied().collect())
    }

    /// Does something that can recur without end.
    pub(super) fn deeper<T>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Completion<T>,
    ) -> Completion<T> {
        let used = self.stack_start.abs_diff(stack_position());
        if self.calls == MAX_CALLS || used > STACK_BYTES - STACK_MARGIN {
            return doubt(Doubt::StackExhausted);
        }
        self.spend(1)?;
        self.calls += 1;
        let result = call(self);
        self.calls -= 1;
        result
    }

    pub(super) fn allocate(
        &mut self,
        prototype: Option<ObjectId>,
        kind: Kind,
    ) -> Completion<ObjectId> {
        self.reserve(size_of::<Object>())?;
        self.objects.push(Object::new(prototype, kind));
        Ok(ObjectId(self.objects.len() - 1))
    }

    pub(super) fn instance(&mut self, class: Class, kind: Kind) -> Completion<ObjectId> {
        self.allocate(Some(realm::prototype(class)), kind)
    }

    /// Throws a new error, whose message is each engine's own.
    pub(super) fn throw<T>(&mut self, kind: ErrorKind) -> Completion<T> {
        let error = self.instance(Class::Error(kind), Kind::Error)?;
        let message = Property {
            slot: Slot::EngineMessage,
            ..Property::hidden(Value::Undefined)
        };
        self.define(error, self.words.message.clone(), message)?;
        Err(Box::new(Abrupt::Throw(error.into())))
    }

    pub(super) fn type_error<T>(&mut self) -> Completion<T> {
        self.throw(ErrorKind::Type)
    }

    pub(super) fn range_error<T>(&mut self) -> Completion<T> {
        self.throw(ErrorKind::Range)
    }
}
