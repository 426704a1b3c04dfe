//! Which registers may still be read, before each instruction.

use super::{Op, Operation, Register, Unit};

/// The most words that the sets of one unit may take.
const MOST_WORDS: usize = 1 << 24;

pub struct Liveness {
    /// The words in one set.
    width: usize,
    sets: Vec<u64>,
}

impl Liveness {
    pub(super) fn of(unit: &Unit) -> Option<Self> {
        let width = (unit.registers as usize).div_ceil(64);
        let words = Some(width * unit.code.len()).filter(|&words| words <= MOST_WORDS)?;
        let (mut sets, mut live) = (vec![0; words], vec![0u64; width]);
        let has_loops = unit.code.iter().any(|it| it.op == Op::Loop);
        loop {
            let mut has_changed = false;
            for (position, instruction) in unit.code.iter().enumerate().rev() {
                let add = |live: &mut [u64], successor: usize| {
                    let words = live.iter_mut().zip(&sets[successor * width..]);
                    words.for_each(|(word, other)| *word |= other);
                };
                live.fill(0);
                if matches!(instruction.op, Op::Jump | Op::JumpIf(_)) {
                    add(&mut live, instruction.target(position));
                }
                if !matches!(
                    instruction.op,
                    Op::Jump | Op::Return | Op::Cached(Operation::Throw)
                ) {
                    add(&mut live, position + 1);
                }
                if instruction.result != Register::NONE {
                    let number = instruction.result.number();
                    live[number / 64] &= !(1 << (number % 64));
                }
                if let (Op::Cached(_), Some(catcher)) = (instruction.op, instruction.catcher()) {
                    add(&mut live, catcher);
                }
                for number in instruction.reads().map(Register::number) {
                    live[number / 64] |= 1 << (number % 64);
                }
                for (word, &now) in sets[position * width..].iter_mut().zip(&live) {
                    has_changed |= std::mem::replace(word, now) != now;
                }
            }
            if !(has_changed && has_loops) {
                return Some(Self { width, sets });
            }
        }
    }

    fn contains(&self, position: usize, number: usize) -> bool {
        self.sets[position * self.width + number / 64] >> (number % 64) & 1 == 1
    }

    /// The numbers of the live registers, in order.
    pub fn before(&self, position: usize) -> impl Iterator<Item = usize> {
        let words = &self.sets[position * self.width..][..self.width];
        words.iter().enumerate().flat_map(|(index, &word)| {
            let rests =
                std::iter::successors(Some(word), |&rest| Some(rest & rest.wrapping_sub(1)));
            let rests = rests.take_while(|&rest| rest != 0);
            rests.map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }

    /// Those that are needed once the call at `position` returns or throws.
    pub fn across(&self, unit: &Unit, position: usize) -> impl Iterator<Item = usize> {
        let call = &unit.code[position];
        let (result, catcher) = (call.result, call.catcher());
        self.before(position).filter(move |&number| {
            self.contains(position + 1, number) && Register::numbered(number) != result
                || catcher.is_some_and(|catcher| self.contains(catcher, number))
        })
    }
}
