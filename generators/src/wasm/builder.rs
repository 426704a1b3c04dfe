//! The state of a case under construction: emitting code, and taking it back.

use super::Options;
use super::evaluator::{Cell, Evaluator, Program, Shared};
use super::lanes::*;
use super::layout::{self, HIGH_SCRATCH, Layout};
use super::swarm::Swarm;
use crate::choices::Choices;
use std::ops::Range;
use tierdiff_languages::wasm::*;

const USUAL_FUNCTION_SIZE: usize = 64;

pub struct Builder<'a, 'data> {
    pub choices: Choices<'a, 'data>,
    pub swarm: Swarm,
    pub program: Program,
    pub shared: Shared,
    /// The function that is being written.
    pub frame: Frame,
    /// Which instructions of each finished function are scaffolding.
    pub scaffolding: Vec<Vec<bool>>,
    pub kernel: KernelState,
    /// The column that the pointer of the current batch starts at.
    pub base: u32,
    /// Whether the memory may gain a second page.
    pub grows: bool,
    /// Whether it may use `externref`, which some compilers refuse whole modules for.
    pub uses_host_references: bool,
    /// The first function of those that table kernels use, once one has been drawn.
    pub table_functions: Option<FuncIdx>,
    /// Whether it imports functions.
    pub calls_host: bool,
    emitting_scaffolding: bool,
}

/// What the current kernel has to work with.
#[derive(Default)]
pub struct KernelState {
    /// The integers that it has used, for later ones to be related to.
    pub constants: Vec<u64>,
    /// Whether all its operands are literals, for the constant folder.
    pub only_literals: bool,
    /// Whether its new values are all extreme ones, so that every pair of those comes up soon.
    pub only_extremes: bool,
    /// The mutable globals that it has given a value.
    pub globals: Vec<GlobalIdx>,
    /// The addresses that it has given a value.
    pub window: Range<u32>,
    /// How many calls deep the code being written is.
    pub calls: usize,
}

pub struct Frame {
    pub code: Vec<Instr>,
    scaffolding: Vec<bool>,
    pub evaluator: Evaluator,
    results: Vec<ValType>,
    /// The locals that will be parameters, each with what the caller has to pass. They are added
    /// as the code asks for values, and get their final indices when it is complete.
    pub params: Vec<(LocalIdx, Lanes)>,
    /// How many parameters it may have before further values are loaded from memory.
    pub param_limit: usize,
    /// The parameters that never change, which every kernel may read.
    pub inputs: Vec<LocalIdx>,
    pub pointer: Option<LocalIdx>,
    /// The locals that the current kernel has used and may read here.
    pub readable: Vec<LocalIdx>,
    /// The locals that its statements may assign.
    pub variables: Vec<LocalIdx>,
    /// The blocks without results that its statements may leave, by nesting.
    pub exits: Vec<usize>,
    /// The length of `readable` at the start of each open block.
    scopes: Vec<usize>,
    /// The locals that kernels take turns to use, by type, and how many the current one has taken.
    temporaries: [(Vec<LocalIdx>, usize); 7],
}

/// A finished function.
pub struct Callee {
    pub func: FuncIdx,
    pub ty: TypeIdx,
    pub args: Vec<Lanes>,
    pub results: Vec<Lanes>,
}

impl Frame {
    pub fn new(results: &[ValType], param_limit: usize, active: Mask) -> Frame {
        Frame {
            code: Vec::with_capacity(USUAL_FUNCTION_SIZE),
            scaffolding: Vec::with_capacity(USUAL_FUNCTION_SIZE),
            evaluator: Evaluator::new(results, active),
            results: results.into(),
            params: Vec::new(),
            param_limit,
            inputs: Vec::new(),
            pointer: None,
            readable: Vec::new(),
            variables: Vec::new(),
            exits: Vec::new(),
            scopes: vec![0],
            temporaries: Default::default(),
        }
    }

    pub fn add_local(&mut self, value: Lanes) -> LocalIdx {
        self.evaluator.locals.push(Cell::holding(value));
        LocalIdx(self.evaluator.locals.len() as u32 - 1)
    }

    pub fn add_param(&mut self, value: Lanes) -> LocalIdx {
        let local = self.add_local(value);
        self.params.push((local, value));
        local
    }

    pub fn has_room_for_param(&self) -> bool {
        self.params.len() < self.param_limit
    }

    #[inline]
    pub fn value(&self, local: LocalIdx) -> &Lanes {
        &self.evaluator.locals[local.index()].value
    }

    /// A local that is the current kernel's own.
    pub fn temporary(&mut self, ty: ValType) -> LocalIdx {
        let (ref locals, taken) = self.temporaries[ty as usize];
        if taken == locals.len() {
            let local = self.add_local(Lanes::splat(ty, 0));
            self.temporaries[ty as usize].0.push(local);
        }
        self.temporaries[ty as usize].1 += 1;
        let local = self.temporaries[ty as usize].0[taken];
        self.evaluator.locals[local.index()].defined = 0;
        local
    }

