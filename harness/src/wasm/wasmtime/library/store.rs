//! A `wasmtime_store_t`, and all that lives in one.

use super::values::kinds;
use super::{Engine, Handle, Library, Vector, Words};
use anyhow::{Context, Result, anyhow, ensure};
use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Rc;
use tierdiff_languages::observation::{HostCall, MAX_HOST_CALLS};
use tierdiff_languages::wasm::{Case, FuncType, ValType, Value};

/// More words than any release's value, extern or instance has.
const ROOM: usize = 8;
/// What an extern's words hold before the library fills them.
const UNWRITTEN: u64 = 0xa5a5_a5a5_a5a5_a5a5;
const STACK_OVERFLOW_CODE: u32 = 0;
/// The values of `wasmtime_extern_kind_t`.
const FUNC: u8 = 0;
const GLOBAL: u8 = 1;
const MEMORY: u8 = 3;

/// Why something did not return.
#[derive(Debug)]
pub enum Failure {
    Trap,
    StackExhausted,
    /// The compiler does not take the module.
    Refused(String),
    Error(String),
}

/// A `wasmtime_instance_t`. Like an extern it names its store, and the library checks that.
#[derive(Clone, Copy)]
pub struct Instance([u64; ROOM]);

/// A `wasmtime_extern_t`: a byte for the kind in the first word, and the thing from the second on.
#[derive(Clone, Copy)]
pub struct Extern([u64; ROOM]);

impl Extern {
    fn payload(&mut self, kind: u8) -> Option<Words> {
        (self.0[0] as u8 == kind).then(|| self.0[1..].as_mut_ptr())
    }
}

type Log = Rc<RefCell<Vec<HostCall>>>;

pub struct Store<'a> {
    engine: &'a Engine,
    library: &'static Library,
    handle: Handle,
    context: Handle,
    log: Log,
}

/// What a logging host function knows of itself.
struct Logger {
    library: &'static Library,
    name: String,
    ty: FuncType,
    log: Log,
}

