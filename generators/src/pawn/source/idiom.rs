//! The patterns that optimisers match, with their near misses.

use super::builder::Builder;
use super::values::{LANES, Value, apply_to};
use tierdiff_languages::pawn::source::{Base, Expr, Op};
use tierdiff_languages::wasm::ValType;

/// In prefix form. `x` and `y` are places; `c` is a count, `w` is 32 less that, `p` two to its power
/// and `m` one less than that; `j` and `k` are related constants; `?` chooses and `int` casts.
const IDIOMS: &[&str] = &[
    "or shl x c shr x w",
    "or shl x y shr x sub 32 y",
    "sshr shl x c c",
    "shr shl x c c",
    "shl shr x c c",
    "shl shl x c w",
    "shr shr x c w",
    "sshr sshr x c w",
    "and shr x c m",
    "shr and x k c",
    "shl x and y 31",
    "add x shl y c",
    "add add x k j",
    "sub k add x j",
    "sub add x y y",
    "add smul x k x",
    "smul smul x k j",
    "smul add x k p",
    "smul x m",
    "sdiv x p",
    "srem x p",
    "sdiv x k",
    "sdiv smul x p p",
    "sdiv and x m p",
    "sub x smul sdiv x k k",
    "neg sub x y",
    "sub x neg y",
    "add invert x 1",
    "and x invert y",
    "and x sub x 1",
    "and or x k j",
    "xor xor x k j",
    "or and x k and y invert k",
    "? sless x y x y",
    "? sless x 0 neg x x",
    "? sgrtr x k k x",
    "? eq x k 0 x",
    "int sless sub x y 0",
    "int sless add x k j",
    "int sless x add x k",
    "int eq smul x y 0",
    "int eq and x p 0",
    "int eq srem x p 0",
    "int sleq and x m m",
    "int sgrtr shr x c m",
    "int and-then sgeq x j sless x k",
    "int or-else sless x k eq x k",
    "int not not x",
    "int not sless x y",
];

struct Parts {
    words: std::str::Split<'static, char>,
    x: Value,
    y: Option<Value>,
    count: i32,
    k: i32,
}

impl Builder<'_, '_> {
    pub fn idiom(&mut self, base: Base, _: usize) -> Option<Value> {
        if base != Base::Int || self.is_folding {
            return None;
        }
        let k = self.number(base);
        let mut lanes = self.lanes(base);
        lanes[..2].fill_with(|| self.related(k));
        let mut parts = Parts {
            words: self.choices.pick(IDIOMS).split(' '),
            x: self.place(base, lanes),
            y: None,
            count: self.choices.below(33) as i32,
            k,
        };
        self.part(&mut parts)
    }

    fn related(&mut self, value: i32) -> i32 {
        self.choices.related(ValType::I32, (value as u32).into()) as i32
    }

    fn part(&mut self, parts: &mut Parts) -> Option<Value> {
        let power = 1i32.wrapping_shl(parts.count as u32);
        let constant = match parts.words.next()? {
            "x" => return Some(parts.x.clone()),
            "y" => {
                let y = parts.y.get_or_insert_with(|| {
                    let lanes = self.lanes_for(Op::Less, true, Some(&parts.x.lanes));
                    self.place(Base::Int, lanes)
                });
                return Some(y.clone());
            }
            "int" => return Some(self.part(parts)?.map(|it| it.cast(Base::Int))),
            "?" => {
                let [test, then, otherwise] = [(); 3].map(|()| self.part(parts));
                return self.select(test?, then?, otherwise?);
            }
            "c" => parts.count,
            "w" => 32 - parts.count,
            "p" => power,
            "m" => power.wrapping_sub(1),
            "k" => parts.k,
            "j" => self.related(parts.k),
            word => match Op::named(word) {
                Some(op) => return self.idiom_operation(op, parts),
                None => word.parse().ok()?,
            },
        };
        let misses = self.choices.percent(12);
        Some(Value::int(if misses {
            self.related(constant)
        } else {
            constant
        }))
    }

    fn idiom_operation(&mut self, mut op: Op, parts: &mut Parts) -> Option<Value> {
        if self.choices.percent(10) {
            op = op
                .siblings()
                .nth(self.choices.below(op.siblings().count()))?;
        }
        let operands = op.parameters().iter().map(|_| self.part(parts));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let right = operands.get(1).map_or([0; LANES], |right| right.lanes);
        let lanes = apply_to(op, &operands[0].lanes, &right)?;
        let expr = Expr::op(op, operands.into_iter().map(|it| it.expr));
        Some(Value { expr, lanes })
    }
}
