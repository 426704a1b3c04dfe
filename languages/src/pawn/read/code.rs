//! From cells to functions, with labels in place of offsets.

use super::container::Bytes;
use crate::pawn::error::require;
use crate::pawn::{CaseTable, Function, Instr, Label, LoadError, Op, Operand};

/// The most code that a plugin may have, in bytes. The largest real ones have a few million.
const MAX_CODE: u32 = 16 << 20;

/// A function whose targets are still code offsets.
#[derive(Default)]
struct Draft {
    /// Each with its own offset.
    instrs: Vec<(u32, Instr)>,
    tables: Vec<CaseTable>,
}

/// The functions in `code`, and the offset of each.
pub fn functions(code: Bytes<'_>) -> Result<(Vec<Function>, Vec<u32>), LoadError> {
    require!(
        code.len() <= MAX_CODE,
        "its code is over the limit of {MAX_CODE} bytes"
    );
    let (cells, rest) = code.all().as_chunks::<4>();
    require!(rest.is_empty(), "its code ends within a cell");
    let cells: Vec<_> = cells.iter().copied().map(i32::from_le_bytes).collect();
    let (mut starts, mut drafts) = (Vec::new(), Vec::new());
    let mut next = 0;
    // What lies between functions never runs, and need not be code.
    while let Some(gap) = cells[next..]
        .iter()
        .position(|&cell| cell == Op::Proc as i32)
    {
        starts.push(4 * (next + gap) as u32);
        next += gap + 1;
        drafts.push(Draft::decode(&cells, &mut next)?);
    }
    let functions = drafts.into_iter().map(|draft| draft.resolve(&starts));
    Ok((functions.collect::<Result<_, _>>()?, starts))
}

impl Draft {
    fn decode(cells: &[i32], next: &mut usize) -> Result<Draft, LoadError> {
        let mut draft = Draft::default();
        while let [number, rest @ ..] = &cells[*next..] {
            let offset = 4 * *next as u32;
            let op = match Op::numbered(*number) {
                Some(Op::Proc | Op::Endproc) => break,
                Some(op) => op,
                None => {
                    let cause = format!("the opcode {number} at code offset {offset} is unknown");
                    return Err(LoadError::Invalid(cause));
                }
            };
            let count = match (op, rest) {
                (Op::Casetbl, [cases, ..]) => 2 + 2 * *cases as u32 as usize,
                _ => op.operands().len(),
            };
            require!(
                count <= rest.len(),
                "`{}` at code offset {offset} is cut short",
                op.name()
            );
            let operands = &rest[..count];
            let instr = match op {
                Op::Casetbl => {
                    let pairs = operands[2..].as_chunks::<2>().0.iter();
                    draft.tables.push(CaseTable {
                        cases: pairs
                            .map(|&[value, to]| (value, Label(to as u32)))
                            .collect(),
                        default: Label(operands[1] as u32),
                    });
                    Instr::new(op, &[draft.tables.len() as i32 - 1])
                }
                _ => Instr::new(op, operands),
            };
            draft.instrs.push((offset, instr));
            *next += 1 + count;
        }
        Ok(draft)
    }

    fn instr_at(&self, offset: u32) -> Option<&Instr> {
        let found = self.instrs.binary_search_by_key(&offset, |instr| instr.0);
        found.ok().map(|position| &self.instrs[position].1)
    }

    fn resolve(self, starts: &[u32]) -> Result<Function, LoadError> {
        let jumps = self
            .instrs
            .iter()
            .flat_map(|(_, i)| i.operands_of(Operand::Label));
        let cases = self.tables.iter().flat_map(CaseTable::targets);
        let mut targets: Vec<_> = jumps
            .map(|to| to as u32)
            .chain(cases.map(|to| to.0))
            .collect();
        targets.sort_unstable();
        targets.dedup();
        for &target in &targets {
            require!(
                self.instr_at(target).is_some(),
                "a jump goes to code offset {target}, which is inside an instruction or outside \
                 its function"
            );
        }
        let label = |offset: u32| Label(targets.partition_point(|&target| target < offset) as u32);

        let mut function = Function {
            labels: targets.len() as u32,
            ..Function::default()
        };
        let mut unbound = targets.iter().peekable();
        for &(offset, mut instr) in &self.instrs {
            if unbound.next_if_eq(&&offset).is_some() {
                function.bind(label(offset));
            }
            let to = instr.cells[0] as u32;
            match instr.op {
                Op::Switch => {
                    let table = self.instr_at(to).filter(|found| found.op == Op::Casetbl);
                    require!(
                        table.is_some(),
                        "`switch` at code offset {offset} names no case table"
                    );
                    instr.cells[0] = table.map_or(0, |table| table.cells[0]);
                }
                Op::Call => {
                    let callee = starts.binary_search(&to);
                    require!(
                        callee.is_ok(),
                        "`call` at code offset {offset} names no function"
                    );
                    instr.cells[0] = callee.unwrap_or(0) as i32;
                }
                op if op.operands() == [Operand::Label] => instr.cells[0] = label(to).0 as i32,
                _ => {}
            }
            function.body.push(instr);
        }
        function.tables = self.tables;
        for table in &mut function.tables {
            let cases = table.cases.iter_mut().map(|case| &mut case.1);
            cases
                .chain([&mut table.default])
                .for_each(|to| *to = label(to.0));
        }
        Ok(function)
    }
}
