//! The ways between Rust and wasm code.
//!
//! Wasm runs on a stack of its own, so its depth does not depend on the calling thread. A trap
//! simply switches back to the host's stack. That skips no Rust frame, since the functions that
//! code calls never call back into it.

use std::cell::Cell;
use std::io;
use std::mem::offset_of;
use std::rc::Rc;

use tierdiff_languages::observation::{HostCall, MAX_HOST_CALLS};
use tierdiff_languages::wasm::{FuncAddr, Stop, ValType, Value};
use tierdiff_masm::Gpr::{Rbp, Rsp};
use tierdiff_masm::{Address, CodeMemory, Gpr, Label, Location, MacroAssembler, Reg};

use super::objects::Objects;
use crate::abi::{
    self, CALLEE, CONTEXT, EXIT_CODE, Function, HOST, IMAGE_BYTES, INCOMING, STACK_BYTES,
};
use crate::context::{Context, Field};
use crate::lower::builtin::{Reply, Request};
use crate::lower::calls;
use crate::os::Pages;

/// Stack beneath the limit of wasm frames, for builtins, host functions and signal handlers.
const HOST_STACK_BYTES: usize = 256 << 10;

/// The call from Rust that is under way.
#[derive(Default)]
#[repr(C)]
struct Activation {
    host_stack: Cell<usize>,
    objects: Cell<*mut Objects>,
}

/// Calls a function with an argument area, which becomes the top of the stack. Gives an exit code.
type Enter = unsafe extern "sysv64" fn(&Activation, &Function, area: *mut u8) -> u32;

pub struct Gateway {
    stack: Pages,
    activation: Rc<Activation>,
    enter: Enter,
    exit: usize,
    /// The entry of every host function.
    pub logger_entry: usize,
    /// Their context.
    pub host_context: Context,
}

impl Gateway {
    /// Assembles its code into `memory`, which must keep it as long as this lives.
    pub fn new(masm: &mut MacroAssembler, memory: &mut CodeMemory) -> io::Result<Self> {
        masm.clear();
        let exit = emit_enter(masm);
        let logger_entry = emit_logger(masm);
        let linked = masm.link();
        let start = memory.install(linked.bytes())?;
        let gateway = Self {
            stack: Pages::with_guard(HOST_STACK_BYTES + STACK_BYTES)?,
            activation: Rc::default(),
            // SAFETY: the code starts with what `emit_enter` gave, which is a function of this type.
            enter: unsafe { std::mem::transmute::<*const u8, Enter>(start) },
            exit: start as usize + linked.offset_of(exit),
            logger_entry: start as usize + linked.offset_of(logger_entry),
            host_context: Context::new(Field::HEADER_CELLS),
        };
        gateway.fill_header(&gateway.host_context);
        Ok(gateway)
    }

    /// A context whose code can use this gateway.
    pub fn new_context(&self, cells: usize) -> Context {
        let context = Context::new(cells);
        self.fill_header(&context);
        context
    }

    fn fill_header(&self, context: &Context) {
        context[Field::STACK_LIMIT].set(self.stack.as_ptr_range().end as u64 - STACK_BYTES as u64);
        context[Field::EXIT].set(self.exit as u64);
        context[Field::ACTIVATION].set(Rc::as_ptr(&self.activation) as u64);
        context[Field::BUILTINS].set(run_builtin as *const () as u64);
    }

    pub fn call(
        &mut self,
        objects: &mut Objects,
        function: FuncAddr,
        args: &[Value],
    ) -> Result<Vec<Value>, Stop> {
        let function = objects.functions[function.index()].clone();
        let ty = objects.signatures.of(&function).clone();
        // Code would take any bits for the address of a function.
        let is_safe = |arg: &Value| arg.ty != ValType::FuncRef || arg.bits == 0;
        assert!(
            args.iter().map(|arg| &arg.ty).eq(&ty.params) && args.iter().all(is_safe),
            "wrong arguments"
        );

        let area_bytes = (IMAGE_BYTES + abi::outgoing_bytes(&ty)).next_multiple_of(16);
        let area = self.stack.len() - area_bytes as usize;
        let word = |location| abi::area_offset(location) as usize / 8;
        for (arg, location) in args.iter().zip(abi::locations(&ty.params)) {
            self.stack[area..].as_chunks_mut().0[word(location)] =
                (arg.bits & arg.ty.mask()).to_le_bytes();
        }
        self.activation.objects.set(objects);
        let area_address = self.stack.as_mut_ptr().wrapping_add(area);
        // SAFETY: the function's code is installed and its arguments are in place. That code checks
        // every access, unless a tier has a bug, which is why campaigns run it in worker processes.
        abi::outcome(unsafe { (self.enter)(&self.activation, &function, area_address) })?;

        let words = self.stack[area..].as_chunks().0;
        let results = ty.results.iter().zip(abi::locations(&ty.results));
        Ok(results
            .map(|(&ty, location)| Value::new(ty, u64::from_le_bytes(words[word(location)])))
            .collect())
    }
}

