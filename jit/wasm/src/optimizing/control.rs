//! Blocks and branches, and entry in mid-loop.

use tierdiff_languages::wasm::{BlockType, BrTable, Depth, Instr, ValType};
use tierdiff_optimizer::{self as mir, Builder, TooLarge, Value, Variable};

use super::{Body, Translator};
use crate::lower::operator::mir_type;

#[derive(Default)]
pub struct Block<'a> {
    /// The height beneath its parameters.
    base: usize,
    /// What a branch to it carries.
    carried: &'a [ValType],
    /// Where a branch to it goes, and the variables that it sets. The first branch makes them.
    label: Option<mir::Block>,
    variables: Vec<Variable>,
    is_loop: bool,
    /// Where an `if` goes when its condition fails, and its parameters, until that is started.
    otherwise: Option<(mir::Block, Vec<Value>)>,
    /// The operation that last set its variables.
    last_branch: u32,
    /// If it is around the loop entry: the operands between its base and its parent's.
    beneath: Vec<Variable>,
}

/// A start in the middle of the function. The normal start is built too, but cannot be reached.
///
/// Operands that wait beneath the loop may come from the lower tier's frame or, when an outer loop
/// comes round, from the code before it. So those are kept in variables.
pub struct LoopEntry {
    block: mir::Block,
    /// The operations that open the loop and the blocks around it, outermost last.
    openers: Vec<u32>,
}

impl LoopEntry {
    pub fn new(builder: &mut Builder, body: &[Instr], operation: u32) -> Self {
        let mut openers = Vec::new();
        for (position, instr) in (1..=operation).zip(body) {
            match instr {
                Instr::Block(_) | Instr::Loop(_) | Instr::If(_) => openers.push(position),
                Instr::End => _ = openers.pop(),
                _ => {}
            }
        }
        openers.reverse();
        let (block, unreached) = (builder.block(), builder.block());
        builder.jump(block);
        builder.start(unreached);
        Self { block, openers }
    }
}

impl<'a> Body<'a> {
    fn block(&mut self, depth: Depth) -> &mut Block<'a> {
        let index = self.blocks.len() - 1 - depth.index();
        &mut self.blocks[index]
    }
}

