//! Calls, returns and frame states.

use tierdiff_masm::{Address, Assigner, Gpr, Location, Reg};

use super::inputs::{Inputs, Placed};
use super::{Generator, Stub};
use crate::lir::INCOMING;
use crate::mir::{CallId, Op, Value};
use crate::target::{Frame, Safepoint, Target, result_locations};

impl<T: Target> Generator<'_, T> {
    pub(super) fn call(&mut self, node: Value, call: CallId, inputs: &mut Inputs) {
        let (call, (mut arguments, state)) = (self.graph.calls[call], self.graph.split_state(node));
        if let Some(register) = call.closure {
            self.moves.push((register.into(), inputs.placed()));
            arguments = &arguments[1..];
        }
        self.pass(
            arguments,
            call.convention.arguments(),
            Address::new(Gpr::Rsp, 0),
            inputs,
        );
        let return_address = self.target.call(self.masm, call.callee);

        let handler = matches!(self.graph[node].op, Op::Invoke(_)).then(|| {
            self.go_to(self.successor(0));
            self.add_stub(self.graph[node].source, Stub::Landing(self.successor(1)))
        });
        if call.collects || state.is_some() || handler.is_some() {
            let frames = self.frames(node, inputs);
            self.safepoints.push(Safepoint {
                return_address,
                tagged_slots: inputs.roots(),
                frames,
                handler,
            });
        }
    }

    pub(super) fn ret(&mut self, node: Value, inputs: &mut Inputs) {
        let locations = result_locations(self.abi.convention);
        self.pass(
            self.graph.operands(node),
            locations,
            Address::new(Gpr::Rbp, INCOMING),
            inputs,
        );
        self.masm.leave_frame();
        self.masm.ret();
    }

    /// Moves arguments or results into place. Registers are read before any is written.
    fn pass(
        &mut self,
        values: &[Value],
        mut locations: Assigner,
        stack: Address,
        inputs: &mut Inputs,
    ) {
        for &value in values {
            match locations.assign(self.graph[value].ty.bank()) {
                Location::Reg(register) => self.moves.push((register, inputs.placed())),
                Location::Stack(offset) => self.store(stack.offset(offset as i32), inputs.placed()),
            }
        }
        let (mut shuffle, mut count) = ([(Reg::Gpr(Gpr::Rax), Reg::Gpr(Gpr::Rax)); Reg::COUNT], 0);
        self.moves.retain(|&(to, from)| match from {
            Placed::Reg(from) => {
                shuffle[count] = (to, from);
                count += 1;
                false
            }
            _ => true,
        });
        self.masm.shuffle(&mut shuffle[..count]);
        while let Some((to, from)) = self.moves.pop() {
            self.load(to, from);
        }
    }

    /// A node's frame state, whose values are the next inputs.
    pub(super) fn frames(&self, node: Value, inputs: &mut Inputs) -> Vec<Frame> {
        let frame = |(state, values): (Value, &[Value])| {
            let Op::State { unit, resume } = self.graph[state].op else {
                unreachable!("only a state has that type")
            };
            let values = values
                .iter()
                .map(|&value| (self.graph[value].ty, inputs.place()))
                .collect();
            Frame {
                unit,
                resume,
                values,
            }
        };
        let mut frames: Vec<_> = self.graph.states(node).map(frame).collect();
        frames.reverse();
        frames
    }
}
