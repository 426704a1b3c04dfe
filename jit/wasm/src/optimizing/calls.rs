//! Calls, and the inlining of those whose callee is known.

use std::mem::offset_of;

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{FuncIdx, FuncType, TableIdx, TypeIdx, ValType};
use tierdiff_masm::{Condition, Size};
use tierdiff_optimizer::Type::{I32, I64, Void};
use tierdiff_optimizer::{Access, Call, CallSite, Candidate, Heaps, Op, TooLarge, Value};

use super::Translator;
use super::storage::{CONSTANTS, LINEAR_MEMORY};
use super::target::Callee;
use crate::abi::{CALLEE, Function, WASM, trap_code};
use crate::lower::builtin::{Builtin, Request};
use crate::lower::operator::mir_type;

const ANYTHING: Heaps = Heaps::ALL.without(CONSTANTS);

impl Translator<'_> {
    pub(super) fn call(&mut self, function: FuncIdx) -> Result<(), TooLarge> {
        let (ty, record) = (
            self.shape.function_type(function),
            self.shape.function(function),
        );
        if function.index() < self.shape.imported_functions() {
            self.function_reference(function);
            self.call_record(ty);
            return Ok(());
        }
        let body = self.shape.body(function);
        let candidate = Candidate {
            unit: function.0,
            size: body.body.len() + body.locals.len(),
            is_hot: self.loop_depth > 0,
            site: CallSite::default(),
        };
        if self
            .builder
            .begin_inlining(candidate, ty.results.iter().map(|&ty| mir_type(ty)))
        {
            self.function(function, None, true)?;
            self.builder.end_inlining(&mut self.stack);
        } else {
            self.emit_call(Callee::Own(record), ANYTHING, ty.params.len(), &ty.results);
        }
        Ok(())
    }

    pub(super) fn call_indirect(&mut self, table: TableIdx, ty: TypeIdx) {
        self.table_get(table, Trap::UndefinedElement);
        let (record, null) = (
            self.stack[self.stack.len() - 1],
            self.builder.constant(I64, 0),
        );
        self.trap_if(Condition::Equal, [record, null], Trap::UninitializedElement);
        let signature = Access::new(CONSTANTS, Size::S32, offset_of!(Function, signature) as i32);
        let signatures = [
            self.builder.load(I32, signature, record, None),
            self.field(CONSTANTS, I32, self.shape.signature(ty)),
        ];
        self.trap_if(Condition::NotEqual, signatures, Trap::SignatureMismatch);
        self.call_record(&self.shape.module.types[ty.index()]);
    }

    pub(super) fn call_builtin(&mut self, request: Request) {
        let (operands, results) = request.arity();
        let writes = match request.builtin {
            Builtin::MemoryFill | Builtin::MemoryCopy | Builtin::MemoryInit => {
                Heaps::NONE.with(LINEAR_MEMORY)
            }
            _ => ANYTHING,
        };
        self.push_constant(ValType::I64, request.bits() as u64);
        self.sink_beneath(operands);
        self.emit_call(
            Callee::Builtin,
            writes,
            1 + operands,
            &[ValType::I32][..results],
        );
    }

    fn trap_if(&mut self, condition: Condition, operands: [Value; 2], trap: Trap) {
        let holds = self.builder.add(Op::Compare(condition), I32, &operands);
        self.builder
            .add(Op::TrapIf(trap_code(trap)), Void, &[holds]);
    }

    /// Moves the top operand beneath this many others.
    fn sink_beneath(&mut self, others: usize) {
        let first = self.stack.len() - 1 - others;
        self.stack[first..].rotate_right(1);
    }

    /// Calls the function whose record is on top of its arguments.
    fn call_record(&mut self, ty: &FuncType) {
        self.sink_beneath(ty.params.len());
        self.emit_call(Callee::Record, ANYTHING, 1 + ty.params.len(), &ty.results);
    }

    fn emit_call(&mut self, callee: Callee, writes: Heaps, arguments: usize, results: &[ValType]) {
        let closure = matches!(callee, Callee::Record).then_some(CALLEE);
        let call = Call {
            callee: callee.bits(),
            convention: &WASM,
            closure,
            writes,
            collects: false,
        };
        let first = self.stack.len() - arguments;
        self.builder.call(
            call,
            CallSite::default(),
            (&mut self.stack, first),
            results.iter().map(|&ty| mir_type(ty)),
        );
    }
}
