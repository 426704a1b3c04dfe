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
pub(crate) use self::arguments::GPRS;
use crate::encoding::Encoding;
use crate::fault::Fault;
use crate::layout::{Label, Layout, Position};
use crate::mutation::Emitted;
use crate::settings::{CpuFeatures, Instruments, Settings};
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
    /// `None` unless there are some.
    instruments: Option<Instruments>,
    /// Whether the comparison that is being emitted asks only about equality.
    is_symmetric: bool,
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
        let mut emitter = Self {
            features: CpuFeatures::NONE,
            fault: None,
            instruments: None,
            is_symmetric: false,
            origins: Origins::default(),
            layout: Layout::default(),
            tables: Vec::new(),
            table_targets: Vec::new(),
            relocations: Vec::new(),
            linked: Vec::new(),
            plain: Vec::new(),
            encoding: Encoding::new(),
        };
        emitter.configure(settings);
        emitter
    }

    pub fn configure(&mut self, settings: &Settings) {
        let Instruments { mutants, trace } = &settings.instruments;
        (self.features, self.fault) = (settings.features.on_host(), settings.fault);
        self.instruments =
            (!mutants.is_empty() || trace.is_some()).then(|| settings.instruments.clone());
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
        match self.instruments {
            None => self.encode(instruction, target, Location::caller()),
            Some(_) => self.encode_instrumented(instruction, target, Location::caller()),
        }
    }

    #[inline(always)]
    fn encode(
        &mut self,
        instruction: &Instruction,
        target: Option<Label>,
        chooser: &'static Location<'static>,
    ) {
        self.origins.add_instruction(self.here(), chooser);
        match target {
            Some(target) => self.defer(instruction, target),
            None => self.encoding.append(instruction, &mut self.plain),
        }
    }

    #[cold]
    #[inline(never)]
    fn encode_instrumented(
        &mut self,
        instruction: &Instruction,
        target: Option<Label>,
        chooser: &'static Location<'static>,
    ) {
        let Some((instruments, (caller, call))) =
            self.instruments.as_ref().zip(self.origins.current_call())
        else {
            return self.encode(instruction, target, chooser);
        };
        let emitted = Emitted {
            caller,
            call,
            instruction,
            is_symmetric: self.is_symmetric,
        };
        if let Some(trace) = &instruments.trace {
            self.plain.extend(trace.mark(&emitted));
        }
        if let Some(instruction) = emitted.mutated(&instruments.mutants) {
            self.encode(&instruction, target, chooser);
        }
    }
}
