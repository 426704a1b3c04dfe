//! Finished code, and its annotated listing.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};

use crate::emitter::Emitter;
use crate::layout::Label;
use crate::site::{Site, Source};

/// Code whose labels are resolved. It runs at any address.
pub struct Linked<'a>(pub(crate) &'a Emitter);

/// The listing of a run of instructions that one source operation gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    /// The operation.
    pub source: Source,
    /// A line for each MacroAssembler call, and under it a line for each of its instructions.
    pub text: String,
}

impl Linked<'_> {
    /// The instructions, followed by their jump tables.
    pub fn bytes(&self) -> &[u8] {
        &self.0.linked
    }

    /// How far into [`Self::bytes`] a label is.
    pub fn offset_of(&self, label: Label) -> usize {
        self.0.offset_of(label) as usize
    }

    /// The relocation table: the offset of the eight bytes of each
    /// [`move_relocatable`](crate::MacroAssembler::move_relocatable).
    pub fn relocations(&self) -> impl Iterator<Item = usize> {
        let positions = self.0.relocations.iter();
        positions.map(|&position| self.0.layout.offset(position) as usize)
    }

    /// The offset and site of every instruction, in order.
    pub fn sites(&self) -> impl Iterator<Item = (usize, Site)> {
        let sites = self.0.origins.sites();
        sites.map(|(position, site)| (self.0.layout.offset(position) as usize, site))
    }

    /// Disassembles the code, showing each instruction under the call that made it.
    pub fn listing(&self) -> Vec<Passage> {
        let mut formatter = formatter();
        let mut tables = self.0.tables.iter().peekable();
        let mut passages: Vec<Passage> = Vec::new();
        for (index, (offset, site)) in self.sites().enumerate() {
            if passages
                .last()
                .is_none_or(|last| last.source != site.source)
            {
                passages.push(Passage {
                    source: site.source,
                    text: String::new(),
                });
            }
            let text = &mut passages.last_mut().expect("one was just pushed").text;
            if site.step == 0 {
                let (call, caller) = (site.call.to_string(), site.caller);
                _ = writeln!(text, "    {call:<44} ; {}:{}", caller.file(), caller.line());
            }
            let bytes = &self.bytes()[offset..];
            let mut decoder = Decoder::with_ip(64, bytes, offset as u64, DecoderOptions::NONE);
            _ = write!(text, "      {offset:04x}  ");
            formatter.format(&decoder.decode(), text);
            text.push('\n');

            if let Some(table) = tables.next_if(|table| table.sites_before == index + 1) {
                _ = write!(text, "      {:04x}  table", self.offset_of(table.label));
                for &target in &self.0.table_targets[table.targets.clone()] {
                    _ = write!(text, " {:#x}", self.offset_of(target));
                }
                text.push('\n');
            }
        }
        passages
    }
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);
    formatter
}
