//! Adding a stub for the inputs that a cache has just failed on.

use std::mem;
use std::ops::{Deref, DerefMut};

use tierdiff_masm::Condition;

use super::{Backend, Guard, Id, MOST_FIELDS, Program, Rep, Step, Stub, Writer, emit};
use crate::bytecode::{Instruction, Op, Operation};
use crate::memory::{Handle, Value};
use crate::runtime::{Completion, Service, Vm};

const MOST_STUBS: usize = 6;
const MOST_ATTEMPTS: u8 = 24;

/// Writes the stub for one case. A method that gives `None` has found that there is none.
pub struct Recipe<'a> {
    pub vm: &'a mut Vm,
    pub site: &'a Instruction,
    inputs: [Value; 3],
    pub arguments: &'a [Value],
    writer: Writer,
    /// Whether the new stub takes the place of the others.
    pub supersedes: bool,
}

impl Deref for Recipe<'_> {
    type Target = Writer;

    fn deref(&self) -> &Writer {
        &self.writer
    }
}

impl DerefMut for Recipe<'_> {
    fn deref_mut(&mut self) -> &mut Writer {
        &mut self.writer
    }
}

impl Vm {
    #[inline]
    pub fn attach(
        &mut self,
        site: &Instruction,
        inputs: [Value; 3],
        arguments: &[Value],
    ) -> Completion<()> {
        let history = &site.history;
        if history.attempts.get() == MOST_ATTEMPTS {
            return Ok(());
        }
        history.attempts.update(|attempts| attempts + 1);
        let mut writer = mem::take(&mut self.writer);
        writer.steps.clear();
        writer.fields.clear();
        let mut recipe = Recipe {
            vm: self,
            site,
            inputs,
            arguments,
            writer,
            supersedes: false,
        };
        let is_written = recipe.write().is_some();
        let Recipe {
            writer, supersedes, ..
        } = recipe;
        let is_covered = is_written
            && writer.fields.len() <= MOST_FIELDS
            && self.add_stub(site, &writer, supersedes)?;
        history.has_missed.update(|before| before || !is_covered);
        self.writer = writer;
        Ok(())
    }

    /// Tells whether the cache now has a stub for the case.
    fn add_stub(
        &mut self,
        site: &Instruction,
        writer: &Writer,
        supersedes: bool,
    ) -> Completion<bool> {
        let program = self.program(&writer.steps)?;
        let has_fields = |stub: &Stub| {
            stub.fields()
                .iter()
                .map(|field| field.get())
                .eq(writer.fields.iter().copied())
        };
        if site
            .stubs()
            .any(|(stub, other)| other == program && has_fields(&stub))
        {
            // It is there and has failed, which is no fault of its own if a collection is due.
            return Ok(writer
                .steps
                .iter()
                .any(|step| matches!(step, Step::Allocate(_))));
        }
        if supersedes {
            site.stub.set(self.machine.fallback);
        } else if site.stubs().count() == MOST_STUBS {
            return Ok(false);
        }
        let stub = Stub {
            next: Some(site.stub.get()),
            program: Some(program),
            field_count: writer.fields.len(),
            ..Stub::last(program.code)
        };
        stub.fields
            .iter()
            .zip(&writer.fields)
            .for_each(|(field, &bits)| field.set(bits));
        site.stub.set(self.stubs.add(stub));
        if writer
            .fields
            .iter()
            .any(|&bits| self.heap.can_move(Value(bits)))
        {
            self.traced_stubs.push(site.stub.get());
        }
        Ok(true)
    }

    fn program(&mut self, steps: &[Step]) -> Completion<Handle<Program>> {
        if let Some(&known) = self.machine.programs.get(steps) {
            return Ok(known);
        }
        self.masm.clear();
        emit::emit(
            &mut self.masm,
            steps,
            self.machine.service(Service::Perform),
        );
        let Ok(code) = self.lasting_code.install(self.masm.link().bytes()) else {
            return self.out_of_memory();
        };
        let result = match steps {
            [.., Step::Box(rep, _), Step::Return(_)] => *rep,
            _ => Rep::Tagged,
        };
        let program = self.machine.program_records.add(Program {
            steps: steps.into(),
            result,
            code: code as u64,
        });
        self.machine.programs.insert(steps.into(), program);
        Ok(program)
    }
}

impl Recipe<'_> {
    /// What an input or an argument is this time.
    pub fn seen(&self, index: usize) -> Value {
        match index.checked_sub(self.inputs.len()) {
            Some(argument) => self.arguments[argument],
            None => self.inputs[index],
        }
    }

    /// An input, once it is guarded to have the type that it has this time.
    pub fn typed_input(&mut self, index: usize) -> Id {
        let (input, seen) = (self.input(index), self.seen(index));
        self.require_type(input, seen);
        input
    }

    /// The stub for primitives that only the runtime knows what to do with.
    fn perform_on_primitives(&mut self, count: usize) -> Option<()> {
        self.steps.clear();
        self.fields.clear();
        (0..count)
            .all(|index| self.seen(index).as_object().is_none())
            .then(|| {
                (0..count).for_each(|index| _ = self.typed_input(index));
                self.add(Step::Perform);
            })
    }

    fn pass_through(&mut self, index: usize) {
        let input = self.input(index);
        self.give(Rep::Tagged, input);
    }

    fn write(&mut self) -> Option<()> {
        use tierdiff_languages::js::BinaryOp::{In, InstanceOf};
        let (Op::Cached(operation), first) = (self.site.op, self.seen(0)) else {
            unreachable!("{:?} has no cache", self.site.op)
        };
        match operation {
            Operation::Call => self.call()?,
            Operation::CreateThis => self.create_this()?,
            Operation::Binary(In | InstanceOf) => return None,
            Operation::Binary(op) => self.binary(op).or_else(|| self.perform_on_primitives(2))?,
            Operation::Update(_) | Operation::Negate | Operation::ToNumber => {
                self.unary(operation)
                    .or_else(|| self.perform_on_primitives(1))?;
            }
            Operation::Truth(truth) => self.truth(truth),
            Operation::Get | Operation::Set => self.named(operation)?,
            Operation::GetElement | Operation::SetElement => self.keyed(operation)?,
            Operation::NewObject
            | Operation::NewArray
            | Operation::Closure
            | Operation::NewScope => self.literal(operation),
            Operation::Constructed => {
                self.typed_input(0);
                self.pass_through(first.as_object().is_none().into());
            }
            Operation::CoerceThis if first.is_nullish() => {
                self.typed_input(0);
                self.give_value(Value::HOLE);
            }
            Operation::CoerceThis if first.as_object().is_some() => {
                self.typed_input(0);
                self.pass_through(0);
            }
            Operation::ToKey if first.as_cell().is_some() && self.seen(1).as_object().is_none() => {
                let object = self.input(0);
                self.add(Step::GuardCell(object));
                match self.seen(1).as_int32() {
                    Some(_) => self.int32(1),
                    None => self.typed_input(1),
                };
                self.pass_through(1);
            }
            Operation::TypeOf => {
                match (self.input(0), first.as_object()) {
                    (input, Some(object)) => {
                        self.require_kind(input, Condition::Equal, object.kind())
                    }
                    (input, None) => self.require_type(input, first),
                }
                let name = self.vm.type_of(first);
                self.give_value(name);
            }
            Operation::Check(_) if first != Value::HOLE => {
                let (input, hole) = (self.input(0), self.value(Value::HOLE));
                self.require(Guard::Hole, input, Condition::NotEqual, hole);
                self.give(Rep::Tagged, input);
            }
            _ => return None,
        }
        Some(())
    }
}
