//! Writing a `.smx` file.

use super::{CaseTable, Format, Function, HEADER_BYTES, MAGIC, SECTION_ROW_BYTES};
use super::{Op, Operand, Plugin};

const FILE_VERSION: u16 = 0x0102;
const CODE_HEADER_BYTES: u32 = 20;
const DATA_HEADER_BYTES: u32 = 12;

/// Where the parts of a function lie in the code.
struct Offsets {
    start: i32,
    labels: Vec<i32>,
    tables: Vec<i32>,
    /// The tables that follow the body.
    unplaced: Vec<usize>,
}

impl Offsets {
    /// Lays `function` out from `*next`, which moves past it.
    fn of(function: &Function, next: &mut i32) -> Offsets {
        let start = *next;
        let mut labels = vec![-1; function.labels as usize];
        let mut tables = vec![-1; function.tables.len()];
        let table_bytes = |table: usize| 12 + 8 * function.tables[table].cases.len() as i32;
        *next += 4;
        for instr in &function.body {
            let first = instr.cells[0] as usize;
            match instr.op {
                Op::Label => labels[first] = *next,
                Op::Casetbl => {
                    tables[first] = *next;
                    *next += table_bytes(first);
                }
                op => *next += 4 + 4 * op.operands().len() as i32,
            }
        }
        let unplaced: Vec<_> = (0..tables.len())
            .filter(|&table| tables[table] < 0)
            .collect();
        for &table in &unplaced {
            tables[table] = *next;
            *next += table_bytes(table);
        }
        *next += 4;
        Offsets {
            start,
            labels,
            tables,
            unplaced,
        }
    }

    fn write_table(&self, table: &CaseTable, code: &mut Vec<i32>) {
        let default = self.labels[table.default.0 as usize];
        code.extend([Op::Casetbl as i32, table.cases.len() as i32, default]);
        for &(value, target) in &table.cases {
            code.extend([value, self.labels[target.0 as usize]]);
        }
    }
}

impl Plugin {
    /// Its `.smx` file, uncompressed. It need not pass the verifier, but each label, table and
    /// function that it names must exist.
    pub fn encode(&self) -> Vec<u8> {
        let mut next = 0;
        let offsets = self.functions.iter().map(|f| Offsets::of(f, &mut next));
        let offsets: Vec<_> = offsets.collect();

        let mut names = Vec::new();
        let mut name = |name: &str| add_name(&mut names, name);
        let start = |function: u32| offsets[function as usize].start as u32;
        let publics = self
            .publics
            .iter()
            .flat_map(|p| [start(p.function), name(&p.name)]);
        let publics = words(publics);
        let natives = words(self.natives.iter().map(|native| name(native)));
        // An empty section may not come last.
        names.push(0);

        let data_bytes = self.data.len() as u32;
        let memory_bytes = data_bytes.saturating_add(self.dynamic_bytes);
        let mut data = words([data_bytes, memory_bytes, DATA_HEADER_BYTES]);
        data.extend(&self.data);

        container(&[
            (".code", self.code_section(&offsets)),
            (".data", data),
            (".publics", publics),
            (".natives", natives),
            (".names", names),
        ])
    }

    fn code_section(&self, all: &[Offsets]) -> Vec<u8> {
        let mut code = Vec::new();
        for (function, offsets) in self.functions.iter().zip(all) {
            code.push(Op::Proc as i32);
            for instr in &function.body {
                match instr.op {
                    Op::Label => {}
                    Op::Casetbl => {
                        offsets.write_table(&function.tables[instr.cells[0] as usize], &mut code)
                    }
                    op => {
                        code.push(op as i32);
                        let operands = op.operands().iter().zip(instr.cells);
                        code.extend(operands.map(|(kind, cell)| match kind {
                            Operand::Label => offsets.labels[cell as usize],
                            Operand::Table => offsets.tables[cell as usize],
                            Operand::Function => all[cell as usize].start,
                            _ => cell,
                        }));
                    }
                }
            }
            for &table in &offsets.unplaced {
                offsets.write_table(&function.tables[table], &mut code);
            }
            code.push(Op::Endproc as i32);
        }
        let Format { version, features } = self.format;
        let cell_and_version = u32::from_le_bytes([4, version, 0, 0]);
        let bytes = 4 * code.len() as u32;
        let header = [bytes, cell_and_version, 0, CODE_HEADER_BYTES, features];
        words(
            header
                .into_iter()
                .chain(code.into_iter().map(i32::cast_unsigned)),
        )
    }
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn add_name(names: &mut Vec<u8>, name: &str) -> u32 {
    let offset = names.len() as u32;
    names.extend(name.bytes().chain([0]));
    offset
}

fn container(sections: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut names = Vec::new();
    let name_offsets: Vec<_> = sections.iter().map(|s| add_name(&mut names, s.0)).collect();
    let names_start = (HEADER_BYTES + SECTION_ROW_BYTES * sections.len()) as u32;
    // Files may be unaligned, but a machine has to copy the code of one that is.
    names.resize(names.len().next_multiple_of(4), 0);
    let body_start = names_start + names.len() as u32;
    let length = body_start + sections.iter().map(|s| s.1.len() as u32).sum::<u32>();

    let mut file = Vec::with_capacity(length as usize);
    file.extend(MAGIC);
    file.extend(FILE_VERSION.to_le_bytes());
    file.push(0);
    file.extend(words([length, length]));
    file.push(sections.len() as u8);
    file.extend(words([names_start, body_start]));
    let mut offset = body_start;
    for ((_, body), name) in sections.iter().zip(name_offsets) {
        file.extend(words([name, offset, body.len() as u32]));
        offset += body.len() as u32;
    }
    file.extend(names);
    for (_, body) in sections {
        file.extend(body);
    }
    file
}
