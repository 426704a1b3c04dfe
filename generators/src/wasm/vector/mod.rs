//! Kernels over vectors of 128 bits.
//!
//! The builder's evaluator sees only a placeholder for each vector. The values are worked out here,
//! with the oracle's operators, so no vector code may lie in a loop that the evaluator runs. A
//! vector's own lanes are called *elements*, as a lane is one of the eight argument vectors.

mod memory;
mod shapes;
mod values;

pub use shapes::{crowd, expression, test};

use super::builder::Builder;
use super::lanes::*;
use super::values::Role;
use crate::choices::Choices;
use tierdiff_languages::wasm::ValType::{I32, V128};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::Model;
use tierdiff_oracles::wasm::{Word, vector};

/// How many operators are tried for one place.
const TRIES: usize = 3;

/// The vector operators of one case.
#[derive(Default)]
pub struct Repertoire {
    giving_vectors: Vec<VectorOp>,
    giving_scalars: Vec<VectorOp>,
    /// How many in a hundred operators are shuffles.
    shuffles: usize,
}

impl Repertoire {
    pub fn draw(choices: &mut Choices) -> Repertoire {
        let share = choices.pick(&[100, 30, 15, 8, 5]);
        // Compilers mostly combine the operators that have elements of one type.
        let favourite = choices.pick(VectorOp::ALL).lanes();
        let mut among = |is_vector: bool, share: usize| {
            let all = VectorOp::ALL
                .iter()
                .filter(|op| (op.result() == V128) == is_vector);
            let all: Vec<_> = all.copied().collect();
            let mut ops = vec![choices.pick(&all)];
            for op in all {
                let is_kin = op.name().starts_with("v128")
                    || [op.lanes(), op.operand_lanes()].contains(&favourite);
                let share = if is_kin { 100.min(4 * share) } else { share };
                ops.extend(choices.percent(share).then_some(op));
            }
            ops
        };
        Repertoire {
            giving_vectors: among(true, share),
            giving_scalars: among(false, 50),
            shuffles: choices.pick(&[0, 8, 15, 50]),
        }
    }
}

/// A vector or a scalar on every lane.
#[derive(Clone, Copy, Default)]
struct Known {
    words: [Word; LANES],
    /// The type of its elements, if some are NaNs whose bits the engine may choose.
    open_as: Option<LaneType>,
}

impl Known {
    fn from_fn(word: impl FnMut(usize) -> Word) -> Known {
        let words = std::array::from_fn(word);
        Known {
            words,
            open_as: None,
        }
    }

    fn of_scalar(value: &Lanes) -> Known {
        Known::from_fn(|lane| value.bits[lane].into())
    }

    fn apply(op: VectorOp, element: u8, operands: &[Known]) -> Known {
        let mut result = Known::from_fn(|lane| {
            let words = [0, 1, 2].map(|at| {
                operands
                    .get(at)
                    .map(|it| it.words[lane])
                    .unwrap_or_default()
            });
            vector::apply(Model::Usual, op, element, words)
        });
        let is_open = result.words.iter().any(|word| word.all_bits().1 != 0);
        result.open_as = is_open.then_some(op.lanes());
        result
    }

    /// With the lanes in `mask` from `other`. Neither may be open.
    fn blended(self, other: &Known, mask: Mask) -> Known {
        Known::from_fn(|lane| [&self, other][usize::from(mask >> lane & 1)].words[lane])
    }

    fn is_uniform(&self) -> bool {
        self.words.iter().all(|word| *word == self.words[0])
    }

    /// Whether a wrong operand, or no operator at all, would be likely to change it.
    fn shows(&self, operands: &[Known]) -> bool {
        operands.iter().all(|operand| operand.words != self.words)
            && (!self.is_uniform() || operands.iter().all(Known::is_uniform))
    }
}

/// Writes the vector code of one kernel in one function.
struct Writer<'b, 'a, 'data> {
    b: &'b mut Builder<'a, 'data>,
    /// What reads each vector that may be used again here.
    readable: Vec<(Instr, Known)>,
}

impl<'b, 'a, 'data> Writer<'b, 'a, 'data> {
    fn new(b: &'b mut Builder<'a, 'data>) -> Self {
        let readable = Vec::new();
        Writer { b, readable }
    }

    /// Emits an instruction that gives a vector.
    fn push(&mut self, instr: Instr, operands: usize, value: Known) -> Known {
        self.b.emit_unevaluated(instr, operands, Some(V128));
        value
    }

