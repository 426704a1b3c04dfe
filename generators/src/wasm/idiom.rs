//! The patterns that compilers match, from `idioms.txt`, and their near misses.

use super::builder::Builder;
use super::lanes::*;
use super::swarm::{is_available, is_comparison};
use super::values::{Role, number};
use std::sync::LazyLock;
use tierdiff_languages::wasm::ValType::{F32, F64, I32, I64};
use tierdiff_languages::wasm::{Class, Instr, NumOp, ValType};

const VARIABLES: [&str; 8] = ["x", "y", "z", "n", "i", "l", "f", "g"];
const DIVISOR: usize = 3;

/// An integer made from a width and the counts `k` and `j`.
type Sum = fn(u64, u64, u64) -> u64;

const SUMS: &[(&str, Sum)] = &[
    ("k", |_, k, _| k),
    ("j", |_, _, j| j),
    ("w", |w, _, _| w),
    ("w-1", |w, _, _| w - 1),
    ("w-8", |w, _, _| w - 8),
    ("w-16", |w, _, _| w - 16),
    ("w-k", |w, k, _| w.wrapping_sub(k)),
    ("log", |w, _, _| w.ilog2().into()),
    ("2^k", |w, k, _| 1 << (k % w)),
    ("-2^k", |w, k, _| u64::MAX << (k % w)),
    ("2^j-1", |w, _, j| (1 << (j % w)) - 1),
    ("min", |w, _, _| 1 << (w - 1)),
    ("max", |w, _, _| (1 << (w - 1)) - 1),
];

#[derive(Clone)]
enum Token {
    Variable(usize, ValType),
    /// `c` or `d`.
    Related(usize, ValType),
    Sum(Sum, ValType),
    Number(u64, ValType),
    /// One of these operators.
    Op(Vec<NumOp>),
    /// The operator that was last drawn from several.
    Same,
    Select,
}

/// Every row at every type of its own, by the type of its result.
static IDIOMS: LazyLock<[Vec<Vec<Token>>; 4]> = LazyLock::new(|| {
    let mut idioms = <[Vec<_>; 4]>::default();
    let rows = include_str!("idioms.txt").lines();
    for row in rows.filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let (family, pattern) = row.split_once(' ').expect("a row has a pattern");
        let belongs = |ty: &ValType| match family {
            "any" => true,
            "int" => ty.is_int(),
            "float" => ty.is_float(),
            name => ty.to_string() == name,
        };
        for ty in ValType::NUMBERS.into_iter().filter(belongs) {
            let (tokens, result) =
                parse(pattern, ty).unwrap_or_else(|| panic!("ill-typed at {ty}: {row}"));
            idioms[result as usize].push(tokens);
        }
    }
    idioms
});

fn parse(pattern: &str, row_type: ValType) -> Option<(Vec<Token>, ValType)> {
    let mut stack: Vec<ValType> = Vec::new();
    let mut tokens = Vec::new();
    let mut last_wildcard = None;
    for word in pattern.split(' ') {
        let top = stack.last().copied();
        let (name, ty) = word
            .strip_suffix('\'')
            .map_or((word, Some(row_type)), |name| (name, top));
        let (token, operands, result) = match name {
            "zext" | "sext" if row_type == I32 => continue,
            "select" => {
                let arm = *stack.iter().rev().nth(1)?;
                (Token::Select, vec![arm, arm, I32], arm)
            }
            "?same" => {
                let op: NumOp = last_wildcard?;
                (Token::Same, op.params().to_vec(), op.result())
            }
            _ => match leaf(name, ty?) {
                Some((token, ty)) => (token, Vec::new(), ty),
                None => {
                    let ops = operators(name, top?);
                    let op = *ops.first()?;
                    last_wildcard = if ops.len() > 1 {
                        Some(op)
                    } else {
                        last_wildcard
                    };
                    (Token::Op(ops), op.params().to_vec(), op.result())
                }
            },
        };
        stack = stack.strip_suffix(&operands[..])?.to_vec();
        stack.push(result);
        tokens.push(token);
    }
    (stack.len() == 1).then(|| (tokens, stack[0]))
}

