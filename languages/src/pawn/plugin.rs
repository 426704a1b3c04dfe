//! A plugin as a list of functions, and the means to assemble one.

use super::{Native, Op, Operand};
use serde::{Deserialize, Serialize};

/// The least room that a machine leaves for the heap and the stack, in bytes.
const MIN_DYNAMIC_BYTES: u64 = 16384;

/// A code version and its features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    /// 9 to 13.
    pub version: u8,
    /// The feature bits, which only version 13 has.
    pub features: u32,
}

impl Format {
    /// An index cell holds the address of its sub-array, and not the distance to it.
    pub const DIRECT_ARRAYS: u32 = 2;
    /// The heap is released by scopes, and not by trackers.
    pub const HEAP_SCOPES: u32 = 4;
    /// The null function is 0, and not -1.
    pub const NULL_IS_ZERO: u32 = 8;
    /// What spcomp 1.12 writes: the last version that the core runs, with every feature.
    pub const LATEST: Format = Format {
        version: 13,
        features: Self::DIRECT_ARRAYS | Self::HEAP_SCOPES | Self::NULL_IS_ZERO,
    };
    /// The first version that a machine still takes.
    pub const OLDEST_VERSION: u8 = 9;

    /// Whether it has this feature.
    pub const fn has(self, feature: u32) -> bool {
        self.features & feature != 0
    }

    /// The function value that stands for no function.
    pub const fn null_function(self) -> i32 {
        if self.has(Self::NULL_IS_ZERO) { 0 } else { -1 }
    }
}

/// A place in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label(pub u32);

/// An opcode with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instr {
    /// The opcode.
    pub op: Op,
    /// As [`Op::operands`] describes them, and then zeros.
    pub cells: [i32; 5],
}

impl Instr {
    /// An instruction. Panics unless `op` takes that many operands.
    #[track_caller]
    pub fn new(op: Op, operands: &[i32]) -> Instr {
        assert_eq!(operands.len(), op.operands().len(), "operands of {op:?}");
        let mut cells = [0; 5];
        cells[..operands.len()].copy_from_slice(operands);
        Instr { op, cells }
    }

    /// Its operands.
    pub fn operands(&self) -> &[i32] {
        &self.cells[..self.op.operands().len()]
    }

    /// Its operands of one kind.
    pub fn operands_of(&self, kind: Operand) -> impl Iterator<Item = i32> + use<> {
        let operands = self.op.operands().iter().zip(self.cells);
        operands.filter_map(move |(&found, cell)| (found == kind).then_some(cell))
    }

    /// The label that it binds or jumps to, given that it has one.
    pub const fn label(&self) -> Label {
        Label(self.cells[0] as u32)
    }
}

/// Where a `switch` goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CaseTable {
    /// Values, with their targets. A real JIT counts on their ascending.
    pub cases: Vec<(i32, Label)>,
    /// The target for any other value.
    pub default: Label,
}

impl CaseTable {
    /// Its cases in ascending order, with only the first of any that share a value.
    pub fn ascending(&self) -> Vec<(i32, Label)> {
        let mut cases = self.cases.clone();
        cases.sort_by_key(|case| case.0);
        cases.dedup_by_key(|case| case.0);
        cases
    }

    /// Every target, the default first.
    pub fn targets(&self) -> impl Iterator<Item = Label> {
        std::iter::once(self.default).chain(self.cases.iter().map(|case| case.1))
    }
}

/// What lies between a `proc` and its `endproc`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    /// Its instructions and labels.
    pub body: Vec<Instr>,
    /// Its case tables. One that no `casetbl` places is written after the body.
    pub tables: Vec<CaseTable>,
    /// How many labels have been made.
    pub labels: u32,
}

impl Function {
    /// Appends an instruction.
    #[track_caller]
    pub fn emit(&mut self, op: Op, operands: &[i32]) {
        self.body.push(Instr::new(op, operands));
    }

    /// A label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Binds `label` to whatever is appended next.
    pub fn bind(&mut self, label: Label) {
        self.jump(Op::Label, label);
    }

    /// Appends `jump` or a conditional jump.
    #[track_caller]
    pub fn jump(&mut self, op: Op, target: Label) {
        self.emit(op, &[target.0 as i32]);
    }