impl<'a> Translator<'a> {
    pub(super) fn open<'b>(
        &mut self,
        body: &'b mut Body<'a>,
        params: &[ValType],
        carried: &'a [ValType],
    ) -> &'b mut Block<'a> {
        let mut block = Block {
            base: self.stack.len() - params.len(),
            carried,
            ..Block::default()
        };
        if let Some(entry) = &mut body.loop_entry
            && entry
                .openers
                .pop_if(|opener| *opener == body.cursor.position())
                .is_some()
        {
            for &value in &self.stack[body.block(Depth(0)).base..block.base] {
                let variable = self.builder.variable(self.builder.type_of(value));
                self.builder.set(variable, value);
                block.beneath.push(variable);
            }
        }
        body.blocks.push_mut(block)
    }

    pub(super) fn open_block(&mut self, body: &mut Body<'a>, ty: BlockType) {
        let types = &self.shape.module.types;
        self.open(body, ty.params(types), ty.results(types));
    }

    pub(super) fn open_loop(&mut self, body: &mut Body<'a>, ty: BlockType) {
        let params = ty.params(&self.shape.module.types);
        self.open(body, params, params).is_loop = true;
        self.loop_depth += 1;
        let header = self.carry(body, Depth(0));
        self.builder.jump(header);
        if let Some(entry) = body.loop_entry.take_if(|entry| entry.openers.is_empty()) {
            self.builder.start(entry.block);
            let beneath = body.blocks.iter().flat_map(|block| &block.beneath);
            let carried = &body.blocks[body.blocks.len() - 1].variables;
            self.take_over_slots(body.locals.iter().chain(beneath).chain(carried).copied());
            self.builder.jump(header);
        }
        self.arrive(body, header);
    }

    pub(super) fn open_if(&mut self, body: &mut Body<'a>, ty: BlockType) {
        let (types, condition) = (&self.shape.module.types, self.pop());
        let (then, otherwise) = (self.builder.block(), self.builder.block());
        let block = self.open(body, ty.params(types), ty.results(types));
        block.otherwise = Some((otherwise, self.stack[block.base..].to_vec()));
        self.builder.branch(condition, then, otherwise);
        self.builder.start(then);
    }

    pub(super) fn start_else(&mut self, body: &mut Body) {
        if body.reachable {
            self.branch(body, Depth(0));
        }
        let block = body.block(Depth(0));
        let (otherwise, params) = block.otherwise.take().expect("`else` follows `if`");
        self.stack.truncate(block.base);
        self.stack.extend(params);
        self.builder.start(otherwise);
        body.reachable = true;
    }

    pub(super) fn end(&mut self, body: &mut Body) {
        if body.block(Depth(0)).otherwise.is_some() {
            self.start_else(body);
        }
        // Without a branch to it, an end is no meeting of paths, and the current block carries on.
        match *body.block(Depth(0)) {
            Block { is_loop: true, .. } => self.loop_depth -= 1,
            Block {
                label: Some(label), ..
            } => {
                if body.reachable {
                    self.branch(body, Depth(0));
                }
                self.arrive(body, label);
            }
            _ => {}
        }
        let Block { base, beneath, .. } = body.blocks.pop().expect("`end` closes a block");
        if body.reachable {
            let values = self.stack[base - beneath.len()..].iter_mut();
            values
                .zip(beneath)
                .for_each(|(value, variable)| *value = self.builder.get(variable));
        }
    }

    pub(super) fn branch(&mut self, body: &mut Body, depth: Depth) {
        let label = self.carry(body, depth);
        self.builder.jump(label);
        body.reachable = false;
    }

    pub(super) fn branch_if(&mut self, body: &mut Body, depth: Depth) {
        let (condition, label, stay) = (self.pop(), self.carry(body, depth), self.builder.block());
        self.builder.branch(condition, label, stay);
        self.builder.start(stay);
    }

    pub(super) fn branch_table(
        &mut self,
        body: &mut Body,
        table: &BrTable,
    ) -> Result<(), TooLarge> {
        let (index, operation) = (self.pop(), body.cursor.position());
        let label = |&depth| {
            self.builder.check_size()?;
            let block = body.block(depth);
            let is_set = std::mem::replace(&mut block.last_branch, operation) == operation;
            Ok(block
                .label
                .filter(|_| is_set)
                .unwrap_or_else(|| self.carry(body, depth)))
        };
        let labels: Vec<_> = table
            .targets
            .iter()
            .chain([&table.default])
            .map(label)
            .collect::<Result<_, _>>()?;
        self.builder.switch(index, &labels);
        body.reachable = false;
        Ok(())
    }

    pub(super) fn leave(&mut self, body: &mut Body) {
        self.builder
            .ret(&self.stack[self.stack.len() - body.results..]);
        body.reachable = false;
    }

    /// Puts the top operands in a block's variables, which only its label reads, and gives that.
    fn carry(&mut self, body: &mut Body, depth: Depth) -> mir::Block {
        let block = body.block(depth);
        let label = *block.label.get_or_insert_with(|| {
            block.variables.extend(
                block
                    .carried
                    .iter()
                    .map(|&ty| self.builder.variable(mir_type(ty))),
            );
            self.builder.block()
        });
        let values = &self.stack[self.stack.len() - block.carried.len()..];
        block
            .variables
            .iter()
            .zip(values)
            .for_each(|(&variable, &value)| self.builder.set(variable, value));
        label
    }

    /// Starts the label of the innermost block.
    fn arrive(&mut self, body: &mut Body, label: mir::Block) {
        let block = body.block(Depth(0));
        self.builder.start(label);
        self.stack.truncate(block.base);
        self.stack.extend(
            block
                .variables
                .iter()
                .map(|&variable| self.builder.get(variable)),
        );
        body.reachable = true;
    }
}