    /// The depth of a branch from here to the block that was opened at this nesting.
    pub fn depth_of(&self, nesting: usize) -> Depth {
        Depth((self.evaluator.nesting() - nesting) as u32)
    }
}

impl<'a, 'data> Builder<'a, 'data> {
    pub fn new(mut choices: Choices<'a, 'data>, options: &Options) -> Self {
        Builder {
            swarm: Swarm::draw(&mut choices, options.features),
            program: Program {
                module: Module::default(),
                layout: Layout::new(),
                dispatch: Vec::new(),
            },
            shared: Shared::new(choices.pick(&[HIGH_SCRATCH, HIGH_SCRATCH, 0])),
            frame: Frame::new(&[], 0, EVERY_LANE),
            scaffolding: Vec::new(),
            kernel: KernelState::default(),
            base: layout::RESULTS,
            grows: choices.percent(8),
            uses_host_references: choices.percent(10),
            table_functions: None,
            calls_host: choices.below(16) == 15 && options.host_calls,
            emitting_scaffolding: false,
            choices,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.swarm.features.has(feature)
    }

    #[inline]
    pub fn active(&self) -> Mask {
        self.frame.evaluator.active
    }

    /// The value on top of the stack.
    #[inline]
    pub fn top(&self) -> &Lanes {
        self.frame.evaluator.peek(0)
    }

    pub fn any_type(&mut self) -> ValType {
        self.choices.pick(self.swarm.types)
    }

    #[inline]
    fn append(&mut self, instr: Instr) {
        self.frame.code.push(instr);
        self.frame.scaffolding.push(self.emitting_scaffolding);
    }

    /// Emits an instruction and evaluates it.
    pub fn emit(&mut self, instr: Instr) -> Draw {
        let frame = &mut self.frame;
        match instr {
            Instr::Block(_) | Instr::Loop(_) | Instr::If(_) => {
                frame.scopes.push(frame.readable.len())
            }
            Instr::Else => frame
                .readable
                .truncate(frame.scopes[frame.scopes.len() - 1]),
            Instr::End => frame
                .readable
                .truncate(frame.scopes.pop().unwrap_or_default()),
            _ => {}
        }
        self.append(instr);
        let Frame {
            code, evaluator, ..
        } = &mut self.frame;
        evaluator.run(code, code.len() - 1, &self.program, &mut self.shared)
    }

    pub fn emit_all(&mut self, instrs: impl IntoIterator<Item = Instr>) -> Draw {
        instrs.into_iter().try_for_each(|instr| self.emit(instr))
    }

    /// Emits an instruction whose results have been worked out already.
    #[inline]
    pub fn emit_known(&mut self, instr: Instr, operands: usize, results: &[Lanes]) {
        self.append(instr);
        let stack = &mut self.frame.evaluator.stack;
        stack.truncate(stack.len() - operands);
        stack.extend_from_slice(results);
    }

    /// Emits an instruction that the evaluator does not model. The caller sees to it that it is
    /// safe and in no loop, and that nothing relies on the value of its result.
    pub fn emit_unevaluated(&mut self, instr: Instr, operands: usize, result: Option<ValType>) {
        let result = result.map(|ty| Lanes::splat(ty, 0));
        self.emit_known(instr, operands, result.as_slice());
    }

    pub fn emit_i32(&mut self, bits: u32) -> Draw {
        self.emit(Instr::i32_const(bits))
    }

    /// Exchanges two operands, whose code starts at these positions and ends here. The second
    /// must not depend on the first.
    pub fn exchange_operands(&mut self, first: usize, second: usize) {
        self.frame.code[first..].rotate_left(second - first);
        self.frame.scaffolding[first..].rotate_left(second - first);
        let stack = &mut self.frame.evaluator.stack;
        let top = stack.len() - 1;
        stack.swap(top, top - 1);
    }

    /// Marks all that `draw` emits as scaffolding.
    pub fn scaffold<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.emitting_scaffolding, true);
        let result = draw(self);
        self.emitting_scaffolding = outer;
        result
    }

    /// Draws code, and takes it back if it is rejected. What it assigned stays assigned in the
    /// evaluator, so it has to be a whole kernel or free of effects.
    pub fn attempt<T>(&mut self, draw: impl FnOnce(&mut Self) -> Draw<T>) -> Draw<T> {
        let (frame, program) = (&self.frame, &self.program);
        let (code, params, inputs) = (frame.code.len(), frame.params.len(), frame.inputs.len());
        let (readable, pointer) = (frame.readable.len(), frame.pointer);
        let (height, nesting) = (frame.evaluator.stack.len(), frame.evaluator.nesting());
        let (functions, dispatch) = (program.module.functions.len(), program.dispatch.len());
        let (results_end, input_bytes) = (program.layout.results_end, program.layout.inputs.len());
        let types = program.module.types.len();
        let (active, table_functions) = (self.active(), self.table_functions);
        let result = draw(self);
        if result.is_err() {
            let (frame, program) = (&mut self.frame, &mut self.program);
            frame.code.truncate(code);
            frame.scaffolding.truncate(code);
            frame.params.truncate(params);
            frame.inputs.truncate(inputs);
            frame.readable.truncate(readable);
            frame.scopes.truncate(nesting);
            frame.pointer = pointer;
            frame.evaluator.stack.truncate(height);
            frame.evaluator.abandon_blocks(nesting);
            frame.evaluator.active = active;
            program.module.functions.truncate(functions);
            // An engine compiles a trampoline even for a signature that nothing uses.
            program.module.types.truncate(types);
            program.dispatch.truncate(dispatch);
            program.layout.results_end = results_end;
            program.layout.inputs.truncate(input_bytes);
            self.scaffolding.truncate(functions);
            self.table_functions = table_functions;
        }
        result
    }

    /// Draws a kernel, which starts with nothing from those before it but the function's inputs.
    pub fn kernel(&mut self, draw: impl FnOnce(&mut Self) -> Draw) -> Draw {
        self.shared.begin_kernel();
        self.kernel.constants.clear();
        self.kernel.globals.clear();
        self.kernel.only_literals = false;
        self.kernel.only_extremes = false;
        self.kernel.window = 0..0;
        let frame = &mut self.frame;
        frame.readable.clear();
        frame.variables.clear();
        frame.exits.clear();
        frame
            .temporaries
            .iter_mut()
            .for_each(|(_, taken)| *taken = 0);
        self.attempt(draw)
    }

    pub fn signature(&mut self, params: &[ValType], results: &[ValType]) -> TypeIdx {
        let types = &mut self.program.module.types;
        let known = types
            .iter()
            .position(|ty| ty.params == params && ty.results == results);
        TypeIdx(known.unwrap_or_else(|| {
            let (params, results) = (params.into(), results.into());
            types.push(FuncType { params, results });
            types.len() - 1
        }) as u32)
    }

    pub fn add_global(&mut self, value: Value, mutable: bool) -> GlobalIdx {
        self.shared
            .globals
            .push(Cell::holding(Lanes::splat(value.ty, value.bits)));
        self.program.module.globals.push(Global {
            ty: GlobalType {
                content: value.ty,
                mutable,
            },
            init: ConstExpr::literal(value),
        });
        GlobalIdx(self.shared.globals.len() as u32 - 1)
    }

    /// Adds a function that is all scaffolding.
    pub fn add_fixed_function(
        &mut self,
        ty: TypeIdx,
        locals: Vec<ValType>,
        body: Vec<Instr>,
    ) -> FuncIdx {
        self.scaffolding.push(vec![true; body.len()]);
        self.program
            .module
            .functions
            .push(Function { ty, locals, body });
        self.program.func_idx(self.scaffolding.len() - 1)
    }

    /// Writes a function in `frame`, and then goes back to the one that was being written.
    pub fn function(&mut self, frame: Frame, body: impl FnOnce(&mut Self) -> Draw) -> Draw<Callee> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let outer_is_scaffolding = std::mem::take(&mut self.emitting_scaffolding);
        let drawn = body(self).and_then(|()| self.emit(Instr::End));
        self.emitting_scaffolding = outer_is_scaffolding;
        let mut frame = std::mem::replace(&mut self.frame, outer);
        drawn?;

        let cells = &frame.evaluator.locals;
        let mut renumbered = vec![None; cells.len()];
        for (index, (local, _)) in (0..).zip(&frame.params) {
            renumbered[local.index()] = Some(LocalIdx(index));
        }
        let mut locals = Vec::new();
        for instr in &mut frame.code {
            if let Instr::LocalGet(local) | Instr::LocalSet(local) | Instr::LocalTee(local) = instr
            {
                *local = *renumbered[local.index()].get_or_insert_with(|| {
                    locals.push(cells[local.index()].value.ty);
                    LocalIdx((frame.params.len() + locals.len() - 1) as u32)
                });
            }
        }
        let args: Vec<_> = frame.params.iter().map(|&(_, arg)| arg).collect();
        let params: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let ty = self.signature(&params, &frame.results);
        let body = frame.code;
        self.program
            .module
            .functions
            .push(Function { ty, locals, body });
        self.scaffolding.push(frame.scaffolding);
        Ok(Callee {
            func: self.program.func_idx(self.scaffolding.len() - 1),
            ty,
            args,
            results: frame.evaluator.stack,
        })
    }
}
