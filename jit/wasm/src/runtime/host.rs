//! The functions of the runtime that code calls, in each of the host's calling conventions.

use std::cell::Cell;

use tierdiff_languages::observation::{HostCall, MAX_HOST_CALLS};
use tierdiff_languages::wasm::{Stop, Value};
use tierdiff_masm::Location;

use super::objects::Objects;
use crate::abi::{self, Function};
use crate::context::Field;
use crate::lower::builtin::Request;
use crate::lower::heat::Point;
use tierdiff_jit_common::Convention;

/// The call from Rust that is under way.
#[derive(Default)]
#[repr(C)]
pub struct Activation {
    /// rbp, as the code that the host called has set it.
    pub host_frame: Cell<usize>,
    pub objects: Cell<*mut Objects>,
}

/// What the runtime answers. System V returns it in registers, and Microsoft x64 through a pointer.
#[repr(C)]
struct Reply {
    exit_code: u64,
    result: u64,
}

impl Reply {
    fn of(outcome: Result<u64, Stop>) -> Self {
        let exit_code = outcome.err().map_or(0, abi::exit_code).into();
        Self {
            exit_code,
            result: outcome.unwrap_or(0),
        }
    }
}

/// The addresses of the functions below.
pub struct HostFunctions {
    pub builtin: i64,
    pub log_call: i64,
    pub climb: i64,
    /// Calls the code at an address with an activation, a function and an argument area.
    pub enter: unsafe fn(usize, &Activation, &Function, *mut u8) -> u32,
}

macro_rules! host_functions {
    ($abi:literal) => {{
        unsafe extern $abi fn builtin(header: &Header, request: Request, first: u64, second: u64, third: u64) -> Reply {
            // SAFETY: the caller is running code.
            let (objects, instance) = unsafe { running(header) };
            Reply::of(objects.run_builtin(instance, request, [first, second, third]).map(u64::from))
        }

        unsafe extern $abi fn log_call(header: &Header, function: &Function, image: *mut u64, stack: *mut u64) {
            // SAFETY: the caller is running code, which made room for the values of this call.
            unsafe { log(running(header).0, function, image, stack) }
        }

        unsafe extern $abi fn climb(header: &Header, function: &Function, point: Point, frame: *const u64) -> Reply {
            // SAFETY: the caller is running code.
            let (objects, instance) = unsafe { running(header) };
            // SAFETY: code names only slots that its frame has.
            let slot = |slot| unsafe { *frame.byte_offset(abi::slot_offset(slot) as isize) };
            Reply::of(objects.climb(instance, function, point, slot).map(|entry| entry as u64).map_err(Stop::from))
        }

        unsafe fn enter(code: usize, activation: &Activation, function: &Function, area: *mut u8) -> u32 {
            type Enter = unsafe extern $abi fn(&Activation, &Function, *mut u8) -> u32;
            // SAFETY: the caller vouches for the code.
            unsafe { std::mem::transmute::<usize, Enter>(code)(activation, function, area) }
        }

        HostFunctions {
            builtin: builtin as *const () as i64,
            log_call: log_call as *const () as i64,
            climb: climb as *const () as i64,
            enter,
        }
    }};
}

impl HostFunctions {
    pub fn of(convention: Convention) -> Self {
        match convention {
            Convention::SystemV => host_functions!("sysv64"),
            Convention::Microsoft => host_functions!("win64"),
        }
    }
}

type Header = [Cell<u64>; Field::HEADER_CELLS];

/// The store, and which of its instances a context belongs to.
///
/// # Safety
/// The context's code must be running under `Gateway::call`, and the result must be dropped before
/// that code goes on.
unsafe fn running<'a>(header: &Header) -> (&'a mut Objects, usize) {
    let read = |field: Field| header[field.offset() as usize / 8].get() as usize;
    // SAFETY: `call` keeps the activation alive, and has lent its objects to the code.
    let objects = unsafe {
        &mut *(*(read(Field::ACTIVATION) as *const Activation))
            .objects
            .get()
    };
    (objects, read(Field::INSTANCE))
}

/// Records a call of a host function, and gives zeros as its results.
///
/// # Safety
/// The register image and the stack must have room for the function's arguments and results.
unsafe fn log(objects: &mut Objects, function: &Function, image: *mut u64, stack: *mut u64) {
    let ty = objects.signatures.of(function);
    let word = |location| match location {
        Location::Reg(_) => image.wrapping_byte_add(abi::area_offset(location) as usize),
        Location::Stack(offset) => stack.wrapping_byte_add(offset as usize),
    };
    if objects.host_calls.len() < MAX_HOST_CALLS {
        // SAFETY: the caller vouches for the room.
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
