//! The evaluator. Its stacks are on the heap, so no module can overflow the host's.

use super::machine::{Func, Machine, Owner, Table, func_ref};
use super::memory::{Memory, span};
use super::{Word, numeric, vector};
use std::rc::Rc;
use tierdiff_languages::observation::{Doubt, HostCall, MAX_HOST_CALLS, Trap};
use tierdiff_languages::wasm::*;

const DEPTH_LIMIT: usize = 100_000;
/// On values and labels together.
const STACK_LIMIT: usize = 1 << 21;

/// What `memory.grow` and `table.grow` give when they fail.
const GROW_FAILED: u32 = u32::MAX;

/// An instruction that is about to run.
pub struct Visit<'a> {
    /// Its module.
    pub module: &'a Module,
    /// Its function's position in [`Module::functions`].
    pub function: usize,
    /// Its position in that function's body.
    pub position: usize,
    /// How many calls are under way beneath its own.
    pub depth: usize,
    /// Its function's locals, parameters first, and then the operand stack.
    pub frame: &'a [Word],
}

/// Watches the oracle run.
pub trait Tracer {
    /// Called before each instruction.
    fn visit(&mut self, visit: Visit<'_>);
}

impl Tracer for () {
    #[inline]
    fn visit(&mut self, _: Visit<'_>) {}
}

#[derive(Clone, Copy)]
struct Label {
    /// Where a branch to it goes on: at its `loop`, or after its `end`.
    target: usize,
    /// The height of the value stack beneath it.
    height: usize,
    /// How many values a branch to it takes along.
    arity: usize,
}

struct Frame {
    func: Rc<Func>,
    next: usize,
    /// Where its locals begin on the value stack.
    locals: usize,
    /// How many labels belong to its callers.
    outer_labels: usize,
}

#[derive(Default)]
struct Stacks {
    values: Vec<Word>,
    labels: Vec<Label>,
}

impl Stacks {
    #[inline]
    fn push(&mut self, word: impl Into<Word>) {
        self.values.push(word.into());
    }

    #[inline]
    fn pop(&mut self) -> Word {
        self.values.pop().expect("valid code has its operands")
    }

    /// Pops `N` operands, all of whose bits matter, and gives them in the order of their pushing.
    #[inline]
    fn pop_known<const N: usize>(&mut self) -> Result<[u64; N], Doubt> {
        let mut operands = [0; N];
        for operand in operands.iter_mut().rev() {
            *operand = self.pop().known()?;
        }
        Ok(operands)
    }

    #[inline]
    fn enter(&mut self, target: usize, params: usize, arity: usize) {
        let height = self.values.len() - params;
        self.labels.push(Label {
            target,
            height,
            arity,
        });
    }

    /// Leaves the block of the label at `depth`, and says where to go on.
    #[inline]
    fn branch(&mut self, depth: Depth) -> usize {
        let position = self.labels.len() - 1 - depth.index();
        let label = self.labels[position];
        self.labels.truncate(position);
        let kept = self.values.len() - label.arity;
        self.values.drain(label.height..kept);
        label.target
    }
}

impl<T: Tracer> Machine<T> {
    pub(super) fn execute(&mut self, func: FuncAddr, args: Vec<Word>) -> Result<Vec<Word>, Stop> {
        let mut stacks = Stacks {
            values: args,
            ..Stacks::default()
        };
        let mut frames = Vec::from_iter(self.begin_call(func, &mut stacks)?);
        while let Some(mut frame) = frames.pop() {
            if let Some(callee) = self.resume(&mut frame, frames.len(), &mut stacks)? {
                // A tail call has left its frame.
                if stacks.labels.len() > frame.outer_labels {
                    frames.push(frame);
                }
                frames.extend(self.begin_call(callee, &mut stacks)?);
            }
            let height = stacks.values.len() + stacks.labels.len();
            if frames.len() > DEPTH_LIMIT || height > STACK_LIMIT {
                return Err(Doubt::StackExhausted.into());
            }
        }
        Ok(stacks.values)
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Result<(), Doubt> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Doubt::StepLimit)?;
        Ok(())
    }

