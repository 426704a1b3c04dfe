//! Calls. Each callee is written for its one call, knowing the arguments that it will get.

use super::builder::{Builder, Callee, Frame};
use super::lanes::*;
use super::layout;
use tierdiff_languages::wasm::ValType::I32;
use tierdiff_languages::wasm::*;

/// How deep calls nest within a kernel.
const DEPTH_LIMIT: usize = 2;

impl Builder<'_, '_> {
    pub fn can_call(&self) -> bool {
        self.kernel.calls < DEPTH_LIMIT && self.active() != 0
    }

    /// Calls a new function on the top `count` values. `body` writes it, given those parameters.
    pub fn call(
        &mut self,
        count: usize,
        results: &[ValType],
        body: impl Fn(&mut Self, &[LocalIdx]) -> Draw,
    ) -> Draw {
        let stack = &self.frame.evaluator.stack;
        let args = stack[stack.len() - count..].to_vec();
        if self.choices.percent(20) {
            return self.call_indirect(&args, results, body);
        }
        let frame = Frame::new(results, count + self.choices.below(4), self.active());
        let callee = self.callee(frame, &args, body)?;
        self.finish_call(&callee, count)
    }

    fn callee(
        &mut self,
        mut frame: Frame,
        args: &[Lanes],
        body: impl FnOnce(&mut Self, &[LocalIdx]) -> Draw,
    ) -> Draw<Callee> {
        let params: Vec<_> = args.iter().map(|&arg| frame.add_param(arg)).collect();
        frame.inputs.extend(&params);
        self.kernel.calls += 1;
        let callee = self.function(frame, |this| body(this, &params));
        self.kernel.calls -= 1;
        callee
    }

    /// Emits the arguments that `callee` asked for after the first `given`, and the call.
    pub fn finish_call(&mut self, callee: &Callee, given: usize) -> Draw {
        for arg in &callee.args[given..] {
            if arg.ty == I32 && arg.bits == layout::slots(self.base).bits {
                self.pointer()?;
            } else {
                self.supply(arg)?;
            }
        }
        self.emit_known(Instr::Call(callee.func), callee.args.len(), &callee.results);
        Ok(())
    }

    /// Calls one of up to two functions through the table, as the lane decides.
    fn call_indirect(
        &mut self,
        args: &[Lanes],
        results: &[ValType],
        body: impl Fn(&mut Self, &[LocalIdx]) -> Draw,
    ) -> Draw {
        let active = self.active();
        let some = if self.can_branch() {
            self.choices.pick(&[0, 0x55, 0x0f, 0x36])
        } else {
            0
        };
        let mut index = Lanes::splat(I32, 0);
        let mut returned: Vec<_> = results.iter().map(|&ty| Lanes::splat(ty, 0)).collect();
        let mut ty = None;
        for lanes in [active & some, active & !some]
            .into_iter()
            .filter(|&lanes| lanes != 0)
        {
            // They must have one signature, so they take the pointer and nothing more.
            let callee = self.callee(Frame::new(results, 0, lanes), args, |this, params| {
                this.pointer_local();
                body(this, params)
            })?;
            self.program.dispatch.push(callee.func);
            let entry = Lanes::splat(I32, self.program.dispatch.len() as u64);
            index.blend(&entry, if ty.is_none() { EVERY_LANE } else { lanes });
            for (all, own) in returned.iter_mut().zip(&callee.results) {
                all.blend(own, lanes);
            }
            ty = Some(callee.ty);
        }
        self.pointer()?;
        self.supply(&index)?;
        let call = Instr::CallIndirect(TableIdx(0), ty.ok_or(Reject)?);
        self.emit_known(call, args.len() + 2, &returned);
        Ok(())
    }

    /// A call in the middle of an expression, across which the operands so far have to survive.
    pub fn inner_call(&mut self, ty: ValType, size: usize) -> Draw {
        if !self.can_call() {
            return self.any_operation(ty, size);
        }
        let inside = self.choices.between(1, size);
        self.expression(ty, size - inside)?;
        self.call(1, &[ty], |this, params| {
            this.emit(Instr::LocalGet(params[0]))?;
            this.combine(inside)?;
            this.perhaps_return_early()
        })
    }

    /// Lets some lanes return the one result that is on the stack, and changes it for the others.
    pub fn perhaps_return_early(&mut self) -> Draw {
        if !self.can_branch() || self.choices.percent(75) {
            return Ok(());
        }
        if self.choices.percent(50) {
            self.condition(1)?;
            self.emit(Instr::BrIf(Depth(0)))?;
        } else {
            let result = self.remember()?;
            self.condition(1)?;
            self.emit_all([
                Instr::If(BlockType::Empty),
                result,
                Instr::Return,
                Instr::End,
            ])?;
        }
        self.combine(1)
    }

    /// Imports a few functions. It must come before any function is defined.
    pub fn import_host_functions(&mut self) {
        for number in 0..self.choices.between(1, 2) {
            let params: Vec<_> = (0..self.choices.few(1, 20))
                .map(|_| self.choices.pick(&ValType::NUMBERS))
                .collect();
            let result = self.choices.percent(50).then(|| self.any_type());
            let ty = ImportType::Func(self.signature(&params, result.as_slice()));
            let (module, name) = ("env".into(), format!("log{number}"));
            self.program
                .module
                .imports
                .push(Import { module, name, ty });
        }
    }

    /// Calls the host with a value pending across the call.
    pub fn host_call(&mut self) -> Draw {
        let func = self.choices.below(self.program.module.imports.len());
        let ty = self
            .program
            .module
            .function_types()
            .nth(func)
            .ok_or(Reject)?;
        let FuncType { params, results } = self.program.module.types[ty.index()].clone();
        let pending = results.first().copied().unwrap_or(I32);
        self.observe(|this| {
            this.expression(pending, 1)?;
            for ty in params {
                let size = this.choices.below(2);
                this.expression(ty, size)?;
                this.close_nan()?;
            }
            this.emit(Instr::Call(FuncIdx(func as u32)))?;
            if results.is_empty() {
                this.combine(1)
            } else {
                this.combine_two()
            }
        })
    }
}
