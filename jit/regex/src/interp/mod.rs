//! Tier `interp`: a bytecode machine with one stack for its choices and for the writes to undo.

mod bytecode;

pub use bytecode::Bytecode;

use crate::machine::{Error, STACK_BYTES, UNSET, captures};
use crate::subject::Subject;
use crate::term::Lowered;
use bytecode::{Op, Slot, Target};
use std::num::NonZeroU64;
use tierdiff_languages::regex::Captures;

#[derive(Clone, Copy)]
enum Entry {
    Choice { pc: u32, at: u32 },
    Undo { slot: u32, old: u32 },
}

/// The memory that every search uses again.
#[derive(Default)]
pub struct Interpreter {
    slots: Vec<u32>,
    stack: Vec<Entry>,
    steps: u64,
}

/// What stays the same during one search.
struct Search<'a> {
    ops: &'a [Op],
    subject: Subject<'a>,
    unicode: bool,
}

impl Interpreter {
    pub fn find(
        &mut self,
        pattern: &Lowered,
        code: &Bytecode,
        subject: Subject<'_>,
        mut start: usize,
        steps: NonZeroU64,
    ) -> Result<Option<Captures>, Error> {
        self.slots.clear();
        self.slots.resize(code.slots, UNSET);
        self.stack.clear();
        self.steps = steps.get();
        let search = Search {
            ops: &code.ops,
            subject,
            unicode: pattern.unicode,
        };
        while !self.run(&search, 0, start)? {
            match subject.read(start, false, pattern.unicode) {
                Some((_, next)) if !pattern.sticky => start = next,
                _ => return Ok(None),
            }
        }
        Ok(Some(captures(&self.slots, pattern.groups)))
    }

    /// Whether the code reaches its [`Op::Accept`]. If not, the slots are as they were.
    fn run(&mut self, search: &Search<'_>, mut pc: Target, mut at: usize) -> Result<bool, Error> {
        let base = self.stack.len();
        let read = |at, backward| search.subject.read(at, backward, search.unicode);
        loop {
            pc += 1;
            let goes_on = match search.ops[pc - 1] {
                Op::Step(ref step) => {
                    let next = read(at, step.backward).filter(|next| step.set.contains(next.0));
                    next.map(|next| at = next.1).is_some()
                }
                Op::Edge(ref step) => {
                    read(at, step.backward).is_none_or(|next| step.set.contains(next.0))
                }
                Op::Boundary { ref word, negated } => {
                    let is_word =
                        |backward| read(at, backward).is_some_and(|next| word.contains(next.0));
                    (is_word(true) == is_word(false)) == negated
                }
                Op::Reference { start, how } => match self.slots[start..start + 2] {
                    [from, to] if from != UNSET && to != UNSET => {
                        let beyond = search
                            .subject
                            .skip_copy(from as usize..to as usize, at, how);
                        beyond.map(|beyond| at = beyond).is_some()
                    }
                    _ => true,
                },
                Op::Look { negated, after } => {
                    let matched = self.look(search, pc, at)?;
                    pc = after;
                    matched != negated
                }
                Op::Again { count, min, head } => {
                    pc = head;
                    self.slots[count] <= min || self.slots[count + 1] != at as u32
                }
                Op::Accept => return Ok(true),
                ref op => {
                    pc = self.execute(op, pc, at)?;
                    true
                }
            };
            if !goes_on {
                let Some(choice) = self.backtrack(base) else {
                    return Ok(false);
                };
                (pc, at) = choice;
                self.spend()?;
            }
        }
    }

    /// Runs an instruction that cannot fail, and gives the one to follow.
    fn execute(&mut self, op: &Op, next: Target, at: usize) -> Result<Target, Error> {
        match *op {
            Op::Mark(slot) => self.write(slot, at as u32),
            Op::Fork(other) => self.offer(other, at),
            Op::Jump(target) => return Ok(target),
            Op::Enter(count) => self.write(count, 0),
            Op::Choose {
                count,
                ref repeat,
                exit,
            } => match self.slots[count] {
                done if done < repeat.min => {}
                done if Some(done) == repeat.max => return Ok(exit),
                _ if repeat.greedy => self.offer(exit, at),
                _ => {
                    self.offer(next, at);
                    return Ok(exit);
                }
            },
            Op::Iterate { count, ref groups } => {
                self.spend()?;
                self.write(count, self.slots[count] + 1);
                self.write(count + 1, at as u32);
                (2 * groups.start..2 * groups.end).for_each(|slot| self.write(slot as Slot, UNSET));
            }
            _ => unreachable!("`run` has the instructions that can fail"),
        }
        Ok(next)
    }

    /// A lookaround keeps its writes, and none of its choices.
    fn look(&mut self, search: &Search<'_>, pc: Target, at: usize) -> Result<bool, Error> {
        let base = self.stack.len();
        let matched = self.run(search, pc, at)?;
        let is_choice = |entry: &mut Entry| matches!(entry, Entry::Choice { .. });
        self.stack.extract_if(base.., is_choice).for_each(drop);
        Ok(matched)
    }

    fn offer(&mut self, pc: Target, at: usize) {
        self.stack.push(Entry::Choice {
            pc: pc as u32,
            at: at as u32,
        });
    }

    fn write(&mut self, slot: Slot, value: u32) {
        let old = std::mem::replace(&mut self.slots[slot], value);
        if old != value {
            self.stack.push(Entry::Undo {
                slot: slot as u32,
                old,
            });
        }
    }

    /// Undoes everything since the last choice above `base`, and gives that.
    fn backtrack(&mut self, base: usize) -> Option<(Target, usize)> {
        while self.stack.len() > base {
            match self.stack.pop()? {
                Entry::Choice { pc, at } => return Some((pc as Target, at as usize)),
                Entry::Undo { slot, old } => self.slots[slot as Slot] = old,
            }
        }
        None
    }

    fn spend(&mut self) -> Result<(), Error> {
        self.steps -= 1;
        if self.steps == 0 {
            Err(Error::OutOfSteps)
        } else if size_of_val(&self.stack[..]) > STACK_BYTES {
            Err(Error::StackFull)
        } else {
            Ok(())
        }
    }
}
