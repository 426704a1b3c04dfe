//! A plugin as a listing.

use super::{Instr, Label, Op, Operand, Plugin};
use std::fmt;

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{}", self.0)
    }
}

impl fmt::Display for Instr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.op == Op::Label {
            return write!(f, "{}:", self.label());
        }
        f.write_str(self.op.name())?;
        for (kind, cell) in self.op.operands().iter().zip(self.cells) {
            let prefix = match kind {
                Operand::Label => "L",
                Operand::Table => "T",
                Operand::Function => "F",
                Operand::Native => "N",
                Operand::Value | Operand::Data | Operand::Frame => "",
            };
            write!(f, " {prefix}{cell}")?;
        }
        Ok(())
    }
}

impl Plugin {
    /// The public name of each function, or else its number.
    pub fn function_names(&self) -> Vec<String> {
        let mut names: Vec<_> = (0..self.functions.len()).map(|n| format!("F{n}")).collect();
        for public in &self.publics {
            if let Some(name) = names.get_mut(public.function as usize) {
                name.clone_from(&public.name);
            }
        }
        names
    }

    /// An instruction of the function with this number, with its native or its cases spelled out.
    pub fn describe(&self, function: usize, instr: &Instr) -> String {
        let first = instr.cells[0] as usize;
        let table = self.functions[function].tables.get(first);
        match (instr.op, self.natives.get(first), table) {
            (Op::SysreqN, Some(name), _) => format!("sysreq.n {name} {}", instr.cells[1]),
            (Op::SysreqC, Some(name), _) => format!("sysreq.c {name}"),
            (Op::Switch, _, Some(table)) => {
                let cases = table
                    .cases
                    .iter()
                    .map(|(value, to)| format!("{value}: {to}, "));
                format!(
                    "switch {}default: {}",
                    cases.collect::<String>(),
                    table.default
                )
            }
            _ => instr.to_string(),
        }
    }
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "; version {}, features {}",
            self.format.version, self.format.features
        )?;
        if !self.data.is_empty() {
            f.write_str(", data")?;
        }
        for cell in self.data.chunks(4) {
            let bytes = std::array::from_fn(|i| cell.get(i).copied().unwrap_or(0));
            write!(f, " {}", i32::from_le_bytes(bytes))?;
        }
        writeln!(f)?;
        for (number, name) in self.function_names().into_iter().enumerate() {
            match format!("F{number}") {
                plain if plain == name => writeln!(f, "proc {plain}")?,
                plain => writeln!(f, "proc {plain} {name}")?,
            }
            for instr in &self.functions[number].body {
                let indent = if instr.op == Op::Label { "" } else { "    " };
                writeln!(f, "{indent}{}", self.describe(number, instr))?;
            }
        }
        Ok(())
    }
}
