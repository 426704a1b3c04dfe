//! `wasmtime_val_t`: a byte for the kind in the first word, and the payload from the second on.
//!
//! In every release, a reference is null when the payload's first word is zero.

use super::{Finalizer, Handle, Library, Words};
use tierdiff_languages::wasm::{ValType, Value};

/// The three forms that the functions for `externref` have had.
enum ExternRefs {
    /// Before release 20: a pointer that needs no store.
    Free,
    /// Release 20: a pointer that belongs to a store.
    Boxed,
    /// From 21 on: a structure within the value.
    Rooted,
}

/// The `wasmtime_valkind_t` and the `wasm_valkind_t` of a type.
pub(super) fn kinds(ty: ValType) -> (u8, u8) {
    match ty {
        ValType::I32 => (0, 0),
        ValType::I64 => (1, 1),
        ValType::F32 => (2, 2),
        ValType::F64 => (3, 3),
        ValType::V128 => (4, 4),
        ValType::FuncRef => (5, 129),
        ValType::ExternRef => (6, 128),
    }
}

impl Library {
    fn extern_refs(&self) -> ExternRefs {
        if self.has("wasmtime_externref_unroot") {
            ExternRefs::Rooted
        } else if self.has("wasmtime_anyref_clone") {
            ExternRefs::Boxed
        } else {
            ExternRefs::Free
        }
    }

    /// Writes a value into zeroed words. A host reference holds its bits as its data pointer.
    ///
    /// # Safety
    /// The context must be live, and `words` as long as a value.
    pub(super) unsafe fn write_value(&self, context: Handle, value: Value, words: &mut [u64]) {
        words[0] = kinds(value.ty).0.into();
        if value.ty != ValType::ExternRef || value.bits == 0 {
            (words[1], words[2]) = (value.bits, value.high.bits);
            return;
        }
        const NEW: &str = "wasmtime_externref_new";
        type Free = unsafe extern "C" fn(u64, Finalizer) -> u64;
        type Boxed = unsafe extern "C" fn(Handle, u64, Finalizer) -> u64;
        type Rooted = unsafe extern "C" fn(Handle, u64, Finalizer, Words) -> bool;
        let (data, payload) = (value.bits, words[1..].as_mut_ptr());
        // SAFETY: each arm has its release's signature, and the library never follows the data.
        unsafe {
            match self.extern_refs() {
                ExternRefs::Free => self.optional::<Free>(NEW).map(|f| *payload = f(data, None)),
                ExternRefs::Boxed => self
                    .optional::<Boxed>(NEW)
                    .map(|f| *payload = f(context, data, None)),
                ExternRefs::Rooted => self
                    .optional::<Rooted>(NEW)
                    .map(|f| _ = f(context, data, None, payload)),
            };
        }
    }

    /// # Safety
    /// The context must be live, and `words` a value of this type from it.
    pub(super) unsafe fn read_value(&self, context: Handle, ty: ValType, words: &[u64]) -> Value {
        const DATA: &str = "wasmtime_externref_data";
        type Free = unsafe extern "C" fn(u64) -> u64;
        type Boxed = unsafe extern "C" fn(Handle, u64) -> u64;
        type Rooted = unsafe extern "C" fn(Handle, *const u64) -> u64;
        let bits = match (ty, words[1]) {
            (ValType::V128, low) => {
                return Value::of_bits(ty, u128::from(words[2]) << 64 | u128::from(low));
            }
            (ValType::FuncRef, 1..) => Some(1),
            // SAFETY: each arm has its release's signature, and the reference is not null.
            (ValType::ExternRef, pointer @ 1..) => unsafe {
                match self.extern_refs() {
                    ExternRefs::Free => self.optional::<Free>(DATA).map(|f| f(pointer)),
                    ExternRefs::Boxed => self.optional::<Boxed>(DATA).map(|f| f(context, pointer)),
                    ExternRefs::Rooted => self
                        .optional::<Rooted>(DATA)
                        .map(|f| f(context, words[1..].as_ptr())),
                }
            },
            (_, bits) => Some(bits),
        };
        Value::new(ty, bits.unwrap_or(0))
    }

    /// Frees what a value holds.
    ///
    /// # Safety
    /// The context must be live, and `words` a value from it that is ours and is not used again.
    pub(super) unsafe fn release_value(&self, context: Handle, words: &mut [u64]) {
        if words[0] as u8 != kinds(ValType::ExternRef).0 || words[1] == 0 {
            return;
        }
        type Alone = unsafe extern "C" fn(Words);
        type InStore = unsafe extern "C" fn(Handle, Words);
        let (delete, unroot) = ("wasmtime_val_delete", "wasmtime_val_unroot");
        let value = words.as_mut_ptr();
        // SAFETY: each arm has its release's signature. Unrooting lost its context when a
        // reference gained a third word.
        unsafe {
            match (self.extern_refs(), self.value_words.get()) {
                (ExternRefs::Free, _) => self.optional::<Alone>(delete).map(|f| f(value)),
                (ExternRefs::Boxed, _) => {
                    self.optional::<InStore>(delete).map(|f| f(context, value))
                }
                (_, 3) => self.optional::<InStore>(unroot).map(|f| f(context, value)),
                _ => self.optional::<Alone>(unroot).map(|f| f(value)),
            };
        }
    }
}
