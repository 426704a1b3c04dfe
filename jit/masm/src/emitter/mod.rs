//! Instruction selection, beneath the public operations.
//!
//! The emitter's methods build on one another freely, since only the public layer starts a new
//! [`Site`](crate::Site). Every instruction goes through [`Emitter::emit`].

mod arguments;
mod bits;
mod control;
mod convert;
mod flags;
mod float;
mod integer;
mod link;
mod moves;
mod wide;

use std::ops::Range;
use std::panic::Location;

use iced_x86::{Code, Instruction};

use self::arguments::Argument;
use crate::encoding::Encoding;
use crate::fault::Fault;
use crate::layout::{Label, Layout, Position};
use crate::settings::{CpuFeatures, Settings};
use crate::site::Origins;

pub(crate) struct JumpTable {
    pub label: Label,
    /// Its part of [`Emitter::table_targets`].
    pub targets: Range<usize>,
    /// The number of instructions up to and including the jump through it.
    pub sites_before: usize,
}

pub(crate) struct Emitter {
    pub features: CpuFeatures,
    pub fault: Option<Fault>,
    pub origins: Origins,
    pub layout: Layout,
    pub tables: Vec<JumpTable>,
    pub table_targets: Vec<Label>,
    /// Where the pointers are that a collector may rewrite.
    pub relocations: Vec<Position>,
    pub linked: Vec<u8>,
    /// The bytes of all instructions that name no label.
    plain: Vec<u8>,
    encoding: Encoding,
}

impl Emitter {
    pub fn new(settings: &Settings) -> Self {
        Self {
            features: settings.features.on_host(),
            fault: settings.fault,
            origins: Origins::default(),
            layout: Layout::default(),
            tables: Vec::new(),
            table_targets: Vec::new(),
            relocations: Vec::new(),
            linked: Vec::new(),
            plain: Vec::new(),
            encoding: Encoding::new(),
        }
    }

    pub fn clear(&mut self) {
        self.plain.clear();
        self.origins.clear();
        self.layout.clear();
        self.tables.clear();
        self.table_targets.clear();
        self.relocations.clear();
    }

    #[inline]
    pub fn has_fault(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    #[inline]
    pub fn label(&mut self) -> Label {
        self.layout.label()
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.layout.bind(label, self.here());
    }

    #[inline]
    fn here(&self) -> Position {
        Position {
            bytes: self.plain.len() as u32,
            references: self.layout.references.len() as u32,
        }
    }

    /// Emits the instruction `code` with these operands.
    #[track_caller]
    #[inline(always)]
    fn put<const N: usize>(&mut self, code: Code, arguments: [Argument; N]) {
        self.emit(&arguments::instruction(code, arguments), None);
    }

    /// The one point that every instruction passes before it is encoded. One that has a `target`
    /// waits for the link.
    #[track_caller]
    #[inline(always)]
    fn emit(&mut self, instruction: &Instruction, target: Option<Label>) {
        self.origins
            .add_instruction(self.here(), Location::caller());
        match target {
            Some(target) => self.defer(instruction, target),
            None => self.encoding.append(instruction, &mut self.plain),
        }
    }
}