    fn literal(&mut self, bits: u128) -> Known {
        self.push(
            Instr::VectorConst(bits.into()),
            0,
            Known::from_fn(|_| Word::wide(bits, 0)),
        )
    }

    /// Emits a vector of about `size` operators, whose values suit elements of this type.
    fn vector(&mut self, ty: LaneType, size: usize) -> Draw<Known> {
        let b = &mut *self.b;
        let value = match b.choices.below(40) {
            _ if size == 0 => return self.operand(ty),
            0 if b.can_branch() => self.choice(ty, size)?,
            1 if b.can_call() => self.call(ty, 1, size)?,
            2 => self.recurrence(size)?,
            _ if b.choices.percent(b.swarm.vectors.shuffles) => self.shuffle(ty, size)?,
            _ => {
                let ops = &b.swarm.vectors.giving_vectors;
                let mut draws = std::iter::repeat_with(|| b.choices.pick(ops));
                let suiting = draws.by_ref().take(TRIES).find(|op| op.lanes() == ty);
                let op = suiting.or_else(|| draws.next()).ok_or(Reject)?;
                self.operation(op, size)?
            }
        };
        if self.b.choices.percent(12) {
            let local = self.b.frame.temporary(V128);
            self.b.emit(Instr::LocalTee(local))?;
            self.readable.push((Instr::LocalGet(local), value));
        }
        Ok(value)
    }

    /// The same with no open bits.
    fn closed(&mut self, ty: LaneType, size: usize) -> Draw<Known> {
        let value = self.vector(ty, size)?;
        self.close(value)
    }

    fn operand(&mut self, ty: LaneType) -> Draw<Known> {
        let b = &mut *self.b;
        let again = b.choices.below(self.readable.len());
        match b.choices.below(16) {
            form if form < 3 || b.kernel.only_literals => {
                let bits = b.choices.vector(ty);
                Ok(self.literal(bits))
            }
            3..7 if let Some((read, value)) = self.readable.get(again).cloned() => {
                Ok(self.push(read, 0, value))
            }
            7 => {
                let value = Value::of_bits(V128, b.choices.vector(ty));
                let is_mutable = b.choices.percent(70);
                let read = Instr::GlobalGet(b.add_global(value, is_mutable));
                Ok(self.push(read, 0, Known::from_fn(|_| value.into())))
            }
            8..11 => self.partial_load(ty),
            11..13 => {
                let value = self.whole_load(ty)?;
                let local = self.b.frame.temporary(V128);
                self.readable.push((Instr::LocalGet(local), value));
                self.b.emit(Instr::LocalTee(local)).map(|()| value)
            }
            _ => self.whole_load(ty),
        }
    }

    /// Replaces each open NaN in the vector on top of the stack with the canonical one.
    fn close(&mut self, value: Known) -> Draw<Known> {
        let Some(ty) = value.open_as else {
            return Ok(value);
        };
        let equal = if ty == LaneType::F32 {
            VectorOp::F32x4Eq
        } else {
            VectorOp::F64x2Eq
        };
        let nans = ty.pack(std::iter::repeat(
            FloatFormat::of(ty.scalar()).canonical_nan(),
        ));
        let local = self.b.frame.temporary(V128);
        self.b.scaffold(|b| {
            b.emit(Instr::LocalTee(local))?;
            b.emit_unevaluated(Instr::VectorConst(nans.into()), 0, Some(V128));
            b.emit_all([Instr::LocalGet(local), Instr::LocalGet(local)])?;
            b.emit_unevaluated(Instr::Vector(equal, 0), 2, Some(V128));
            b.emit_unevaluated(Instr::Vector(VectorOp::V128Bitselect, 0), 3, Some(V128));
            Ok(())
        })?;
        let (nans, mask) = (
            Known::from_fn(|_| Word::wide(nans, 0)),
            Known::apply(equal, 0, &[value, value]),
        );
        let closed = Known::apply(VectorOp::V128Bitselect, 0, &[value, nans, mask]);
        require(closed.open_as.is_none()).map(|()| closed)
    }