impl<'a> Store<'a> {
    pub fn new(engine: &'a Engine) -> Store<'a> {
        let library = engine.library;
        // SAFETY: the engine is live, and a context lasts as long as its store.
        let (handle, context) = unsafe {
            let handle = (library.api.wasmtime_store_new)(engine.handle, null_mut(), None);
            (handle, (library.api.wasmtime_store_context)(handle))
        };
        Store {
            engine,
            library,
            handle,
            context,
            log: Log::default(),
        }
    }

    pub fn take_host_calls(&mut self) -> Vec<HostCall> {
        self.log.take()
    }

    /// A host function that logs its name and arguments, and returns zeros.
    pub fn logger(&self, name: &str, ty: &FuncType) -> Extern {
        let api = &self.library.api;
        let logger = Box::new(Logger {
            library: self.library,
            name: name.into(),
            ty: ty.clone(),
            log: self.log.clone(),
        });
        let mut function = Extern([0; ROOM]);
        // SAFETY: each vector takes over its types and the signature takes over the vectors. The
        // store takes over the logger, and `drop_logger` is its only release.
        unsafe {
            let [mut params, mut results] = [&ty.params, &ty.results].map(|types| {
                let types = types.iter().map(|&ty| (api.wasm_valtype_new)(kinds(ty).1));
                let (types, mut vector) = (Vec::from_iter(types), Vector::EMPTY);
                (api.wasm_valtype_vec_new)(&mut vector, types.len(), types.as_ptr());
                vector
            });
            let ty = (api.wasm_functype_new)(&mut params, &mut results);
            let (logger, made) = (Box::into_raw(logger).cast(), function.0[1..].as_mut_ptr());
            (api.wasmtime_func_new)(self.context, ty, log_call, logger, Some(drop_logger), made);
            (api.wasm_functype_delete)(ty);
        }
        function
    }

    pub fn instantiate(&mut self, bytes: &[u8], imports: &[Extern]) -> Result<Instance, Failure> {
        let module = self.engine.compile(bytes).map_err(Failure::Refused)?;
        let size = self.library.extern_words.get();
        let mut packed: Vec<_> = imports.iter().flat_map(|i| &i.0[..size]).copied().collect();
        let (mut instance, mut trap) = (Instance([0; ROOM]), null_mut());
        // SAFETY: the imports are laid out as this release's array, and the rest is live.
        unsafe {
            let error = (self.library.api.wasmtime_instance_new)(
                self.context,
                module.handle,
                packed.as_mut_ptr(),
                imports.len(),
                instance.0.as_mut_ptr(),
                &mut trap,
            );
            self.check(error, trap).map(|()| instance)
        }
    }

    pub fn export(&self, mut instance: Instance, name: &str) -> Option<Extern> {
        let mut item = Extern([UNWRITTEN; ROOM]);
        let get = self.library.api.wasmtime_instance_export_get;
        let (instance, found) = (instance.0.as_mut_ptr(), item.0.as_mut_ptr());
        // SAFETY: the instance came from the library, and the extern has room.
        unsafe { get(self.context, instance, name.as_ptr(), name.len(), found) }.then_some(item)
    }

    /// The library checks the arguments' types and the number of results.
    pub fn call(
        &mut self,
        function: Extern,
        arguments: &[Value],
        types: &[ValType],
    ) -> Result<Vec<Value>, Failure> {
        let (library, context) = (self.library, self.context);
        let size = library.value_words.get();
        let mut inputs = vec![0; arguments.len() * size];
        let mut outputs = vec![0; types.len() * size];
        // SAFETY: both lists are laid out as this release's arrays, and each value is released once.
        unsafe {
            for (&argument, words) in arguments.iter().zip(inputs.chunks_mut(size)) {
                library.write_value(context, argument, words);
            }
            let called = self.call_raw(
                function,
                (&mut inputs, arguments.len()),
                (&mut outputs, types.len()),
            );
            for words in inputs.chunks_mut(size) {
                library.release_value(context, words);
            }
            called?;
            let results = types.iter().zip(outputs.chunks_mut(size));
            Ok(results
                .map(|(&ty, words)| self.take_value(ty, words))
                .collect())
        }
    }

    /// # Safety
    /// Each list must have room for its count of values, and the inputs must be values.
    unsafe fn call_raw(
        &mut self,
        mut function: Extern,
        (inputs, input_count): (&mut [u64], usize),
        (outputs, output_count): (&mut [u64], usize),
    ) -> Result<(), Failure> {
        let function = function.payload(FUNC);
        let function = function.ok_or_else(|| Failure::Refused("not a function".into()))?;
        let mut trap = null_mut();
        // SAFETY: the function came from the library, and the caller vouches for the lists.
        unsafe {
            let error = (self.library.api.wasmtime_func_call)(
                self.context,
                function,
                inputs.as_mut_ptr(),
                input_count,
                outputs.as_mut_ptr(),
                output_count,
                &mut trap,
            );
            self.check(error, trap)
        }
    }

    pub fn global(&mut self, mut global: Extern, ty: ValType) -> Option<Value> {
        let (global, mut words) = (global.payload(GLOBAL)?, [0; ROOM]);
        // SAFETY: the global came from the library, and the value has room and is then ours.
        unsafe {
            (self.library.api.wasmtime_global_get)(self.context, global, words.as_mut_ptr());
            (words[0] as u8 == kinds(ty).0).then(|| self.take_value(ty, &mut words))
        }
    }

    /// `None` for a shared memory.
    pub fn memory(&self, mut memory: Extern) -> Option<&[u8]> {
        let (api, memory) = (&self.library.api, memory.payload(MEMORY)?);
        // SAFETY: the bytes move or change only when code runs, which needs the store mutably.
        unsafe {
            Some(
                match (api.wasmtime_memory_data_size)(self.context, memory) {
                    0 => &[],
                    size => std::slice::from_raw_parts(
                        (api.wasmtime_memory_data)(self.context, memory),
                        size,
                    ),
                },
            )
        }
    }

    /// # Safety
    /// The words must be a value of this type that the library has handed over.
    unsafe fn take_value(&self, ty: ValType, words: &mut [u64]) -> Value {
        // SAFETY: the value is read before it is released.
        unsafe {
            let value = self.library.read_value(self.context, ty, words);
            self.library.release_value(self.context, words);
            value
        }
    }

    /// # Safety
    /// Each of the two must be null, or handed over by the library.
    unsafe fn check(&self, error: Handle, trap: Handle) -> Result<(), Failure> {
        let (api, mut code) = (&self.library.api, 0);
        // SAFETY: each is deleted after its last use.
        unsafe {
            self.library.check(error).map_err(Failure::Error)?;
            if trap.is_null() {
                return Ok(());
            }
            let exhausted =
                (api.wasmtime_trap_code)(trap, &mut code) && code == STACK_OVERFLOW_CODE;
            (api.wasm_trap_delete)(trap);
            Err(if exhausted {
                Failure::StackExhausted
            } else {
                Failure::Trap
            })
        }
    }
}

impl Drop for Store<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours alone, and no borrow of its memories outlives this.
        unsafe { (self.library.api.wasmtime_store_delete)(self.handle) }
    }
}

