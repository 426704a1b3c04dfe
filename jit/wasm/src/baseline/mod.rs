//! Tier `baseline`: a compiler that makes one pass and never goes back.
//!
//! An operand is not moved until something needs it (`frame`), so constants are folded or
//! become immediates, and locals are used in the registers where they already are. A comparison
//! waits for the branch or select that follows it. Where paths meet (`control`), every value is in
//! its frame slot, but for a lone result.

mod calls;
mod control;
mod frame;
mod registers;

use tierdiff_languages::observation::{Doubt, Trap};
use tierdiff_languages::wasm::{FuncIdx, FuncType, GlobalIdx, Instr, MemArg, NumOp, Stop};
use tierdiff_masm::{Address, AluOp, Bank, FloatOperand, Fpr, Gpr, Label, MacroAssembler};
use tierdiff_masm::{Operand, Predicate, Reg, Size, Source, TestCondition, Width};
use tierdiff_optimizer::evaluate;

use self::control::Block;
use self::frame::Frame;
use crate::abi::{self, bank};
use crate::body::{Cursor, check_output};
use crate::context::Shape;
use crate::lower::builtin::Request;
use crate::lower::operator::{Operator, mir_type};
use crate::lower::storage::{self, Access};
use crate::lower::{self, Exits, Machine, numeric};

/// A compiled function.
pub struct Body {
    pub entry: Label,
    pub frame_bytes: u64,
    /// If it counts its runs: the number of each `loop` instruction, and where it takes over an
    /// interpreter's frame there.
    pub loops: Vec<(u32, Label)>,
}

/// Starts new code with these functions.
pub fn compile(
    shape: &Shape,
    functions: impl IntoIterator<Item = FuncIdx>,
    counts_runs: bool,
    masm: &mut MacroAssembler,
) -> Result<Vec<Body>, Doubt> {
    masm.clear();
    let mut compiler = Compiler {
        shape,
        frame: Frame::new(masm, counts_runs),
        exits: Exits::default(),
        cursor: Cursor::new(&[]),
        blocks: Vec::new(),
        loops: Vec::new(),
        condition: None,
        outgoing_bytes: 0,
        reachable: true,
    };
    let bodies = functions
        .into_iter()
        .map(|function| compiler.function(function))
        .collect();
    compiler.exits.emit(compiler.frame.masm);
    bodies
}

struct Compiler<'a> {
    shape: &'a Shape<'a>,
    frame: Frame<'a>,
    exits: Exits,
    cursor: Cursor<'a>,
    blocks: Vec<Block<'a>>,
    loops: Vec<(u32, Label)>,
    /// The top operand, while it is a comparison that the next instruction will use.
    condition: Option<Predicate>,
    outgoing_bytes: u32,
    reachable: bool,
}

impl<'a> Compiler<'a> {
    fn function(&mut self, index: FuncIdx) -> Result<Body, Doubt> {
        let (unit, ty, function) = (
            index.0,
            self.shape.function_type(index),
            self.shape.body(index),
        );
        self.masm().set_source(Source { unit, operation: 0 });
        let entry = self.masm().here();
        self.enter(ty, &function.locals);
        self.open_body(ty);
        (self.cursor, self.outgoing_bytes, self.reachable) = (Cursor::new(&function.body), 0, true);

        while let Some(instr) = self.cursor.advance() {
            self.frame.masm.set_source(Source {
                unit,
                operation: self.cursor.position(),
            });
            self.instruction(instr, ty);
            check_output(self.frame.masm.instruction_count())?;
            if self.condition.is_none() {
                self.frame.release_operands();
            }
            if !self.reachable {
                self.cursor.skip_unreachable();
            }
        }
        if self.reachable {
            self.leave(ty);
        }
        Ok(Body {
            entry,
            frame_bytes: abi::frame_bytes(self.frame.most_slots(), self.outgoing_bytes),
            loops: std::mem::take(&mut self.loops),
        })
    }

