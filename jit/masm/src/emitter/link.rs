//! Merges the encoded bytes, the instructions that name labels and the jump tables.

use std::mem;

use iced_x86::{Code, Instruction};

use super::Emitter;
use crate::layout::{Label, Position, Reference, SHORT_BRANCH};

impl Emitter {
    pub(super) fn defer(&mut self, instruction: &Instruction, target: Label) {
        let (size, long_size) = match instruction.code() {
            Code::Lea_r64_m => (7, 7),
            Code::Call_rel32_64 => (5, 5),
            Code::Jmp_rel32_64 => (SHORT_BRANCH, 5),
            _ => (SHORT_BRANCH, 6),
        };
        let (instruction, at) = (*instruction, self.here().bytes);
        self.layout.references.push(Reference {
            instruction,
            target,
            at,
            size,
            long_size,
        });
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.layout.offset(self.layout.position_of(label))
    }

    /// Fills `self.linked`.
    pub fn link(&mut self) {
        let end = self.here();
        for table in &self.tables {
            let bytes = end.bytes + 4 * table.targets.start as u32;
            self.layout.bind(table.label, Position { bytes, ..end });
        }
        self.layout.relax();

        let mut code = mem::take(&mut self.linked);
        code.clear();
        let mut copied = 0;
        for reference in &self.layout.references {
            code.extend_from_slice(&self.plain[copied..reference.at as usize]);
            copied = reference.at as usize;

            // Each of these instructions ends with the distance from its end to its target.
            let (mut instruction, end) = (
                reference.instruction,
                code.len() + usize::from(reference.size),
            );
            let distance = self.offset_of(reference.target).wrapping_sub(end as u32);
            if reference.size == SHORT_BRANCH {
                instruction.as_short_branch();
                self.encoding.append(&instruction, &mut code);
                code[end - 1] = distance as u8;
            } else {
                self.encoding.append(&instruction, &mut code);
                code[end - 4..].copy_from_slice(&distance.to_le_bytes());
            }
        }
        code.extend_from_slice(&self.plain[copied..]);

        for table in &self.tables {
            let start = self.offset_of(table.label);
            for &target in &self.table_targets[table.targets.clone()] {
                code.extend(self.offset_of(target).wrapping_sub(start).to_le_bytes());
            }
        }
        self.linked = code;
    }
}
