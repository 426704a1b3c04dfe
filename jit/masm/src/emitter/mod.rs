//! Instruction selection, beneath the public operations.
//!
//! The emitter's methods build on one another freely, since only the public layer starts a new
//! [`Site`]. Every instruction goes through [`Emitter::emit`].

mod arguments;
mod bits;
mod control;
mod convert;
mod flags;
mod float;
mod integer;
mod link;
mod moves;

use std::ops::Range;
use std::panic::Location;

use iced_x86::{Code, Encoder, Instruction};

use self::arguments::Argument;
use crate::fault::Fault;
use crate::layout::{Label, Layout, Position};
use crate::settings::{CpuFeatures, Settings};
use crate::site::{CallName, Site, Source, Suffix};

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
    /// The site of the next instruction.
    pub site: Site,
    pub sites: Vec<(Position, Site)>,
    pub layout: Layout,
    pub tables: Vec<JumpTable>,
    pub table_targets: Vec<Label>,
    pub linked: Vec<u8>,
    /// Holds the bytes of all instructions that name no label.
    encoder: Encoder,
    here: Position,
}

impl Emitter {
    pub fn new(settings: &Settings) -> Self {
        Self {
            features: settings.features.on_host(),
            fault: settings.fault,
            site: Site {
                source: Source::default(),
                caller: Location::caller(),
                call: CallName {
                    stem: "",
                    suffix: Suffix::None,
                },
                step: 0,
                chooser: Location::caller(),
            },
            sites: Vec::new(),
            layout: Layout::default(),
            tables: Vec::new(),
            table_targets: Vec::new(),
            linked: Vec::new(),
            encoder: Encoder::new(64),
            here: Position::default(),
        }
    }

    pub fn clear(&mut self) {
        let mut bytes = self.encoder.take_buffer();
        bytes.clear();
        self.encoder.set_buffer(bytes);
        self.here = Position::default();
        self.site.source = Source::default();
        self.sites.clear();
        self.layout.clear();
        self.tables.clear();
        self.table_targets.clear();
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
        self.layout.bind(label, self.here);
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
    fn emit(&mut self, instruction: &Instruction, target: Option<Label>) {
        self.sites.push((
            self.here,
            Site {
                chooser: Location::caller(),
                ..self.site
            },
        ));
        self.site.step += 1;
        match target {
            Some(target) => self.defer(instruction, target),
            None => self.here.bytes += encode(&mut self.encoder, instruction, 0),
        }
    }
}

/// Appends an instruction to the encoder's buffer, and returns its length.
#[inline]
fn encode(encoder: &mut Encoder, instruction: &Instruction, address: u32) -> u32 {
    match encoder.encode(instruction, address.into()) {
        Ok(length) => length as u32,
        Err(error) => panic!("cannot encode {:?}: {error}", instruction.code()),
    }
}
