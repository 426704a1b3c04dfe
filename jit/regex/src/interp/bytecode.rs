//! The interpreter's instructions, and the translation to them.

use crate::set::CharSet;
use crate::subject::Comparison;
use crate::term::{Kind, Lowered, Step, Term};
use tierdiff_languages::regex::Repeat;

/// Group n has slots 2n and 2n + 1. A loop has two more: its count, and where its iteration began.
pub type Slot = usize;
pub type Target = usize;

#[derive(Debug)]
pub enum Op {
    Step(Step),
    Edge(Step),
    Boundary {
        word: CharSet,
        negated: bool,
    },
    Reference {
        start: Slot,
        how: Comparison,
    },
    /// Stores the position.
    Mark(Slot),
    /// Goes on, and to the target if that fails.
    Fork(Target),
    Jump(Target),
    /// Sets a loop's count to zero.
    Enter(Slot),
    /// Chooses between the next instruction and the loop's exit.
    Choose {
        count: Slot,
        repeat: Repeat,
        exit: Target,
    },
    /// Counts an iteration, stores the position and unsets the groups.
    Iterate {
        count: Slot,
        groups: std::ops::Range<u32>,
    },
    /// Goes back to the loop's head, unless an optional iteration was empty.
    Again {
        count: Slot,
        min: u32,
        head: Target,
    },
    /// Runs the code up to its [`Op::Accept`] as a match of its own.
    Look {
        negated: bool,
        after: Target,
    },
    Accept,
}

pub struct Bytecode {
    pub ops: Vec<Op>,
    pub slots: usize,
}

impl Bytecode {
    pub fn new(pattern: &Lowered) -> Self {
        let mut code = Self {
            ops: Vec::new(),
            slots: 2 * pattern.groups as usize,
        };
        code.ops.push(Op::Mark(0));
        code.term(&pattern.root);
        code.ops.extend([Op::Mark(1), Op::Accept]);
        code
    }

    fn term(&mut self, term: &Term) {
        match &term.kind {
            Kind::Step(step) => self.ops.push(Op::Step(step.clone())),
            Kind::Edge(step) => self.ops.push(Op::Edge(step.clone())),
            &Kind::Boundary { ref word, negated } => self.ops.push(Op::Boundary {
                word: word.clone(),
                negated,
            }),
            &Kind::Reference { group, how } => self.ops.push(Op::Reference {
                start: 2 * group as usize,
                how,
            }),
            &Kind::Capture {
                group,
                backward,
                ref body,
            } => {
                let opening = 2 * group as usize + usize::from(backward);
                self.ops.push(Op::Mark(opening));
                self.term(body);
                self.ops.push(Op::Mark(opening ^ 1));
            }
            &Kind::Look {
                negated, ref body, ..
            } => {
                let look = self.reserve();
                self.term(body);
                self.ops.push(Op::Accept);
                self.ops[look] = Op::Look {
                    negated,
                    after: self.ops.len(),
                };
            }
            Kind::Repeat(repeat, body) => self.repeat(repeat, body),
            Kind::Sequence(terms) => terms.iter().for_each(|term| self.term(term)),
            Kind::Alternatives(terms) => self.alternatives(terms),
        }
    }

    fn repeat(&mut self, repeat: &Repeat, body: &Term) {
        let count = self.slots;
        self.slots += 2;
        self.ops.push(Op::Enter(count));
        let head = self.reserve();
        self.ops.push(Op::Iterate {
            count,
            groups: repeat.groups.clone(),
        });
        self.term(body);
        self.ops.push(Op::Again {
            count,
            min: repeat.min,
            head,
        });
        self.ops[head] = Op::Choose {
            count,
            repeat: repeat.clone(),
            exit: self.ops.len(),
        };
    }

    fn alternatives(&mut self, terms: &[Term]) {
        let mut jumps = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            let fork = (index + 1 < terms.len()).then(|| self.reserve());
            self.term(term);
            if let Some(fork) = fork {
                jumps.push(self.reserve());
                self.ops[fork] = Op::Fork(self.ops.len());
            }
        }
        for jump in jumps {
            self.ops[jump] = Op::Jump(self.ops.len());
        }
    }

    /// The place for an instruction whose target is not known yet.
    fn reserve(&mut self) -> Target {
        self.ops.push(Op::Accept);
        self.ops.len() - 1
    }
}
