//! Whether a function releases only what it has allocated.

use crate::pawn::error::require;
use crate::pawn::{Instr, LoadError, Op};
use std::rc::Rc;

/// The most trackers that a function may have open at once.
const MAX_TRACKERS: usize = 64;

/// The heap, as far as one function has built it.
#[derive(Clone, Default)]
pub struct Heap {
    pub scopes: u32,
    /// The bytes known to lie on top, above any allocation of unknown size.
    known: i64,
    /// For each open tracker, what will be known once it is popped.
    trackers: Rc<Vec<i64>>,
}

impl Heap {
    /// Checks another path to the same place. Trackers may differ: old compilers leave them open
    /// on a `break`, and real machines put up with it.
    pub fn check_join(&self, other: &Heap) -> Result<(), LoadError> {
        require!(
            self.scopes == other.scopes,
            "paths meet with different heap scopes open"
        );
        Ok(())
    }

    /// Checks an instruction of the heap's class and moves past it.
    pub fn step(&mut self, instr: &Instr, has_scopes: bool) -> Result<(), LoadError> {
        let bytes = i64::from(instr.cells[0]);
        match (instr.op, has_scopes) {
            (Op::HeapSave | Op::HeapRestore, false) => require!(has_scopes, "needs heap scopes"),
            (Op::TrkPushC | Op::TrkPop, true) => {
                require!(!has_scopes, "cannot go with heap scopes")
            }
            (Op::HeapSave, true) => self.scopes += 1,
            (Op::HeapRestore, true) => {
                require!(self.scopes > 0, "has no open scope");
                self.scopes -= 1;
            }
            (Op::Heap, true) => require!(bytes >= 0, "cannot release with heap scopes"),
            (Op::Heap, false) => {
                require!(bytes != 0, "allocates nothing");
                self.known += bytes;
                require!(
                    self.known >= 0,
                    "releases more than is known to be allocated"
                );
            }
            (Op::TrkPushC, false) => {
                require!(
                    (0..=self.known).contains(&bytes),
                    "tracks more than is known to be allocated"
                );
                self.open_tracker(self.known - bytes)?;
            }
            (Op::TrkPop, false) => {
                require!(!self.trackers.is_empty(), "has no open tracker");
                self.known = Rc::make_mut(&mut self.trackers).pop().unwrap_or(0);
            }
            (Op::Genarray | Op::GenarrayZ, false) => {
                self.open_tracker(self.known)?;
                self.known = 0;
            }
            _ => {}
        }
        Ok(())
    }

    fn open_tracker(&mut self, below: i64) -> Result<(), LoadError> {
        require!(
            self.trackers.len() < MAX_TRACKERS,
            "opens more than {MAX_TRACKERS} trackers"
        );
        Rc::make_mut(&mut self.trackers).push(below);
        Ok(())
    }
}