fn leaf(name: &str, ty: ValType) -> Option<(Token, ValType)> {
    if let Some(variable) = VARIABLES.iter().position(|&variable| variable == name) {
        let ty = [ty, ty, ty, ty, I32, I64, F32, F64][variable];
        return Some((Token::Variable(variable, ty), ty));
    }
    let token = match name {
        "c" | "d" => Token::Related(usize::from(name == "d"), ty),
        // For floats these are operators.
        "min" | "max" if ty.is_float() => return None,
        _ => match SUMS.iter().find(|(sum, _)| *sum == name) {
            Some(&(_, sum)) => Token::Sum(sum, ty),
            None => Token::Number(number(ty, name.parse().ok()?), ty),
        },
    };
    Some((token, ty))
}

fn operators(name: &str, top: ValType) -> Vec<NumOp> {
    let is_meant = |op: &NumOp| {
        let keeps_type = op.result() == top && !is_comparison(*op);
        match name {
            "?op" => keeps_type && op.params().len() == 2,
            "?un" => keeps_type && op.params().len() == 1,
            "?sh" => op.class() == Class::Shift,
            "?cmp" => is_comparison(*op) && op.params().len() == 2,
            "zext" => *op == NumOp::I64ExtendI32U,
            "sext" => *op == NumOp::I64ExtendI32S,
            _ => op.name() == name || op.name()[4..] == *name,
        }
    };
    let candidates = NumOp::ALL.iter().copied();
    candidates
        .filter(|op| op.params()[0] == top)
        .filter(is_meant)
        .collect()
}

/// What the names of one use of an idiom stand for.
#[derive(Default)]
struct Bindings {
    variables: [Option<Instr>; VARIABLES.len()],
    related: [Option<Lanes>; 2],
    counts: Option<(u64, u64)>,
    last_wildcard: Option<NumOp>,
    /// The operators that are left for the variables' own expressions.
    spare: usize,
}

impl Builder<'_, '_> {
    pub fn idiom(&mut self, ty: ValType, size: usize) -> Draw {
        let idioms = &IDIOMS[ty as usize];
        let tokens = &idioms[self.choices.below(idioms.len())];
        let operators = tokens.len() / 2;
        // A few tries, as most draws of the wildcards are not what the compiler looks for, and
        // many give a result that is the same whatever the variables hold.
        for tries_left in (0..3).rev() {
            let drawn = self.attempt(|this| {
                this.instantiate(tokens, size.saturating_sub(operators))?;
                let is_constant = this.top().uniform(this.active()).is_some();
                require(
                    !is_constant
                        || tries_left == 0
                        || this.kernel.only_literals
                        || this.choices.percent(25),
                )
            });
            if drawn.is_ok() {
                return Ok(());
            }
        }
        self.any_operation(ty, size)
    }