    /// Makes the frame of a wasm function, or runs a host function to its end.
    fn begin_call(&mut self, func: FuncAddr, stacks: &mut Stacks) -> Result<Option<Frame>, Stop> {
        let func = self.funcs[func.index()].clone();
        let FuncType { params, results } = func.ty();
        let locals = stacks.values.len() - params.len();
        match &*func {
            Func::Logger { name, .. } => {
                let args = stacks.values.drain(locals..).zip(params);
                let args = args.map(|(word, &ty)| word.typed(ty)).collect();
                if self.host_calls.len() < MAX_HOST_CALLS {
                    let name = name.clone();
                    self.host_calls.push(HostCall { name, args });
                }
                stacks
                    .values
                    .resize(locals + results.len(), Word::default());
                Ok(None)
            }
            Func::Wasm(code) => {
                let function = code.function();
                self.spend(function.locals.len() as u64)?;
                let outer_labels = stacks.labels.len();
                // The body is a block that holds the locals too, so leaving it is returning.
                stacks.enter(function.body.len(), params.len(), results.len());
                let height = stacks.values.len() + function.locals.len();
                stacks.values.resize(height, Word::default());
                Ok(Some(Frame {
                    func,
                    next: 0,
                    locals,
                    outer_labels,
                }))
            }
        }
    }

    /// Runs a frame until it returns, or until it calls the function that this then gives.
    fn resume(
        &mut self,
        frame: &mut Frame,
        depth: usize,
        stacks: &mut Stacks,
    ) -> Result<Option<FuncAddr>, Stop> {
        let Func::Wasm(code) = &*frame.func else {
            unreachable!("only wasm functions get a frame");
        };
        let (owner, body) = (&*code.owner, &code.function().body[..]);
        let (instance, types) = (&owner.instance, &owner.module.types[..]);
        let mut next = frame.next;
        while let Some(instr) = body.get(next) {
            self.spend(1)?;
            let here = next;
            next += 1;
            self.tracer.visit(Visit {
                module: &owner.module,
                function: code.position,
                position: here,
                depth,
                frame: &stacks.values[frame.locals..],
            });
            match *instr {
                Instr::Unreachable => return Err(Trap::Unreachable.into()),
                Instr::Nop => {}
                Instr::Loop(ty) => {
                    let params = ty.params(types).len();
                    stacks.enter(here, params, params);
                }
                Instr::Block(ty) | Instr::If(ty) => {
                    let closer = code.closers[here] as usize;
                    let has_else = matches!(body[closer], Instr::Else);
                    let end = if has_else {
                        code.closers[closer] as usize
                    } else {
                        closer
                    };
                    if matches!(instr, Instr::If(_)) && !stacks.pop().truth()? {
                        next = closer + usize::from(has_else);
                    }
                    stacks.enter(end + 1, ty.params(types).len(), ty.results(types).len());
                }
                Instr::Else => next = stacks.branch(Depth(0)),
                Instr::End if next == body.len() => next = stacks.branch(Depth(0)),
                Instr::End => drop(stacks.labels.pop()),
                Instr::Br(depth) => next = stacks.branch(depth),
                Instr::BrIf(depth) => {
                    if stacks.pop().truth()? {
                        next = stacks.branch(depth);
                    }
                }
                Instr::BrTable(ref table) => {
                    let [index] = stacks.pop_known()?;
                    let depth = table.targets.get(index as usize).unwrap_or(&table.default);
                    next = stacks.branch(*depth);
                }
                Instr::Return => {
                    stacks.labels.truncate(frame.outer_labels + 1);
                    next = stacks.branch(Depth(0));
                }
                Instr::Call(func) => {
                    frame.next = next;
                    return Ok(Some(instance.funcs[func.index()]));
                }
                Instr::CallIndirect(table, ty) => {
                    let [index] = stacks.pop_known()?;
                    frame.next = next;
                    let table = instance.tables[table.index()];
                    return Ok(Some(self.callee(table, index, &types[ty.index()])?));
                }
                Instr::ReturnCall(func) => {
                    return Ok(Some(self.leave_for(
                        instance.funcs[func.index()],
                        frame,
                        stacks,
                    )));
                }
                Instr::ReturnCallIndirect(table, ty) => {
                    let [index] = stacks.pop_known()?;
                    let callee =
                        self.callee(instance.tables[table.index()], index, &types[ty.index()])?;
                    return Ok(Some(self.leave_for(callee, frame, stacks)));
                }
                Instr::Drop => drop(stacks.pop()),
                Instr::Select(ty) => {
                    let (condition, b, a) = (stacks.pop(), stacks.pop(), stacks.pop());
                    // The bits of a reference mean nothing one by one.
                    if ty.is_some_and(ValType::is_ref) {
                        condition.truth()?;
                    }
                    stacks.push(condition.select(a, b));
                }
                Instr::LocalGet(local) => stacks.push(stacks.values[frame.locals + local.index()]),
                Instr::LocalSet(local) => {
                    stacks.values[frame.locals + local.index()] = stacks.pop()
                }
                Instr::LocalTee(local) => {
                    let top = stacks.values[stacks.values.len() - 1];
                    stacks.values[frame.locals + local.index()] = top;
                }
                Instr::GlobalGet(global) => {
                    stacks.push(self.globals[instance.globals[global.index()].index()]);
                }
                Instr::GlobalSet(global) => {
                    self.writes += 1;
                    let global = &mut self.globals[instance.globals[global.index()].index()];
                    *global = stacks.pop().typed(global.ty);
                }
                Instr::Const(_, bits) => stacks.push(bits),
                Instr::Num(op) => {
                    let b = if op.params().len() == 2 {
                        stacks.pop()
                    } else {
                        Word::default()
                    };
                    let a = stacks.pop();
                    stacks.push(Word::apply(self.model, op, a, b)?);
                }
                Instr::Load(op, arg) => {
                    let address = stacks.pop().known()? + u64::from(arg.offset);
                    let word = self.memory_of(instance).load(address, op.bytes())?;
                    stacks.push(Word::with_open(
                        self.model.extend(op, word.bits),
                        numeric::extend(op, word.open),
                    ));
                }
                Instr::Store(op, arg) => {
                    self.writes += 1;
                    let word = stacks.pop();
                    let address = stacks.pop().known()? + u64::from(arg.offset);
                    self.memory_of(instance).store(address, op.bytes(), word)?;
                }
                Instr::VectorConst(_)
                | Instr::Vector(..)
                | Instr::Shuffle(_)
                | Instr::VectorAccess(..) => self.run_vector_instr(instr, instance, stacks)?,
                _ => self.run_store_instr(instr, owner, stacks)?,
            }
        }
        Ok(None)
    }