unsafe extern "C" fn log_call(
    logger: Handle,
    caller: Handle,
    arguments: Words,
    _: usize,
    results: Words,
    _: usize,
) -> Handle {
    // SAFETY: this is the logger that the function was made with, so the two arrays are as long as
    // its signature says. The arguments stay the library's.
    unsafe {
        let Logger {
            library,
            name,
            ty,
            log,
        } = &*logger.cast::<Logger>();
        let context = (library.api.wasmtime_caller_context)(caller);
        let size = library.value_words.get();
        let at = |list: Words, n: usize| std::slice::from_raw_parts_mut(list.add(n * size), size);
        if log.borrow().len() < MAX_HOST_CALLS {
            let read = |(n, &ty)| library.read_value(context, ty, at(arguments, n));
            let args = ty.params.iter().enumerate().map(read).collect();
            let name = name.clone();
            log.borrow_mut().push(HostCall { name, args });
        }
        for (position, &ty) in ty.results.iter().enumerate() {
            let words = at(results, position);
            words.fill(0);
            library.write_value(context, Value::zero(ty), words);
        }
    }
    null_mut()
}

unsafe extern "C" fn drop_logger(logger: Handle) {
    // SAFETY: it came from `Box::into_raw`, and the library finalises it once.
    drop(unsafe { Box::from_raw(logger.cast::<Logger>()) });
}

/// Finds the size of a value from where a second result lands, and the size of an extern from how
/// much of one is written for a global, which is the largest kind.
pub(super) fn measure_structures(library: &'static Library) -> Result<()> {
    const MARK: u64 = 0x1234_5678_9abc_def0;
    let text = format!(
        r#"(module (global (export "g") i32 (i32.const 0))
             (func (export "f") (result i64 i64) (i64.const 0) (i64.const {MARK})))"#
    );
    let module = Case::from_text(&text)
        .map_err(|error| anyhow!(error))?
        .lone_module;
    let engine = Engine::new(library, &Default::default())?;
    let mut store = Store::new(&engine);
    let failed = |failure| anyhow!("it cannot run a module: {failure:?}");
    let instance = store
        .instantiate(module.context("no module")?.bytes(), &[])
        .map_err(failed)?;
    let export = |name| store.export(instance, name).context("it loses exports");
    let (global, function) = (export("g")?, export("f")?);

    let mut results = [0; 2 * ROOM];
    // SAFETY: there are no inputs, and there is room for two values.
    unsafe { store.call_raw(function, (&mut [], 0), (&mut results, 2)) }.map_err(failed)?;
    let value_words = results
        .iter()
        .rposition(|&word| word == MARK)
        .map_or(0, |at| at - 1);
    let extern_words = global
        .0
        .iter()
        .rposition(|&word| word != UNWRITTEN)
        .map_or(0, |at| at + 1);
    let plausible = |words| (3..ROOM).contains(&words);
    ensure!(
        plausible(value_words) && plausible(extern_words),
        "its structures are unknown"
    );
    library.value_words.set(value_words);
    library.extern_words.set(extern_words);
    Ok(())
}
