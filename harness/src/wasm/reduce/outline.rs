//! The expression trees in a function's flat code, found by watching wasmparser's validator.

use anyhow::{Context, Result};
use std::ops::Range;
use wasmparser::{FuncValidator, FunctionBody, Ieee32, Ieee64, Operator, Parser, ValType};
use wasmparser::{ValidPayload, Validator, ValidatorResources, WasmFeatures};

/// A reachable instruction, or a whole block.
pub struct Node {
    /// Its own instructions, without those of its operands.
    pub code: Range<usize>,
    /// The node behind each operand, unless that gives several values or is outside the block.
    pub operands: Vec<Option<usize>>,
    pub results: Vec<ValType>,
    /// The node that uses its first result, unless the end of the block does.
    pub consumer: Option<usize>,
    /// How many blocks are around it.
    pub nesting: usize,
    /// Where its `else` is, if it has one.
    pub second_arm: Option<usize>,
    /// Set if control never passes it.
    pub tail: Option<Tail>,
}

/// What follows an unconditional branch, up to the end of its block.
pub struct Tail {
    pub end: usize,
    /// How many values the branch leaves behind in the block.
    pub abandoned: usize,
    pub block_results: Vec<ValType>,
}

impl Node {
    pub fn is_statement(&self) -> bool {
        self.results.is_empty() && self.tail.is_none()
    }
}

/// The nodes of each function, in the order in which they end: operands before their users.
pub fn of_module(bytes: &[u8]) -> Result<Vec<Vec<Node>>> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut outlines = Vec::new();
    for payload in Parser::new(0).parse_all(bytes) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            outlines.push(of_function(
                function.into_validator(Default::default()),
                &body,
            )?);
        }
    }
    Ok(outlines)
}

#[derive(Default)]
struct Block {
    start: usize,
    operands: Vec<Option<usize>>,
    second_arm: Option<usize>,
    /// The node that gave each value on its part of the stack.
    stack: Vec<Option<usize>>,
    /// The branch that has made the rest of it unreachable.
    branch: Option<usize>,
    is_unreachable: bool,
}

fn of_function(
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
) -> Result<Vec<Node>> {
    validator.read_locals(&mut body.get_binary_reader())?;
    let mut nodes: Vec<Node> = Vec::new();
    let mut blocks = vec![Block::default()];
    for (position, operator) in body
        .get_operators_reader()?
        .into_iter_with_offsets()
        .enumerate()
    {
        let (operator, offset) = operator?;
        let (pops, pushes) = operator
            .operator_arity(&validator)
            .context("an instruction of unknown arity")?;
        let nesting = validator.control_stack_height();
        validator.op(offset, &operator)?;
        let types = |count: u32| {
            let operand = |depth| {
                validator
                    .get_operand_type(depth)
                    .flatten()
                    .unwrap_or(ValType::I32)
            };
            (0..count as usize).rev().map(operand).collect::<Vec<_>>()
        };
        let block = blocks.last_mut().context("code after the end")?;
        let is_dead = block.is_unreachable || block.branch.is_some();
        let begins_arm = matches!(
            operator,
            Operator::Else | Operator::Catch { .. } | Operator::CatchAll
        );
        let mut node = Node {
            code: position..position + 1,
            operands: Vec::new(),
            results: types(pushes),
            consumer: None,
            nesting: nesting as usize - 1,
            second_arm: None,
            tail: None,
        };

        if begins_arm || validator.control_stack_height() < nesting {
            if let Some(tail) = block
                .branch
                .take()
                .and_then(|branch| nodes[branch].tail.as_mut())
            {
                tail.end = position;
                // An arm's results are only known at the end of the block; a first arm keeps its branch.
                tail.block_results = if begins_arm {
                    Vec::new()
                } else {
                    types(pushes)
                };
            }
            if begins_arm {
                block.second_arm.get_or_insert(position);
                block.stack = vec![None; pushes as usize];
                continue;
            }
            let Some(closed) = blocks
                .pop()
                .filter(|block| !block.is_unreachable && !blocks.is_empty())
            else {
                continue;
            };
            node.code.start = closed.start;
            node.operands = closed.operands;
            node.second_arm = closed.second_arm;
            node.nesting -= 1;
        } else {
            if !is_dead {
                node.operands = block
                    .stack
                    .split_off(block.stack.len().saturating_sub(pops as usize));
            }
            if validator.control_stack_height() > nesting {
                blocks.push(Block {
                    start: position,
                    operands: node.operands,
                    stack: vec![None; pushes as usize],
                    is_unreachable: is_dead,
                    ..Block::default()
                });
                continue;
            }
            if is_dead {
                continue;
            }
            if validator
                .get_control_frame(0)
                .is_some_and(|frame| frame.unreachable)
            {
                block.branch = Some(nodes.len());
                node.results.clear();
                node.tail = Some(Tail {
                    end: position + 1,
                    abandoned: block.stack.len(),
                    block_results: Vec::new(),
                });
            }
        }

        let id = nodes.len();
        for operand in &mut node.operands {
            if let Some(producer) = operand.map(|producer| &mut nodes[producer]) {
                producer.consumer = Some(id);
                *operand = operand.filter(|_| producer.results.len() == 1);
            }
        }
        let block = blocks.last_mut().context("code after the end")?;
        block.stack.extend(node.results.iter().map(|_| Some(id)));
        nodes.push(node);
    }
    Ok(nodes)
}

pub fn is_literal(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(
        operator,
        I32Const { .. }
            | I64Const { .. }
            | F32Const { .. }
            | F64Const { .. }
            | V128Const { .. }
            | RefNull { .. }
    )
}

/// The instruction that gives these bits as a number or a vector, or else the type's default, if it has one.
pub fn literal(ty: ValType, bits: u128) -> Option<Operator<'static>> {
    Some(match ty {
        ValType::I32 => Operator::I32Const { value: bits as i32 },
        ValType::I64 => Operator::I64Const { value: bits as i64 },
        ValType::F32 => Operator::F32Const {
            value: Ieee32::from(f32::from_bits(bits as u32)),
        },
        ValType::F64 => Operator::F64Const {
            value: Ieee64::from(f64::from_bits(bits as u64)),
        },
        ValType::V128 => Operator::V128Const { value: bits.into() },
        ValType::Ref(ty) if ty.is_nullable() && !ty.is_concrete_type_ref() => Operator::RefNull {
            hty: ty.heap_type(),
        },
        ValType::Ref(_) => return None,
    })
}