    /// Drops all of a frame but the arguments of its tail call.
    fn leave_for(&self, callee: FuncAddr, frame: &Frame, stacks: &mut Stacks) -> FuncAddr {
        let args = stacks.values.len() - self.funcs[callee.index()].ty().params.len();
        stacks.values.drain(frame.locals..args);
        stacks.labels.truncate(frame.outer_labels);
        callee
    }

    #[inline(never)]
    fn run_vector_instr(
        &mut self,
        instr: &Instr,
        instance: &Instance,
        stacks: &mut Stacks,
    ) -> Result<(), Stop> {
        let (model, none) = (self.model, Word::default());
        let result = match *instr {
            Instr::VectorConst(ref bits) => Word::wide(**bits, 0),
            Instr::Vector(op, lane) => {
                let mut operands = [none; 3];
                for operand in operands[..op.params().len()].iter_mut().rev() {
                    *operand = stacks.pop();
                }
                vector::apply(model, op, lane, operands)
            }
            Instr::Shuffle(ref sources) => {
                let (b, a) = (stacks.pop(), stacks.pop());
                vector::shuffle(sources, a, b)
            }
            Instr::VectorAccess(op, arg, lane) => {
                let operand = op.takes_vector().then(|| stacks.pop());
                let address = stacks.pop().known()? + u64::from(arg.offset);
                if let Some(operand) = operand.filter(|_| op.is_store()) {
                    self.writes += 1;
                    let word = vector::stored(model, op, lane, operand);
                    return Ok(self
                        .memory_of(instance)
                        .store_wide(address, op.bytes(), word)?);
                }
                let word = self.memory_of(instance).load_wide(address, op.bytes())?;
                vector::loaded(model, op, lane, word, operand)
            }
            _ => unreachable!("{instr} is run by the caller"),
        };
        stacks.push(result);
        Ok(())
    }