    /// Appends a `switch`, and gives the operand for a `casetbl` that would place its table.
    pub fn switch(&mut self, mut cases: Vec<(i32, Label)>, default: Label) -> i32 {
        cases.sort_by_key(|case| case.0);
        let table = self.tables.len() as i32;
        self.tables.push(CaseTable { cases, default });
        self.emit(Op::Switch, &[table]);
        table
    }

    /// Appends a call of a function whose `arguments` have been pushed.
    pub fn call(&mut self, function: u32, arguments: u32) {
        self.emit(Op::PushC, &[arguments as i32]);
        self.emit(Op::Call, &[function as i32]);
    }

    /// The labels that `instr` can jump to.
    pub fn targets(&self, instr: &Instr) -> impl Iterator<Item = Label> {
        let jumps = instr.op != Op::Label && instr.op.operands() == [Operand::Label];
        let table = (instr.op == Op::Switch).then(|| self.tables.get(instr.cells[0] as usize));
        let cases = table.flatten().into_iter().flat_map(CaseTable::targets);
        jumps.then_some(instr.label()).into_iter().chain(cases)
    }
}

/// A function that the host can call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Public {
    /// Its name.
    pub name: String,
    /// Its position in [`Plugin::functions`].
    pub function: u32,
}

/// All of a `.smx` file that bears on what it does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plugin {
    /// Its code version and features.
    pub format: Format,
    /// What memory starts with.
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
    /// The bytes that it asks for after the data, for the heap and the stack.
    pub dynamic_bytes: u32,
    /// Its code.
    pub functions: Vec<Function>,
    /// The names of the natives that it calls.
    pub natives: Vec<String>,
    /// Its entry points, in the order of their names.
    pub publics: Vec<Public>,
}

impl Plugin {
    /// A plugin with nothing in it.
    pub fn new(format: Format) -> Plugin {
        Plugin {
            format,
            data: Vec::new(),
            dynamic_bytes: MIN_DYNAMIC_BYTES as u32,
            functions: Vec::new(),
            natives: Vec::new(),
            publics: Vec::new(),
        }
    }

    /// The size of its memory in bytes.
    pub fn memory_bytes(&self) -> u64 {
        let data = self.data.len() as u64;
        let asked = (data + u64::from(self.dynamic_bytes)).next_multiple_of(4);
        asked.max(data + MIN_DYNAMIC_BYTES)
    }

    /// Appends cells to the data, and gives the address of the first.
    pub fn add_cells(&mut self, cells: &[i32]) -> i32 {
        let address = self.data.len() as i32;
        self.data
            .extend(cells.iter().flat_map(|cell| cell.to_le_bytes()));
        address
    }

    /// Appends a string to the data, ended by a zero and padded to cells, and gives its address.
    pub fn add_string(&mut self, text: &[u8]) -> i32 {
        let address = self.data.len() as i32;
        self.data.extend(text);
        self.data
            .resize((self.data.len() + 1).next_multiple_of(4), 0);
        address
    }

    /// The operand that calls the native with this name, which is added if it is new.
    pub fn native(&mut self, name: &str) -> i32 {
        let known = self.natives.iter().position(|native| native == name);
        known.unwrap_or_else(|| {
            self.natives.push(name.into());
            self.natives.len() - 1
        }) as i32
    }

    /// What spshell binds to each of its natives.
    pub fn bindings(&self) -> Vec<Option<Native>> {
        self.natives
            .iter()
            .map(|name| Native::named(name))
            .collect()
    }

    /// Makes a function public. That changes the function values of those whose names come later.
    pub fn publish(&mut self, name: &str, function: u32) {
        let row = self.publics.partition_point(|public| *public.name < *name);
        let name = name.into();
        self.publics.insert(row, Public { name, function });
    }

    /// The function that spshell runs, if there is one.
    pub fn main(&self) -> Option<u32> {
        let main = self.publics.iter().find(|public| public.name == "main");
        main.map(|public| public.function)
    }

    /// The function that a function value names: twice its row of `publics`, plus one.
    pub fn function_of_value(&self, value: i32) -> Option<u32> {
        let public = self.publics.get(value as u32 as usize / 2)?;
        (value & 1 == 1).then_some(public.function)
    }
}