/// Emits an [`Enter`], and returns the label that code jumps to when it stops.
fn emit_enter(masm: &mut MacroAssembler) -> Label {
    let &[activation, function, area, ..] = HOST.integer_arguments else {
        unreachable!("every convention has three argument registers")
    };
    let host_stack = Address::new(activation, offset_of!(Activation, host_stack) as i32);
    let gpr = |register| match register {
        Reg::Gpr(Rbp) => None,
        Reg::Gpr(gpr) => Some(gpr),
        Reg::Fpr(_) => unreachable!("System V saves no float register"),
    };
    let saved: Vec<Gpr> = HOST.callee_saved.iter().filter_map(gpr).collect();

    masm.enter_frame();
    saved.iter().for_each(|&gpr| masm.push(gpr));
    masm.store_ptr(host_stack, Rsp);
    masm.move_ptr(Rsp, area);
    masm.move_ptr(CALLEE, function);
    calls::call_with_area(masm);
    masm.move32(EXIT_CODE, 0);

    let exit = masm.here();
    masm.load_ptr(activation, Field::ACTIVATION.address());
    masm.load_ptr(Rsp, host_stack);
    saved.iter().rev().for_each(|&gpr| masm.pop(gpr));
    masm.pop(Rbp);
    masm.ret();
    exit
}

/// Emits the entry of a wasm function that calls [`log_call`].
fn emit_logger(masm: &mut MacroAssembler) -> Label {
    let entry = masm.here();
    let arguments = HOST.integer_arguments;
    masm.enter_frame();
    masm.sub_ptr(Rsp, Rsp, IMAGE_BYTES.next_multiple_of(16));
    calls::store_image(masm);
    masm.move_ptr(arguments[0], CONTEXT);
    masm.move_ptr(arguments[1], CALLEE);
    masm.move_ptr(arguments[2], Rsp);
    masm.lea_ptr(arguments[3], Address::new(Rbp, INCOMING));
    masm.call_to(log_call as *const () as i64);
    calls::load_image(masm);
    calls::epilogue(masm);
    entry
}

type Header = [Cell<u64>; Field::HEADER_CELLS];

fn read(header: &Header, field: Field) -> u64 {
    header[field.offset() as usize / 8].get()
}

/// # Safety
/// The context's code must be running under [`Gateway::call`], and the result must be dropped
/// before that code goes on.
unsafe fn objects<'a>(header: &Header) -> &'a mut Objects {
    // SAFETY: `call` keeps the activation alive, and has lent its objects to the code.
    unsafe {
        &mut *(*(read(header, Field::ACTIVATION) as *const Activation))
            .objects
            .get()
    }
}

/// # Safety
/// Only for the code of [`crate::lower::builtin::call`].
unsafe extern "sysv64" fn run_builtin(
    header: &Header,
    request: Request,
    first: u64,
    second: u64,
    third: u64,
) -> Reply {
    // SAFETY: the caller is running code.
    let objects = unsafe { objects(header) };
    match objects.run_builtin(
        read(header, Field::INSTANCE) as usize,
        request,
        [first, second, third],
    ) {
        Ok(result) => Reply {
            exit_code: 0,
            result: result.into(),
        },
        Err(stop) => Reply {
            exit_code: abi::exit_code(stop).into(),
            result: 0,
        },
    }
}

/// # Safety
/// Only for the code of [`emit_logger`].
unsafe extern "sysv64" fn log_call(
    header: &Header,
    function: &Function,
    image: *mut u64,
    stack: *mut u64,
) {
    // SAFETY: the caller is running code.
    let objects = unsafe { objects(header) };
    let ty = objects.signatures.of(function);
    let word = |location| match location {
        Location::Reg(_) => image.wrapping_byte_add(abi::area_offset(location) as usize),
        Location::Stack(offset) => stack.wrapping_byte_add(offset as usize),
    };
    if objects.host_calls.len() < MAX_HOST_CALLS {
        // SAFETY: the wasm caller made room for the arguments and results of this signature.
        let argument = |(&ty, location)| Value::new(ty, unsafe { *word(location) });
        let args = ty
            .params
            .iter()
            .zip(abi::locations(&ty.params))
            .map(argument)
            .collect();
        let name = objects.logger_names[function.code.get().data].clone();
        objects.host_calls.push(HostCall { name, args });
    }
    for location in abi::locations(&ty.results) {
        // SAFETY: as above.
        unsafe { *word(location) = 0 };
    }
}
