//! Parameters, calls and returns.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{FuncIdx, FuncType, LocalIdx, TableIdx, TypeIdx, ValType};
use tierdiff_masm::{Address, Bank, Gpr, Location, Reg};

use super::Compiler;
use super::frame::Value;
use crate::abi::{self, CALLEE, IMAGE_BYTES, INCOMING, bank, callee};
use crate::lower::builtin::{self, Request};
use crate::lower::{Machine, calls};
use crate::tier::Tier;

const INCOMING_AREA: Address = Address::new(Gpr::Rbp, INCOMING);
const OUTGOING_AREA: Address = Address::new(Gpr::Rsp, 0);
/// Beyond this many locals, a loop that zeroes them is shorter than a store for each.
const MOST_ZEROING_STORES: usize = 5;

impl Compiler<'_> {
    pub(super) fn enter(&mut self, ty: &FuncType, locals: &[ValType]) {
        let exhausted = self.exit(Doubt::StackExhausted);
        calls::prologue(
            self.masm(),
            Tier::Baseline,
            callee::FRAME_BYTES.into(),
            exhausted,
        );
        self.frame
            .start(ty.params.iter().chain(locals).map(|&ty| bank(ty)));
        for (local, location) in (0..).map(LocalIdx).zip(abi::locations(&ty.params)) {
            match location {
                Location::Reg(register) => self.frame.assign(local, register),
                Location::Stack(offset) => {
                    let argument = Value::Memory(INCOMING_AREA.offset(offset as i32));
                    self.frame.store(self.frame.local_slot(local), argument);
                }
            }
        }

        let declared = ty.params.len() as u32..(ty.params.len() + locals.len()) as u32;
        if locals.len() > MOST_ZEROING_STORES {
            let lowest = self.frame.local_slot(LocalIdx(declared.end - 1));
            calls::zero_slots(self.masm(), lowest, (locals.len() as u32).into());
        } else {
            for local in declared.map(LocalIdx) {
                self.frame
                    .store(self.frame.local_slot(local), Value::Constant(0));
            }
        }
    }

    pub(super) fn leave(&mut self, own_type: &FuncType) {
        self.pass(&own_type.results, INCOMING_AREA);
        calls::epilogue(self.masm());
        self.reachable = false;
    }

    pub(super) fn call(&mut self, function: FuncIdx) {
        let cell = self.shape.function(function).address();
        self.masm().load_ptr(CALLEE, cell);
        let is_imported = function.index() < self.shape.imported_functions();
        self.call_callee(self.shape.function_type(function), is_imported);
    }

    pub(super) fn call_indirect(&mut self, table: TableIdx, ty: TypeIdx) {
        let shape = self.shape;
        calls::find_indirect_callee(
            self,
            shape.table(table).address(),
            shape.signature(ty).address(),
        );
        self.call_callee(&shape.module.types[ty.index()], true);
    }

    fn call_callee(&mut self, ty: &FuncType, may_leave_instance: bool) {
        self.outgoing_bytes = self.outgoing_bytes.max(abi::outgoing_bytes(ty));
        let base = self.frame.height() - ty.params.len();
        self.frame.spill_beneath(base);
        self.frame.write_back_locals();
        self.pass(&ty.params, OUTGOING_AREA);
        self.frame.truncate(base);
        self.frame.forget_locals();

        if may_leave_instance {
            calls::enter_instance(self.masm());
        }
        self.masm().call_to(callee::ENTRY);
        if may_leave_instance {
            calls::return_to_own_instance(self.masm());
        }

        for (&ty, location) in ty.results.iter().zip(abi::locations(&ty.results)) {
            match location {
                Location::Reg(register) => self.frame.push_register(register),
                Location::Stack(offset) => {
                    let result = Value::Memory(OUTGOING_AREA.offset(offset as i32));
                    self.frame
                        .store(self.frame.slot(self.frame.height()), result);
                    self.frame.push_slot(bank(ty));
                }
            }
        }
    }

    /// Copies the top operands to where arguments or results of these types go. Registers are read
    /// before any is written, and those that are filled from elsewhere come last.
    fn pass(&mut self, types: &[ValType], stack_area: Address) {
        let first = self.frame.height() - types.len();
        let mut moves = [(Reg::Gpr(CALLEE), Reg::Gpr(CALLEE)); IMAGE_BYTES as usize / 8];
        let mut count = 0;
        for (height, location) in (first..).zip(abi::locations(types)) {
            match (location, self.frame.value(height)) {
                (Location::Stack(offset), value) => {
                    self.frame.store(stack_area.offset(offset as i32), value)
                }
                (Location::Reg(dst), Value::Reg(src)) => {
                    moves[count] = (dst, src);
                    count += 1;
                }
                _ => {}
            }
        }
        self.masm().shuffle(&mut moves[..count]);
        for (height, location) in (first..).zip(abi::locations(types)) {
            if let (Location::Reg(dst), value @ (Value::Constant(_) | Value::Memory(_))) =
                (location, self.frame.value(height))
            {
                self.frame.load(dst, value);
            }
        }
    }

    pub(super) fn call_builtin(&mut self, request: Request) {
        let (operands, results) = request.arity();
        let base = self.frame.height() - operands;
        self.frame.settle(operands);
        self.frame.write_back_locals();
        self.frame.forget_locals();
        self.frame.truncate(base);
        let first = self.frame.slot(base);
        builtin::call(self.masm(), request.bits().into(), first);
        // The result's slot is written, and so must be in the frame, even if there is no result.
        self.frame.push_slot(Bank::Gpr);
        self.frame.truncate(base + results);
    }
}