    /// Emits `op`, or one like it that suits the operands better, over `size - 1` other operators.
    fn operation(&mut self, mut op: VectorOp, size: usize) -> Draw<Known> {
        let (ty, mut left) = (op.operand_lanes(), size.saturating_sub(1));
        let takes_nans = matches!(
            op.action(),
            Action::Scalar(_) | Action::Test(_) | Action::Pick(_)
        );
        let mut operands = Vec::new();
        for (position, &param) in op.params().iter().enumerate() {
            let is_last = position + 1 == op.params().len();
            let size = if is_last {
                left
            } else {
                self.b.choices.between(0, left)
            };
            left -= size;
            let value = match (op.action(), position) {
                (Action::Shl | Action::Shr, 1) => self.count(ty)?,
                _ if param != V128 => self.scalar(param, size)?,
                (Action::Swizzle, 1) if size == 0 => self.indices()?,
                (Action::Select, 2) | (Action::AnyTrue | Action::AllTrue | Action::Bitmask, _)
                    if self.b.choices.percent(60) =>
                {
                    self.comparison(size)?
                }
                _ => self.vector(ty, size)?,
            };
            operands.push(match value.open_as == Some(ty) && takes_nans {
                true => value,
                false => self.close(value)?,
            });
        }
        let element = if op.has_lane() {
            self.b.choices.below(ty.count()) as u8
        } else {
            0
        };
        let mut result = Known::apply(op, element, &operands);
        for _ in 1..TRIES {
            let is_alike = |other: VectorOp| {
                (other.params(), other.result(), other.operand_lanes())
                    == (op.params(), op.result(), ty)
                    && other.has_lane() == op.has_lane()
            };
            // Compilers treat degenerate code specially, so some is let through.
            if result.shows(&operands) || self.b.choices.percent(10) {
                break;
            }
            op = self
                .b
                .choices
                .any_that(VectorOp::ALL, is_alike)
                .unwrap_or(op);
            result = Known::apply(op, element, &operands);
        }
        require(result.open_as.is_none_or(|ty| ty.scalar().is_float()))?;
        let on_stack = Lanes::from_fn(op.result(), |lane| result.words[lane].bits);
        self.b
            .emit_known(Instr::Vector(op, element), operands.len(), &[on_stack]);
        Ok(result)
    }

    /// A mask, which compilers know more about than about other vectors.
    fn comparison(&mut self, size: usize) -> Draw<Known> {
        use Action::*;
        let compares = |op: VectorOp| matches!(op.action(), Eq | Ne | Lt | Gt | Le | Ge | Test(_));
        let op = self
            .b
            .choices
            .any_that(VectorOp::ALL, compares)
            .ok_or(Reject)?;
        self.operation(op, size)
    }

    fn scalar(&mut self, ty: ValType, size: usize) -> Draw<Known> {
        if size > 0 && self.b.choices.percent(50) {
            let gives_it = |op: VectorOp| op.result() == ty;
            if let Some(op) = self.b.choices.any_that(VectorOp::ALL, gives_it) {
                return self.operation(op, size);
            }
        }
        self.b.expression(ty, size)?;
        self.b.close_nan()?;
        Ok(Known::of_scalar(self.b.top()))
    }

    /// The count of a shift, which is often at or past the width of an element.
    fn count(&mut self, ty: LaneType) -> Draw<Known> {
        let (b, width) = (&mut *self.b, u64::from(ty.bits()));
        let is_literal = b.kernel.only_literals || b.choices.percent(55);
        let mut draw = || match b.choices.below(3) {
            0 => b.choices.below(width as usize) as u64,
            1 => b
                .choices
                .pick(&[0, 1, width / 2, width - 1, width, width + 1]),
            _ => b.choices.value_for(
                Role {
                    op: NumOp::I32Shl,
                    is_second: true,
                },
                None,
            ),
        };
        let count = if is_literal {
            Lanes::splat(I32, draw())
        } else {
            Lanes::from_fn(I32, |_| draw())
        };
        b.supply(&count).map(|()| Known::of_scalar(&count))
    }

    fn indices(&mut self) -> Draw<Known> {
        if self.b.choices.percent(50) {
            return self.load(VectorAccess::V128Load, None, |choices| {
                choices.swizzle_indices()
            });
        }
        let bits = self.b.choices.swizzle_indices();
        Ok(self.literal(bits))
    }

    fn shuffle(&mut self, ty: LaneType, size: usize) -> Draw<Known> {
        let first_size = self.b.choices.below(size);
        let first = self.closed(ty, first_size)?;
        let second = match self.b.choices.below(6) {
            0 => self.literal(0),
            1 | 2 => {
                let local = self.b.frame.temporary(V128);
                self.b
                    .emit_all([Instr::LocalTee(local), Instr::LocalGet(local)])?;
                first
            }
            _ => self.closed(ty, size - 1 - first_size)?,
        };
        let pattern = self.b.choices.shuffle_pattern();
        let result =
            Known::from_fn(|lane| vector::shuffle(&pattern, first.words[lane], second.words[lane]));
        Ok(self.push(Instr::Shuffle(pattern.into()), 2, result))
    }
}