    #[inline]
    fn instruction(&mut self, instr: &Instr, own_type: &FuncType) {
        let shape = self.shape;
        match *instr {
            Instr::Nop => {}
            Instr::Unreachable => {
                let trap = self.exit(Trap::Unreachable);
                self.masm().jump(trap);
                self.reachable = false;
            }
            Instr::Block(ty) => self.open_block(ty),
            Instr::Loop(ty) => self.open_loop(ty),
            Instr::If(ty) => self.open_if(ty),
            Instr::Else => self.start_else(),
            Instr::End => self.end(),
            Instr::Br(depth) => self.branch(depth),
            Instr::BrIf(depth) => self.branch_if(depth),
            Instr::BrTable(ref table) => self.branch_table(table),
            Instr::Return => self.leave(own_type),
            Instr::Call(function) => self.call(function),
            Instr::CallIndirect(table, ty) => self.call_indirect(table, ty),
            Instr::Drop => self.frame.truncate(self.frame.height() - 1),
            Instr::Select(_) => {
                let condition = self.pop_condition();
                lower::select(self, self.frame.top_bank(), condition);
            }
            Instr::LocalGet(local) => self.frame.push_local(local),
            Instr::LocalSet(local) => self.frame.pop_to_local(local),
            Instr::LocalTee(local) => self.frame.copy_to_local(local),
            Instr::GlobalGet(global) => {
                let cell = self.global(global);
                storage::read_cell(self, bank(shape.global_type(global)), cell);
            }
            Instr::GlobalSet(global) => {
                let cell = self.global(global);
                storage::write_cell(self, bank(shape.global_type(global)), cell);
            }
            Instr::Const(ty, bits) => self.frame.push_constant(bank(ty), bits),
            Instr::Num(op) => self.numeric(op),
            Instr::Load(op, argument) => storage::load(self, op, self.access(argument, op.bytes())),
            Instr::Store(op, argument) => {
                storage::store(self, op, self.access(argument, op.bytes()))
            }
            Instr::MemorySize => storage::memory_size(self),
            Instr::RefIsNull => self.numeric(NumOp::I64Eqz),
            Instr::RefFunc(function) => {
                storage::read_cell(self, Bank::Gpr, shape.function(function).address())
            }
            Instr::TableGet(table) => storage::table_get(self, shape.table(table).address()),
            Instr::TableSet(table) => storage::table_set(self, shape.table(table).address()),
            Instr::TableSize(table) => {
                storage::read_cell(self, Bank::Gpr, shape.table(table).size().address())
            }
            _ => self.call_builtin(Request::of(instr)),
        }
    }

    fn numeric(&mut self, op: NumOp) {
        if let Some(condition) = self.condition.take() {
            // Of the operators, only `i32.eqz` takes a waiting comparison.
            return self.push_predicate(condition.negated());
        }
        let (operator, arity) = (Operator::of(op), op.params().len());
        if let Some(rhs) = self.frame.constant(0)
            && let Some(lhs) = self.frame.constant(arity - 1)
            && let (from, to) = (mir_type(op.params()[0]), mir_type(op.result()))
            && let Some(result) = evaluate(
                operator.in_mir(),
                from,
                to,
                lhs,
                if arity == 2 { rhs } else { 0 },
            )
        {
            self.frame.truncate(self.frame.height() - arity);
            self.frame.push_constant(bank(op.result()), result);
        } else if operator == Operator::Alu(AluOp::And, Width::W32) && self.next_takes_condition() {
            let (mask, value) = (self.pop_integer(), self.pop_integer());
            self.condition = Some(Predicate::Test(
                Size::S32,
                TestCondition::NonZero,
                value,
                mask,
            ));
        } else {
            numeric::numeric(self, operator);
        }
    }

    fn global(&mut self, global: GlobalIdx) -> Address {
        let cell = self.shape.global(global).address();
        if self.shape.is_imported(global) {
            storage::imported_cell(self, cell)
        } else {
            cell
        }
    }

    fn access(&self, argument: MemArg, bytes: u32) -> Access {
        Access {
            reach: storage::reach(argument, bytes).into(),
            least_memory_bytes: self.shape.least_memory_bytes(),
        }
    }

    /// Whether the next instruction only asks if the top operand is zero.
    fn next_takes_condition(&self) -> bool {
        matches!(
            self.cursor.peek(),
            Some(Instr::BrIf(_) | Instr::If(_) | Instr::Select(_) | Instr::Num(NumOp::I32Eqz))
        )
    }

    fn pop_condition(&mut self) -> Predicate {
        self.condition
            .take()
            .unwrap_or_else(|| Predicate::non_zero(Width::W32, self.pop_integer()))
    }
}

impl Machine for Compiler<'_> {
    #[inline]
    fn masm(&mut self) -> &mut MacroAssembler {
        self.frame.masm
    }

    #[inline]
    fn exit(&mut self, stop: impl Into<Stop>) -> Label {
        self.exits.label(self.frame.masm, stop.into())
    }

    #[inline]
    fn pop_integer(&mut self) -> Operand {
        self.frame.pop_operand().integer()
    }

    #[inline]
    fn pop_float(&mut self) -> FloatOperand {
        self.frame.pop_operand().float()
    }

    #[inline]
    fn push_integer(&mut self) -> Gpr {
        let Reg::Gpr(gpr) = self.frame.push_result(Bank::Gpr) else {
            unreachable!("wrong bank")
        };
        gpr
    }

    #[inline]
    fn push_float(&mut self) -> Fpr {
        let Reg::Fpr(fpr) = self.frame.push_result(Bank::Fpr) else {
            unreachable!("wrong bank")
        };
        fpr
    }

    fn push_predicate(&mut self, predicate: Predicate) {
        if self.next_takes_condition() {
            self.condition = Some(predicate);
        } else {
            let dst = self.push_integer();
            self.masm().set(dst, predicate);
        }
    }
}
