//! Runs wasm on all lanes at once, as a GPU would: both arms of a branch are gone through, each
//! with only its own lanes active. It never jumps forwards, so it can run code that is still being
//! written; when a loop is closed, it goes back for the remaining iterations.

use super::lanes::*;
use super::layout::{INPUTS, Layout, RESULTS, SCRATCH_BYTES};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::wasm::numeric;

/// How often all loops of a kernel together may go round.
const ITERATION_LIMIT: u32 = 40;

/// A local or a global.
#[derive(Clone, Copy)]
pub struct Cell {
    pub value: Lanes,
    /// The lanes on which the current kernel may read it.
    pub defined: Mask,
}

impl Cell {
    pub fn holding(value: Lanes) -> Cell {
        let defined = EVERY_LANE;
        Cell { value, defined }
    }

    #[inline]
    fn get(&self, active: Mask) -> Draw<Lanes> {
        require(active & !self.defined == 0).map(|()| self.value)
    }

    #[inline]
    fn set(&mut self, value: &Lanes, active: Mask) {
        self.value.blend(value, active);
        self.defined |= active;
    }
}

/// The module so far.
pub struct Program {
    pub module: Module,
    pub layout: Layout,
    /// The functions in table 0, from index 1; index 0 is null.
    pub dispatch: Vec<FuncIdx>,
}

impl Program {
    /// The index that the function at this position of the module has.
    pub fn func_idx(&self, position: usize) -> FuncIdx {
        FuncIdx((self.module.imports.len() + position) as u32)
    }
}

/// What code can change outside its frame. Lanes really run one after another and share all this,
/// so each may read only what it has written itself.
pub struct Shared {
    pub globals: Vec<Cell>,
    /// The address of the scratch area that this case uses.
    pub scratch_start: u32,
    scratch: [[u8; SCRATCH_BYTES as usize]; LANES],
    /// A bit for each byte of `scratch`.
    written: [u128; LANES],
    iterations: u32,
}

impl Shared {
    pub fn new(scratch_start: u32) -> Shared {
        Shared {
            globals: Vec::new(),
            scratch_start,
            scratch: [[0; _]; _],
            written: [0; _],
            iterations: 0,
        }
    }

    pub fn begin_kernel(&mut self) {
        self.written = [0; _];
        self.iterations = 0;
    }

    /// Where an access lies in the scratch area, and its bits in `written`.
    fn in_scratch(&self, address: u64, bytes: usize) -> Option<(usize, u128)> {
        let start = address.checked_sub(self.scratch_start.into())? as usize;
        (start + bytes <= SCRATCH_BYTES as usize).then(|| (start, ((1 << bytes) - 1) << start))
    }