    fn instantiate(&mut self, tokens: &[Token], spare: usize) -> Draw {
        let mut bound = Bindings {
            spare,
            ..Bindings::default()
        };
        let near_miss = self
            .choices
            .percent(30)
            .then(|| self.choices.below(tokens.len()));
        let mut next_op = None;
        for (position, token) in tokens.iter().enumerate() {
            let misses = near_miss == Some(position);
            let (ty, mut bits) = match *token {
                Token::Variable(_, ty) if misses => {
                    self.operand(ty)?;
                    continue;
                }
                Token::Variable(variable, ty) => {
                    let is_used_again = tokens[position + 1..]
                        .iter()
                        .any(|later| matches!(later, Token::Variable(v, _) if *v == variable));
                    self.idiom_variable(&mut bound, variable, ty, is_used_again)?;
                    continue;
                }
                Token::Select => {
                    self.emit(Instr::Select(None))?;
                    continue;
                }
                Token::Op(_) | Token::Same => {
                    let drawn = next_op
                        .take()
                        .or_else(|| self.idiom_operator(&mut bound, token));
                    let mut op = drawn.ok_or(Reject)?;
                    if misses {
                        op = self.swarm.sibling(&mut self.choices, op);
                    }
                    require(is_available(op, self.swarm.features))?;
                    self.emit(Instr::Num(op))?;
                    continue;
                }
                Token::Related(which, ty) => {
                    let known = bound.related[which].filter(|known| known.ty == ty);
                    let bits = known.map(|known| known.bits[0]).unwrap_or_else(|| {
                        // The operator that takes it is drawn first, so that the literal can suit it.
                        next_op = tokens
                            .get(position + 1)
                            .and_then(|next| self.idiom_operator(&mut bound, next));
                        let op = next_op.filter(|op| op.params().len() == 2);
                        let other = op.map(|op| {
                            (
                                Role {
                                    op,
                                    is_second: true,
                                },
                                *self.top(),
                            )
                        });
                        self.constant(ty, other.as_ref().map(|(role, other)| (*role, Some(other))))
                    });
                    bound.related[which] = Some(Lanes::splat(ty, bits));
                    (ty, bits)
                }
                Token::Sum(sum, ty) => {
                    let (k, j) = *bound.counts.get_or_insert_with(|| self.shift_counts(ty));
                    let value = sum(ty.bits().into(), k, j);
                    (
                        ty,
                        if ty.is_int() {
                            value & ty.mask()
                        } else {
                            number(ty, value as f64)
                        },
                    )
                }
                Token::Number(bits, ty) => (ty, bits),
            };
            if misses {
                bits = self.choices.related(ty, bits);
            }
            self.emit(Instr::Const(ty, bits))?;
        }
        Ok(())
    }

    fn shift_counts(&mut self, ty: ValType) -> (u64, u64) {
        let op = if ty.bits() == 32 {
            NumOp::I32Shl
        } else {
            NumOp::I64Shl
        };
        let role = Role {
            op,
            is_second: true,
        };
        let k = self.choices.value_for(role, None);
        self.kernel.constants.push(k);
        (k, self.constant(op.result(), Some((role, None))))
    }

    fn idiom_operator(&mut self, bound: &mut Bindings, token: &Token) -> Option<NumOp> {
        match token {
            Token::Same => bound.last_wildcard,
            Token::Op(ops) if ops.len() == 1 => Some(ops[0]),
            Token::Op(ops) => {
                let own = self
                    .choices
                    .any(&self.swarm.ops)
                    .filter(|op| ops.contains(op));
                bound.last_wildcard = own.or_else(|| self.choices.any(ops));
                bound.last_wildcard
            }
            _ => None,
        }
    }

    fn idiom_variable(
        &mut self,
        bound: &mut Bindings,
        variable: usize,
        ty: ValType,
        is_used_again: bool,
    ) -> Draw {
        if let Some(read) = &bound.variables[variable] {
            return self.emit(read.clone());
        }
        let start = self.frame.code.len();
        if variable == DIVISOR {
            let op = if ty == I32 {
                NumOp::I32DivS
            } else {
                NumOp::I64DivS
            };
            let least = Lanes::splat(ty, 1 << (ty.bits() - 1));
            let divisor = self.choose_operand(
                ty,
                Some((
                    Role {
                        op,
                        is_second: true,
                    },
                    Some(&least),
                )),
            );
            self.emit_operand(&divisor)?;
        } else {
            let size = self.choices.below(bound.spare + 1);
            bound.spare -= size;
            // Two names for one value would turn most patterns into another.
            let is_taken = |this: &Self| matches!(&this.frame.code[start..], [read] if bound.variables.contains(&Some(read.clone())));
            let distinct = self.attempt(|this| {
                this.expression(ty, size)
                    .and_then(|()| require(!is_taken(this)))
            });
            if distinct.is_err() {
                let value = Lanes::from_fn(ty, |_| self.choices.value(ty));
                self.supply(&value)?;
            }
        }
        bound.variables[variable] = match &self.frame.code[start..] {
            [read] => Some(read.clone()),
            _ if is_used_again => Some(self.remember()?),
            _ => None,
        };
        Ok(())
    }
}
