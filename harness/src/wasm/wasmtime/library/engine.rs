//! A `wasm_engine_t` with a tier's settings, and the modules that it compiles.

use super::{Handle, Library, Vector};
use crate::wasm::wasmtime::{FLAG_PREFIX, Settings};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::ffi::{CString, c_char};
use std::ptr::null_mut;

/// What takes time and tests nothing. A release that lacks one of these switches goes without.
const SWITCHED_OFF: [&str; 4] = [
    "cranelift_debug_verifier",
    "parallel_compilation",
    "native_unwind_info",
    "memory_init_cow",
];
/// The switches that a profile may set, beside those for proposals, which start with `wasm_`.
const SWITCHES: [&str; 3] = [
    "cranelift_debug_verifier",
    "cranelift_nan_canonicalization",
    "signals_based_traps",
];
/// `(module (func))`.
const TINY_MODULE: &[u8] =
    b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x0a\x04\x01\x02\0\x0b";

pub struct Engine {
    pub(super) library: &'static Library,
    pub(super) handle: Handle,
}

pub(super) struct Module {
    library: &'static Library,
    pub handle: Handle,
}

/// A `wasm_config_t`. One that an error leaves unused is leaked, once for each tier at most.
struct Config {
    library: &'static Library,
    handle: Handle,
}

impl Engine {
    pub fn new(library: &'static Library, settings: &Settings) -> Result<Engine> {
        // SAFETY: it takes no arguments.
        let handle = unsafe { (library.api.wasm_config_new)() };
        let config = Config { library, handle };
        let set = |(name, value): (&String, &String)| {
            config
                .set(name, value)
                .with_context(|| format!("{name}={value}"))
        };
        // In old releases, choosing a strategy forgets what the compiler was told before.
        settings.get_key_value("strategy").map(set).transpose()?;
        for switch in SWITCHED_OFF {
            config.switch(switch, false);
        }
        settings
            .iter()
            .filter(|s| s.0 != "strategy")
            .try_for_each(set)?;
        // SAFETY: the configuration is live, and the engine takes it over.
        let handle = unsafe { (library.api.wasm_engine_new_with_config)(handle) };
        ensure!(!handle.is_null(), "the library refuses the settings");
        Ok(Engine { library, handle })
    }

    pub(super) fn compile(&self, bytes: &[u8]) -> Result<Module, String> {
        let (library, mut handle) = (self.library, null_mut());
        let new = library.api.wasmtime_module_new;
        // SAFETY: the engine is live, and the bytes are only read during the call.
        unsafe { library.check(new(self.handle, bytes.as_ptr(), bytes.len(), &mut handle)) }?;
        Ok(Module { library, handle })
    }

    /// What it makes of a tiny module: machine code, with the settings that shaped it.
    pub fn artifact(&self) -> Result<Vec<u8>> {
        let module = self.compile(TINY_MODULE).map_err(|error| anyhow!(error))?;
        let (library, mut bytes) = (self.library, Vector::EMPTY);
        // SAFETY: the module is live, and on success the vector is filled and ours.
        unsafe {
            let error = (library.api.wasmtime_module_serialize)(module.handle, &mut bytes);
            library.check(error).map_err(|error| anyhow!(error))?;
            Ok(library.take_bytes(bytes))
        }
    }
}

impl Config {
    fn set(&self, name: &str, value: &str) -> Result<()> {
        const ABSENT: &str = "this release has no such setting";
        let Config { library, handle } = *self;
        let choice = |choices: &[&str]| {
            let position = choices.iter().position(|&choice| choice == value);
            let position = position.with_context(|| format!("choose from {choices:?}"))?;
            anyhow::Ok(position as u8)
        };
        let text = CString::new(value)?;
        // SAFETY: the configuration is live, the strings outlive the calls, and the signatures and
        // the order of the choices are those of wasmtime/config.h.
        unsafe {
            if let Some(flag) = name.strip_prefix(FLAG_PREFIX) {
                type Set = unsafe extern "C" fn(Handle, *const c_char, *const c_char);
                let set = library.optional::<Set>("wasmtime_config_cranelift_flag_set");
                set.context(ABSENT)?(handle, CString::new(flag)?.as_ptr(), text.as_ptr());
            } else if name == "target" {
                type Set = unsafe extern "C" fn(Handle, *const c_char) -> Handle;
                let set = library.optional::<Set>("wasmtime_config_target_set");
                let error = set.context(ABSENT)?(handle, text.as_ptr());
                library.check(error).map_err(|error| anyhow!(error))?;
            } else if name == "strategy" {
                let strategy = choice(&["auto", "cranelift", "winch"])?;
                (library.api.wasmtime_config_strategy_set)(handle, strategy);
                // It is on already, but this restores the safepoints that it needs.
                if value == "cranelift" {
                    self.switch("wasm_reference_types", true);
                }
            } else if name == "opt_level" {
                let level = choice(&["none", "speed", "speed_and_size"])?;
                (library.api.wasmtime_config_cranelift_opt_level_set)(handle, level);
            } else if name.starts_with("wasm_") || SWITCHES.contains(&name) {
                ensure!(self.switch(name, value.parse()?), ABSENT);
            } else {
                bail!("tierdiff knows no such setting");
            }
        }
        Ok(())
    }

    /// False if this release has no such switch.
    fn switch(&self, name: &str, on: bool) -> bool {
        let setter = format!("wasmtime_config_{name}_set");
        // SAFETY: the configuration is live, and every switch that gets here takes one `bool`.
        unsafe {
            let set = self
                .library
                .optional::<unsafe extern "C" fn(Handle, bool)>(&setter);
            set.map(|set| set(self.handle, on)).is_some()
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone; modules and stores keep their own references.
        unsafe { (self.library.api.wasm_engine_delete)(self.handle) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone; instances keep their own references.
        unsafe { (self.library.api.wasmtime_module_delete)(self.handle) }
    }
}
