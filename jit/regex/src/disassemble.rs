//! A pattern's code, as text.

use crate::baseline;
use crate::interp::Bytecode;
use crate::machine::Tier;
use crate::term::lower;
use std::fmt::Write;
use tierdiff_jit_common::Settings;
use tierdiff_languages::regex::Regex;
use tierdiff_masm::MacroAssembler;

/// The bytecode of a pattern, or its machine code for both widths under the terms that it is for.
pub fn disassemble(regex: &Regex, tier: Tier, settings: &Settings) -> String {
    let (pattern, mut text) = (lower(regex), String::new());
    if tier == Tier::Interp {
        _ = writeln!(text, "{regex}");
        for (pc, op) in Bytecode::new(&pattern).ops.iter().enumerate() {
            _ = writeln!(text, "  {pc:4}  {op:?}");
        }
        return text;
    }
    let mut nodes = Vec::new();
    regex.root().walk(&mut |node| nodes.push(node));
    for (wide, bits) in [(false, 8), (true, 16)] {
        let mut masm = MacroAssembler::new(&settings.for_masm());
        baseline::emit(&mut masm, &pattern, wide, settings.convention);
        _ = writeln!(text, "{regex} on {bits}-bit subjects");
        for passage in masm.link().listing() {
            let node = nodes.get(passage.source.operation as usize);
            let term = node.map_or("the search".into(), |node| node.source(regex.flags()));
            let part = if passage.source.unit == baseline::OUT_OF_LINE {
                "out of line: "
            } else {
                ""
            };
            _ = write!(text, "  {part}{term}\n{}", passage.text);
        }
    }
    text
}
