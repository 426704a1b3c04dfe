//! wasmtime's C API behind safe types, for every release from 0.38 on.
//!
//! The functions in [`Api`] have kept their signatures. What has changed is the size of a value and
//! of an extern, which are measured on loading, and the functions for `externref`. All this runs in
//! a worker, so a library that breaks these assumptions costs that process and no more.

mod engine;
mod store;
mod values;

pub use engine::Engine;
pub use store::{Failure, Instance, Store};

use anyhow::Result;
use std::cell::Cell;
use std::ffi::c_void;
use std::path::Path;

/// Something of the library's that we only pass back to it.
type Handle = *mut c_void;
/// Structures are passed as arrays of words, since their sizes vary.
type Words = *mut u64;
type Finalizer = Option<unsafe extern "C" fn(Handle)>;
type Callback = unsafe extern "C" fn(Handle, Handle, Words, usize, Words, usize) -> Handle;

/// Any `wasm_*_vec_t`.
#[repr(C)]
struct Vector<T> {
    size: usize,
    data: *mut T,
}

impl<T> Vector<T> {
    const EMPTY: Self = Vector {
        size: 0,
        data: std::ptr::null_mut(),
    };
}

macro_rules! api {
    ($(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            fn load(library: &libloading::Library) -> Result<Api> {
                // SAFETY: each signature is that of wasm.h or wasmtime.h, and the library is never
                // unloaded.
                unsafe { Ok(Api { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

api! {
    fn wasm_byte_vec_delete(*mut Vector<u8>);
    fn wasm_config_new() -> Handle;
    fn wasm_engine_delete(Handle);
    fn wasm_engine_new_with_config(Handle) -> Handle;
    fn wasm_functype_delete(Handle);
    fn wasm_functype_new(*mut Vector<Handle>, *mut Vector<Handle>) -> Handle;
    fn wasm_trap_delete(Handle);
    fn wasm_valtype_new(u8) -> Handle;
    fn wasm_valtype_vec_new(*mut Vector<Handle>, usize, *const Handle);
    fn wasmtime_config_cranelift_opt_level_set(Handle, u8);
    fn wasmtime_config_strategy_set(Handle, u8);
    fn wasmtime_error_delete(Handle);
    fn wasmtime_error_message(Handle, *mut Vector<u8>);
    fn wasmtime_func_call(Handle, Words, Words, usize, Words, usize, *mut Handle) -> Handle;
    fn wasmtime_func_new(Handle, Handle, Callback, Handle, Finalizer, Words);
    fn wasmtime_global_get(Handle, Words, Words);
    fn wasmtime_instance_export_get(Handle, Words, *const u8, usize, Words) -> bool;
    fn wasmtime_instance_new(Handle, Handle, Words, usize, Words, *mut Handle) -> Handle;
    fn wasmtime_memory_data(Handle, Words) -> *const u8;
    fn wasmtime_memory_data_size(Handle, Words) -> usize;
    fn wasmtime_module_delete(Handle);
    fn wasmtime_module_new(Handle, *const u8, usize, *mut Handle) -> Handle;
    fn wasmtime_module_serialize(Handle, *mut Vector<u8>) -> Handle;
    fn wasmtime_store_context(Handle) -> Handle;
    fn wasmtime_store_delete(Handle);
    fn wasmtime_store_new(Handle, Handle, Finalizer) -> Handle;
    fn wasmtime_caller_context(Handle) -> Handle;
    // The header says one byte, but old releases write four.
    fn wasmtime_trap_code(Handle, *mut u32) -> bool;
}

/// A loaded library.
pub struct Library {
    symbols: libloading::Library,
    api: Api,
    /// The words in a `wasmtime_val_t`.
    value_words: Cell<usize>,
    /// The words in a `wasmtime_extern_t`.
    extern_words: Cell<usize>,
}

impl Library {
    /// It stays loaded for good, as it installs signal handlers.
    pub fn load(path: &Path) -> Result<&'static Library> {
        // SAFETY: the user named this library for us to run, initialisers and all.
        let symbols = unsafe { libloading::Library::new(path) }?;
        let library = Box::leak(Box::new(Library {
            api: Api::load(&symbols)?,
            symbols,
            value_words: Cell::new(0),
            extern_words: Cell::new(0),
        }));
        store::measure_structures(library)?;
        Ok(library)
    }

    /// A function that only some releases have.
    ///
    /// # Safety
    /// `F` must be its signature in this release.
    unsafe fn optional<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the signature, and the library is never unloaded.
        unsafe { self.symbols.get(name).ok().map(|symbol| *symbol) }
    }

    fn has(&self, name: &str) -> bool {
        // SAFETY: the address is not used.
        unsafe { self.optional::<Handle>(name) }.is_some()
    }

    /// # Safety
    /// The library must have filled the vector, and handed it over.
    unsafe fn take_bytes(&self, mut vector: Vector<u8>) -> Vec<u8> {
        if vector.size == 0 {
            return Vec::new();
        }
        // SAFETY: the vector owns that many bytes until it is deleted, which is once and last.
        unsafe {
            let bytes = std::slice::from_raw_parts(vector.data, vector.size).to_vec();
            (self.api.wasm_byte_vec_delete)(&mut vector);
            bytes
        }
    }

    /// Turns an error, which is null on success, into its message on one line.
    ///
    /// # Safety
    /// It must be null, or an error that the library has handed over.
    unsafe fn check(&self, error: Handle) -> Result<(), String> {
        if error.is_null() {
            return Ok(());
        }
        let mut message = Vector::EMPTY;
        // SAFETY: the error is ours, and is deleted after its last use.
        let message = unsafe {
            (self.api.wasmtime_error_message)(error, &mut message);
            (self.api.wasmtime_error_delete)(error);
            self.take_bytes(message)
        };
        let message = String::from_utf8_lossy(&message);
        Err(message.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
