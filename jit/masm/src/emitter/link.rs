//! Merges the encoded bytes, the instructions that name labels and the jump tables.

use std::mem;

use iced_x86::{Code, Instruction, OpKind};

use super::{Emitter, encode};
use crate::layout::{Label, Position, Reference, SHORT_BRANCH};

impl Emitter {
    pub(super) fn defer(&mut self, instruction: &Instruction, target: Label) {
        let (size, long_size) = match instruction.code() {
            Code::Lea_r64_m => (7, 7),
            Code::Call_rel32_64 => (5, 5),
            Code::Jmp_rel32_64 => (SHORT_BRANCH, 5),
            _ => (SHORT_BRANCH, 6),
        };
        let (instruction, at) = (*instruction, self.here.bytes);
        self.layout.references.push(Reference {
            instruction,
            target,
            at,
            size,
            long_size,
        });
        self.here.references += 1;
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.layout.offset(self.layout.position_of(label))
    }

    /// Fills `self.linked`.
    pub fn link(&mut self) {
        for table in &self.tables {
            let bytes = self.here.bytes + 4 * table.targets.start as u32;
            self.layout
                .bind(table.label, Position { bytes, ..self.here });
        }
        self.layout.relax();

        let plain = self.encoder.take_buffer();
        let mut code = mem::take(&mut self.linked);
        code.clear();
        let mut copied = 0;
        for reference in &self.layout.references {
            code.extend_from_slice(&plain[copied..reference.at as usize]);
            copied = reference.at as usize;
            let instruction = resolve(reference, self.offset_of(reference.target));
            let address = code.len() as u32;
            self.encoder.set_buffer(code);
            let size = encode(&mut self.encoder, &instruction, address);
            assert_eq!(size, u32::from(reference.size), "{:?}", instruction.code());
            code = self.encoder.take_buffer();
        }
        code.extend_from_slice(&plain[copied..]);

        for table in &self.tables {
            let start = self.offset_of(table.label);
            for &target in &self.table_targets[table.targets.clone()] {
                code.extend(self.offset_of(target).wrapping_sub(start).to_le_bytes());
            }
        }
        self.encoder.set_buffer(plain);
        self.linked = code;
    }
}

fn resolve(reference: &Reference, target: u32) -> Instruction {
    let mut instruction = reference.instruction;
    if instruction.op0_kind() == OpKind::NearBranch64 {
        instruction.set_near_branch64(target.into());
    } else {
        instruction.set_memory_displacement64(target.into());
    }
    if reference.size == SHORT_BRANCH {
        instruction.as_short_branch();
    }
    instruction
}