    fn callee(&self, table: TableAddr, index: u64, ty: &FuncType) -> Result<FuncAddr, Trap> {
        let element = self.tables[table.index()].elements.get(index as usize);
        let reference = element.ok_or(Trap::UndefinedElement)?;
        let address = reference.checked_sub(1).ok_or(Trap::UninitializedElement)?;
        if self.funcs[address as usize].ty() != ty {
            return Err(Trap::SignatureMismatch);
        }
        Ok(FuncAddr(address as u32))
    }

    #[inline]
    fn memory_of(&mut self, instance: &Instance) -> &mut Memory {
        let memory = instance.memory.expect("valid code has its memory");
        &mut self.memories[memory.index()]
    }

    fn table_of(&mut self, instance: &Instance, table: TableIdx) -> &mut Table {
        &mut self.tables[instance.tables[table.index()].index()]
    }

    /// Runs an instruction on references, tables, segments or a memory as a whole.
    fn run_store_instr(
        &mut self,
        instr: &Instr,
        owner: &Owner,
        stacks: &mut Stacks,
    ) -> Result<(), Stop> {
        let instance = &owner.instance;
        self.writes += 1;
        match *instr {
            Instr::MemorySize => stacks.push(u64::from(self.memory_of(instance).pages())),
            Instr::MemoryGrow => {
                let [more] = stacks.pop_known()?;
                let old = self.memory_of(instance).grow(more as u32)?;
                stacks.push(u64::from(old.unwrap_or(GROW_FAILED)));
            }
            Instr::MemoryFill => {
                let [to, byte, count] = stacks.pop_known()?;
                self.memory_of(instance).fill(to, byte as u8, count)?;
                self.spend(count)?;
            }
            Instr::MemoryCopy => {
                let [to, from, count] = stacks.pop_known()?;
                self.memory_of(instance).copy(to, from, count)?;
                self.spend(count)?;
            }
            Instr::MemoryInit(data) => {
                let [to, from, count] = stacks.pop_known()?;
                let data = self.data[owner.first_data + data.index()].clone();
                let from = span(from, count, data.len(), Trap::MemoryOutOfBounds)?;
                self.memory_of(instance).write(to, &data[from])?;
                self.spend(count)?;
            }
            Instr::DataDrop(data) => self.data[owner.first_data + data.index()] = Rc::default(),
            Instr::RefIsNull => {
                let [reference] = stacks.pop_known()?;
                stacks.push(u64::from(reference == 0));
            }
            Instr::RefFunc(func) => stacks.push(func_ref(instance.funcs[func.index()])),
            Instr::TableGet(table) => {
                let [index] = stacks.pop_known()?;
                stacks.push(self.table_of(instance, table).slice(index, 1)?[0]);
            }
            Instr::TableSet(table) => {
                let [index, reference] = stacks.pop_known()?;
                self.table_of(instance, table).slice(index, 1)?[0] = reference;
            }
            Instr::TableSize(table) => {
                stacks.push(self.table_of(instance, table).elements.len() as u64)
            }
            Instr::TableGrow(table) => {
                let [reference, more] = stacks.pop_known()?;
                let old =
                    self.grow_table(instance.tables[table.index()], more as u32, reference)?;
                stacks.push(u64::from(old.unwrap_or(GROW_FAILED)));
            }
            Instr::TableFill(table) => {
                let [to, reference, count] = stacks.pop_known()?;
                self.table_of(instance, table)
                    .slice(to, count)?
                    .fill(reference);
                self.spend(count)?;
            }
            Instr::TableCopy {
                to: target,
                from: source,
            } => {
                let [to, from, count] = stacks.pop_known()?;
                self.table_of(instance, target).slice(to, count)?;
                let references = self.table_of(instance, source).slice(from, count)?.to_vec();
                self.table_of(instance, target)
                    .slice(to, count)?
                    .copy_from_slice(&references);
                self.spend(count)?;
            }
            Instr::TableInit(table, element) => {
                let [to, from, count] = stacks.pop_known()?;
                let references = self.elements[owner.first_element + element.index()].clone();
                let from = span(from, count, references.len(), Trap::TableOutOfBounds)?;
                self.table_of(instance, table)
                    .slice(to, count)?
                    .copy_from_slice(&references[from]);
                self.spend(count)?;
            }
            Instr::ElemDrop(element) => {
                self.elements[owner.first_element + element.index()] = Rc::default();
            }
            _ => unreachable!("{instr} is run by the caller"),
        }
        Ok(())
    }
}
