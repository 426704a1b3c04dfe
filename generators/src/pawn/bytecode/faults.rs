//! Errors on purpose. Each comes on a kernel's last lane, after all that it prints.

use super::builder::{Builder, LANES, Reg};
use super::cells::Variable;
use tierdiff_languages::pawn::Op;

impl Builder<'_, '_> {
    /// An argument that is `bad` on the last lane, and one of the `good` values on the others.
    fn fatal(&mut self, good: &[i32], bad: &[i32]) -> Variable {
        let mut lanes = std::array::from_fn(|_| self.choices.pick(good));
        lanes[LANES - 1] = self.choices.pick(bad);
        self.argument(lanes)
    }

    pub fn fault(&mut self) {
        match self.choices.below(9) {
            0..2 => {
                let (dividend, divisor) = match self.choices.percent(50) {
                    true => (
                        self.fatal(&[0, 7, i32::MIN], &[0, 1, i32::MIN]),
                        self.fatal(&[1, -2], &[0]),
                    ),
                    false => (
                        self.fatal(&[i32::MIN + 1, i32::MAX], &[i32::MIN]),
                        self.fatal(&[-1], &[-1]),
                    ),
                };
                let side = self.any_register();
                self.load_both(side.of([dividend, divisor]), side.of([divisor, dividend]));
                self.emit_for(side, [Op::Sdiv, Op::SdivAlt], &[]);
            }
            2..4 => {
                let last = self
                    .choices
                    .pick(&[0, 1, 9, 127, 128, 65535, i32::MAX - 1, i32::MAX]);
                let index = self.fatal(&[0, last], &[last.wrapping_add(1), -1, i32::MIN]);
                self.load(Reg::Pri, index);
                self.emit(Op::Bounds, &[last]);
            }
            4..6 => {
                let cell = self.plugin.add_cells(&[0]);
                let address = self.fatal(&[cell], &[-1, -4, i32::MIN, i32::MAX, 1 << 28]);
                let width = self.choices.pick(&[1, 2, 4]);
                let op = self
                    .choices
                    .pick(&[Op::LoadI, Op::StorI, Op::LodbI, Op::StrbI]);
                self.load_both(address, address);
                self.emit(op, &[width][..op.operands().len()]);
            }
            6..8 => {
                let dimensions = self.choices.between(1, 3);
                let bad = self.choices.below(dimensions);
                for dimension in 0..dimensions {
                    let size =
                        self.fatal(&[1, 2], if dimension == bad { &[0, -1] } else { &[1, 3] });
                    self.push(size);
                }
                // The aim is a wrong answer, so nothing is written if a machine lets the size pass.
                self.emit(Op::Genarray, &[dimensions as i32]);
            }
            _ => {
                let (fails, spared) = (self.fatal(&[0], &[1]), self.routine.code.label());
                let name = self.choices.pick(&["no_such_native", "report_error"]);
                self.load(Reg::Pri, fails);
                self.routine.code.jump(Op::Jzer, spared);
                self.native(name, 0);
                self.routine.code.bind(spared);
            }
        }
    }
}