    #[inline]
    fn load(&self, lane: usize, address: u64, bytes: usize, layout: &Layout) -> Draw<u64> {
        let source = match self.in_scratch(address, bytes) {
            Some((start, bits)) if self.written[lane] & bits == bits => {
                &self.scratch[lane][start..]
            }
            _ => {
                let start = address.checked_sub(INPUTS.into()).ok_or(Reject)?;
                layout.inputs.get(start as usize..).ok_or(Reject)?
            }
        };
        // What follows the wanted bytes is cut off by the caller.
        if let Some(&word) = source.first_chunk() {
            return Ok(u64::from_le_bytes(word));
        }
        let wanted = source.get(..bytes).ok_or(Reject)?.iter().rev();
        Ok(wanted.fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    #[inline]
    fn store(&mut self, lane: usize, address: u64, bytes: usize, value: u64) -> Draw {
        if !(RESULTS.into()..INPUTS.into()).contains(&address) {
            let (start, bits) = self.in_scratch(address, bytes).ok_or(Reject)?;
            self.scratch[lane][start..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
            self.written[lane] |= bits;
        }
        Ok(())
    }
}

/// Lanes that wait somewhere, with the values that they brought.
struct Parked {
    lanes: Mask,
    values: Vec<Lanes>,
}

impl Parked {
    fn empty(types: &[ValType]) -> Parked {
        let values = types.iter().map(|&ty| Lanes::splat(ty, 0)).collect();
        Parked { lanes: 0, values }
    }

    fn add(&mut self, lanes: Mask, stack: &[Lanes]) {
        // With no lane active the code is dead, and its stack may lack the values.
        if lanes != 0 {
            let brought = &stack[stack.len() - self.values.len()..];
            for (value, brought) in self.values.iter_mut().zip(brought) {
                value.blend(brought, lanes);
            }
            self.lanes |= lanes;
        }
    }
}

struct Label {
    /// The position after the `loop`, if it is one.
    loop_body: Option<usize>,
    height: usize,
    /// Those that have yet to start: on the `else`, or on the next iteration.
    at_start: Parked,
    at_end: Parked,
}

/// One function's frame.
pub struct Evaluator {
    pub stack: Vec<Lanes>,
    pub locals: Vec<Cell>,
    pub active: Mask,
    labels: Vec<Label>,
}

impl Evaluator {
    pub fn new(results: &[ValType], active: Mask) -> Evaluator {
        let body = Label {
            loop_body: None,
            height: 0,
            at_start: Parked::empty(&[]),
            at_end: Parked::empty(results),
        };
        Evaluator {
            stack: Vec::new(),
            locals: Vec::new(),
            active,
            labels: vec![body],
        }
    }

    /// How many blocks are open, the function's body included.
    pub fn nesting(&self) -> usize {
        self.labels.len()
    }

    pub fn abandon_blocks(&mut self, nesting: usize) {
        self.labels.truncate(nesting);
    }

    /// The value `depth` places below the top of the stack.
    #[inline]
    pub fn peek(&self, depth: usize) -> &Lanes {
        &self.stack[self.stack.len() - 1 - depth]
    }

    #[inline]
    fn pop(&mut self) -> Lanes {
        self.stack.pop().expect("the generator emits typed code")
    }

    /// Pops a value whose bits are about to be seen.
    #[inline]
    fn pop_closed(&mut self) -> Draw<Lanes> {
        let value = self.pop();
        require(value.open & self.active == 0).map(|()| value)
    }

    /// Runs `code` from position `next` to its end.
    pub fn run(
        &mut self,
        code: &[Instr],
        mut next: usize,
        program: &Program,
        shared: &mut Shared,
    ) -> Draw {
        while let Some(instr) = code.get(next) {
            next += 1;
            let active = self.active;
            match *instr {
                Instr::Const(ty, bits) => self.stack.push(Lanes::splat(ty, bits)),
                Instr::LocalGet(local) => self.stack.push(self.locals[local.index()].get(active)?),
                Instr::LocalSet(local) => {
                    let value = self.pop();
                    self.locals[local.index()].set(&value, active);
                }
                Instr::LocalTee(local) => {
                    let value = *self.peek(0);
                    self.locals[local.index()].set(&value, active);
                }
                Instr::GlobalGet(global) => {
                    self.stack.push(shared.globals[global.index()].get(active)?)
                }
                Instr::GlobalSet(global) => {
                    shared.globals[global.index()].set(&self.pop_closed()?, active)
                }
                Instr::Num(op) => {
                    let arity = op.params().len();
                    let result = Lanes::apply(op, self.peek(arity - 1), self.peek(0), active)?;
                    self.stack.truncate(self.stack.len() - arity);
                    self.stack.push(result);
                }
                Instr::Select(_) => {
                    let (condition, mut second, first) = (self.pop(), self.pop(), self.pop());
                    second.blend(&first, condition.nonzero());
                    self.stack.push(second);
                }
                Instr::Load(op, arg) => {
                    let (base, mut value) = (self.pop(), Lanes::splat(op.ty(), 0));
                    for lane in lanes_in(active) {
                        let address = base.bits[lane] + u64::from(arg.offset);
                        let bits =
                            shared.load(lane, address, op.bytes() as usize, &program.layout)?;
                        value.bits[lane] = numeric::extend(op, bits);
                    }
                    self.stack.push(value);
                }
                Instr::Store(op, arg) => {
                    let (value, base) = (self.pop_closed()?, self.pop());
                    for lane in lanes_in(active) {
                        let address = base.bits[lane] + u64::from(arg.offset);
                        shared.store(lane, address, op.bytes() as usize, value.bits[lane])?;
                    }
                }
                Instr::Drop => drop(self.pop()),
                Instr::Nop => {}
                Instr::Unreachable => require(active == 0)?,
                Instr::Call(func) => self.call(func, program, shared)?,
                Instr::CallIndirect(_, ty) => self.call_indirect(ty, program, shared)?,
                Instr::ReturnCall(func) => {
                    // With no lane left, a function that calls itself has come to its end.
                    if active != 0 {
                        self.call(func, program, shared)?;
                    }
                    self.leave();
                }
                _ => next = self.control(instr, next, &program.module.types, shared)?,
            }
        }
        Ok(())
    }

    /// Runs a block or branch instruction, and says where to go on.
    fn control(
        &mut self,
        instr: &Instr,
        next: usize,
        types: &[FuncType],
        shared: &mut Shared,
    ) -> Draw<usize> {
        match *instr {
            Instr::Block(ty) | Instr::Loop(ty) | Instr::If(ty) => {
                let mut at_start = Parked::empty(ty.params(types));
                if matches!(instr, Instr::If(_)) {
                    let skipping = self.active & !self.pop().nonzero();
                    at_start.add(skipping, &self.stack);
                    self.active &= !skipping;
                }
                self.labels.push(Label {
                    loop_body: matches!(instr, Instr::Loop(_)).then_some(next),
                    height: self.stack.len() - at_start.values.len(),
                    at_start,
                    at_end: Parked::empty(ty.results(types)),
                });
            }
            Instr::Else | Instr::End => {
                let label = self.labels.last_mut().expect("a block is open");
                label.at_end.add(self.active, &self.stack);
                self.stack.truncate(label.height);
                if matches!(instr, Instr::Else) || label.at_start.lanes != 0 {
                    self.stack.extend(&label.at_start.values);
                    self.active = std::mem::take(&mut label.at_start.lanes);
                    shared.iterations += u32::from(label.loop_body.is_some());
                    require(shared.iterations <= ITERATION_LIMIT)?;
                    // An `if` without `else` comes to its `end` again, with the other lanes.
                    let again = next - usize::from(matches!(instr, Instr::End));
                    return Ok(label.loop_body.unwrap_or(again));
                }
                self.stack.extend(&label.at_end.values);
                self.active = label.at_end.lanes;
                self.labels.pop();
            }
            Instr::Br(depth) => self.branch(depth, self.active),
            Instr::Return => self.leave(),
            Instr::BrIf(depth) => {
                let taken = self.active & self.pop().nonzero();
                self.branch(depth, taken);
            }
            Instr::BrTable(ref table) => {
                let index = self.pop();
                for lane in lanes_in(self.active) {
                    let target = table.targets.get(index.bits[lane] as usize);
                    self.branch(*target.unwrap_or(&table.default), 1 << lane);
                }
            }
            _ => unreachable!("{instr} has to be emitted unevaluated"),
        }
        Ok(next)
    }

    fn leave(&mut self) {
        self.branch(Depth(self.labels.len() as u32 - 1), self.active);
    }

    fn branch(&mut self, depth: Depth, lanes: Mask) {
        let position = self.labels.len() - 1 - depth.index();
        let label = &mut self.labels[position];
        match label.loop_body {
            Some(_) => label.at_start.add(lanes, &self.stack),
            None => label.at_end.add(lanes, &self.stack),
        }
        self.active &= !lanes;
    }

    fn call(&mut self, func: FuncIdx, program: &Program, shared: &mut Shared) -> Draw {
        let module = &program.module;
        let ty = module.function_types().nth(func.index()).ok_or(Reject)?;
        let FuncType { params, results } = &module.types[ty.index()];
        let args = self.stack.drain(self.stack.len() - params.len()..);
        let mut callee = Evaluator::new(results, self.active);
        callee.locals.extend(args.map(Cell::holding));
        match func.index().checked_sub(module.imports.len()) {
            Some(position) => {
                let function = &module.functions[position];
                let zero = |&ty| Cell::holding(Lanes::splat(ty, 0));
                callee.locals.extend(function.locals.iter().map(zero));
                callee.run(&function.body, 0, program, shared)?;
            }
            None => {
                require(
                    callee
                        .locals
                        .iter()
                        .all(|arg| arg.value.open & self.active == 0),
                )?;
                callee.stack = Parked::empty(results).values;
            }
        }
        self.stack.extend(callee.stack);
        Ok(())
    }

    fn call_indirect(&mut self, ty: TypeIdx, program: &Program, shared: &mut Shared) -> Draw {
        let FuncType { params, results } = &program.module.types[ty.index()];
        let index = self.pop();
        let args = self.stack.split_off(self.stack.len() - params.len());
        let (height, active) = (self.stack.len(), self.active);
        let mut returned = Parked::empty(results);
        while let Some(lane) = lanes_in(active & !returned.lanes).next() {
            self.active = active & mask_of(|other| index.bits[other] == index.bits[lane]);
            let entry = (index.bits[lane] as usize).wrapping_sub(1);
            self.stack.extend(&args);
            self.call(*program.dispatch.get(entry).ok_or(Reject)?, program, shared)?;
            returned.add(self.active, &self.stack);
            self.stack.truncate(height);
        }
        self.stack.extend(returned.values);
        self.active = active;
        Ok(())
    }
}
