//! The machine code between wasm and the host. Only this knows the host's calling convention.

use std::io;
use std::mem::offset_of;

use tierdiff_masm::Gpr::{Rbp, Rdx, Rsp};
use tierdiff_masm::{
    Address, Bank, CallingConvention, CodeMemory, Condition, Gpr, Label, MacroAssembler,
    NativeArgument, Operand,
};

use super::host::{Activation, HostFunctions};
use crate::abi::{
    CALLEE, CONTEXT, EXIT_CODE, IMAGE_BYTES, INCOMING, MEMORY, OWN_RECORD, WASM, callee,
};
use crate::context::Field;
use crate::lower::{calls, heat};
use tierdiff_jit_common::Convention;

/// The second field of the runtime's reply. The first is in [`EXIT_CODE`].
const REPLY: Gpr = Rdx;

/// Where each piece of code starts.
#[derive(Clone, Copy, Default)]
pub struct Stubs {
    /// Called by the host with an activation, a function and an argument area, which becomes the top
    /// of the stack. Gives an exit code.
    pub enter: usize,
    /// Goes back to the host from any depth.
    pub exit: usize,
    /// The entry of every host function.
    pub logger: usize,
    /// A wasm function from a request and three operands to a result.
    pub builtin: usize,
    /// The entry of every function that has a higher tier to reach.
    pub counted_entry: usize,
    /// Where a hot loop jumps to.
    pub hot_loop: usize,
}

impl Stubs {
    pub fn assemble(
        masm: &mut MacroAssembler,
        convention: Convention,
        memory: &mut CodeMemory,
    ) -> io::Result<Self> {
        masm.clear();
        let mut writer = Writer {
            exit: masm.label(),
            masm,
            host: convention.description(),
            functions: HostFunctions::of(convention),
        };
        let labels = [
            writer.enter(),
            writer.exit,
            writer.logger(),
            writer.builtin(),
            writer.counted_entry(),
            writer.hot_loop(),
        ];
        let linked = masm.link();
        let start = memory.install(linked.bytes())? as usize;
        let [enter, exit, logger, builtin, counted_entry, hot_loop] =
            labels.map(|label| start + linked.offset_of(label));
        Ok(Self {
            enter,
            exit,
            logger,
            builtin,
            counted_entry,
            hot_loop,
        })
    }
}

struct Writer<'a> {
    masm: &'a mut MacroAssembler,
    host: &'static CallingConvention,
    functions: HostFunctions,
    exit: Label,
}

impl Writer<'_> {
    fn enter(&mut self) -> Label {
        let (start, masm) = (self.masm.here(), &mut *self.masm);
        let frame = masm.enter_native(self.host, &[Bank::Gpr; 3], &[Bank::Gpr]);
        let [activation, function, area] = [0, 1, 2].map(|index| match frame.arguments[index] {
            NativeArgument::Integer(Operand::Reg(register)) => register,
            _ => unreachable!("every convention has three argument registers"),
        });
        let host_frame = Address::new(activation, offset_of!(Activation, host_frame) as i32);
        masm.store_ptr(host_frame, Rbp);
        masm.move_ptr(Rsp, area);
        masm.move_ptr(CALLEE, function);
        calls::call_with_area(masm);
        masm.move32(EXIT_CODE, 0);

        masm.bind(self.exit);
        masm.load_ptr(activation, Field::ACTIVATION.address());
        masm.load_ptr(Rbp, host_frame);
        masm.return_native(&frame);
        start
    }

    /// Calls a function of the runtime with the context and these arguments.
    #[track_caller]
    fn call(&mut self, function: i64, arguments: &[Gpr], fields: &[Bank]) {
        let arguments = [CONTEXT]
            .iter()
            .chain(arguments)
            .map(|&gpr| NativeArgument::Integer(gpr.into()));
        self.masm
            .call_native(self.host, function, &arguments.collect::<Vec<_>>(), fields);
    }

    /// As [`Self::call`], for one that stops the run or leaves its result in [`REPLY`].
    #[track_caller]
    fn ask(&mut self, function: i64, arguments: &[Gpr]) {
        self.call(function, arguments, &[Bank::Gpr; 2]);
        self.masm
            .branch32(Condition::NotEqual, EXIT_CODE, 0, self.exit);
    }

    /// Starts a frame with the callee's record, and the argument registers in an image at rsp.
    fn save_arguments(&mut self) {
        self.masm.enter_frame();
        self.masm.push(CALLEE);
        self.masm
            .sub_ptr(Rsp, Rbp, (8 + IMAGE_BYTES).next_multiple_of(16));
        calls::store_image(self.masm);
    }

    fn logger(&mut self) -> Label {
        let (start, [image, stack]) = (
            self.masm.here(),
            [0, 1].map(|index| WASM.integer_arguments[index]),
        );
        self.save_arguments();
        self.masm.move_ptr(image, Rsp);
        self.masm.lea_ptr(stack, Address::new(Rbp, INCOMING));
        self.call(self.functions.log_call, &[CALLEE, image, stack], &[]);
        calls::load_image(self.masm);
        calls::epilogue(self.masm);
        start
    }

    fn builtin(&mut self) -> Label {
        let start = self.masm.here();
        self.masm.enter_frame();
        self.ask(self.functions.builtin, &WASM.integer_arguments[..4]);
        self.masm.move32(WASM.integer_results[0], REPLY);
        self.masm.load_ptr(MEMORY, Field::MEMORY.address());
        calls::epilogue(self.masm);
        start
    }

    fn counted_entry(&mut self) -> Label {
        let (start, cool) = (self.masm.here(), self.masm.label());
        heat::count(self.masm, cool);
        self.save_arguments();
        self.masm.move32(heat::POINT, 0);
        self.ask(self.functions.climb, &[CALLEE, heat::POINT, Rbp]);
        calls::load_image(self.masm);
        self.masm.load_ptr(CALLEE, OWN_RECORD);
        self.masm.leave_frame();
        self.masm.bind(cool);
        self.masm.jump_to(callee::COUNTED_ENTRY);
        start
    }

    fn hot_loop(&mut self) -> Label {
        let start = self.masm.here();
        self.ask(self.functions.climb, &[CALLEE, heat::POINT, Rbp]);
        self.masm.load_ptr(CALLEE, OWN_RECORD);
        self.masm.jump_to(REPLY);
        start
    }
}
