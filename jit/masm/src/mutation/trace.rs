//! Which instructions run.
//!
//! Each is preceded by a store of 1 to a byte at an absolute address, which changes no register
//! and no flag. Instructions that have the same mutants are one *point*, and share that byte.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use iced_x86::{Code, OpKind};

use super::{Emitted, Mutant};
use crate::site::CallName;

/// Far more than all the compilers have.
const MOST_POINTS: usize = 1 << 20;

/// A record of the points that have run. Its clones share it.
#[derive(Clone)]
pub struct Trace(Arc<Mutex<Points>>);

/// The caller's address, what it called, and all else that decides which changes fit.
type Key = (usize, CallName, Code, [bool; 3]);

struct Points {
    marks: &'static [AtomicU8],
    numbers: HashMap<Key, usize>,
    new: Vec<Vec<Mutant>>,
}

/// What a [`Trace`] has seen since it was last asked.
pub struct Reach {
    /// The mutants of each point that is new. Points are numbered in this order, from 0.
    pub new_points: Vec<Vec<Mutant>>,
    /// The numbers of the points that ran.
    pub executed: Vec<u32>,
}

impl Trace {
    /// Maps a megabyte that is never unmapped, since any code may still store to it.
    pub fn new() -> io::Result<Trace> {
        Ok(Trace(Arc::new(Mutex::new(Points {
            marks: crate::os::low_bytes(MOST_POINTS)?,
            numbers: HashMap::new(),
            new: Vec::new(),
        }))))
    }

    fn points(&self) -> MutexGuard<'_, Points> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The code that goes before an instruction.
    pub(crate) fn mark(&self, emitted: &Emitted<'_>) -> [u8; 8] {
        let Points {
            marks,
            numbers,
            new,
        } = &mut *self.points();
        let instruction = emitted.instruction;
        let form = [
            instruction.op_kinds().any(|kind| kind == OpKind::Memory),
            instruction.op0_register() == instruction.op1_register()
                || instruction.op1_register() == instruction.op2_register(),
            emitted.is_symmetric,
        ];
        let key = (
            std::ptr::from_ref(emitted.caller).addr(),
            emitted.call,
            instruction.code(),
            form,
        );
        let next = numbers.len();
        let number = *numbers.entry(key).or_insert_with(|| {
            new.push(emitted.mutants());
            next
        });
        let [a, b, c, d] = (marks[number].as_ptr().expose_provenance() as u32).to_le_bytes();
        // mov byte [address], 1
        [0xc6, 0x04, 0x25, a, b, c, d, 1]
    }

    /// Starts afresh, and gives what has happened so far.
    pub fn take(&self) -> Reach {
        let Points {
            marks,
            numbers,
            new,
        } = &mut *self.points();
        let marks = (0..).zip(&marks[..numbers.len()]);
        let executed = marks.filter(|(_, mark)| mark.load(Ordering::Relaxed) != 0);
        let clear = |(number, mark): (u32, &AtomicU8)| {
            mark.store(0, Ordering::Relaxed);
            number
        };
        Reach {
            executed: executed.map(clear).collect(),
            new_points: std::mem::take(new),
        }
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Trace {}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Trace")
    }
}
