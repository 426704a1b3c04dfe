//! Trips through both calling conventions: Rust calls JIT code, which calls Rust.
//!
//! Each of the four hand-overs of a trip carries values of its own, so a mistake that the JIT code
//! makes both coming and going does not cancel out. Two shims watch the boundaries. They know the
//! conventions from the published documents, and not from the description that is under test.

mod code;
mod host;

use std::cell::UnsafeCell;
use std::io;
use std::ops::Range;

use tierdiff_masm::{CallingConvention, CodeMemory, Gpr, MacroAssembler, Reg, RegSet, Settings};

use self::code::{Record, Snapshot};
use self::host::{LOG, Log, Scalar};
pub use self::host::{SIGNATURES, Signature};

/// A convention of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// `extern "sysv64"`.
    SystemV,
    /// `extern "win64"`.
    Microsoft,
}

impl Abi {
    /// Both.
    pub const ALL: [Self; 2] = [Self::SystemV, Self::Microsoft];

    /// What Rust calls it.
    pub fn name(self) -> &'static str {
        ["sysv64", "win64"][self as usize]
    }

    fn description(self) -> &'static CallingConvention {
        match self {
            Self::SystemV => &CallingConvention::SYSTEM_V,
            Self::Microsoft => &CallingConvention::MICROSOFT_X64,
        }
    }

    /// What a callee must keep, besides rsp and rbp.
    fn nonvolatile(self) -> RegSet {
        use Gpr::*;
        match self {
            Self::SystemV => RegSet::of(&[Rbx, R12, R13, R14, R15], &[]),
            Self::Microsoft => RegSet::of(
                &[Rbx, Rsi, Rdi, R12, R13, R14, R15],
                &tierdiff_masm::Fpr::ALL[6..],
            ),
        }
    }

    /// The words above its return address that a callee may overwrite.
    fn shadow_words(self) -> i32 {
        [0, 4][self as usize]
    }
}

/// Which calls to make.
#[derive(Clone, Copy)]
pub struct Trip {
    /// The type of both calls.
    pub signature: &'static Signature,
    /// The convention of the call into JIT code.
    pub inward: Abi,
    /// The convention of the call out of it.
    pub outward: Abi,
}

/// Something that was looked at on a trip.
#[derive(Clone, Debug)]
pub struct Fact {
    /// What it is.
    pub subject: String,
    /// What the conventions ask for.
    pub expected: u128,
    /// What was seen.
    pub actual: u128,
}

/// Assembles and makes trips.
pub struct Course {
    tested: MacroAssembler,
    /// Assembles the shims, with no fault.
    trusted: MacroAssembler,
    memory: CodeMemory,
}

impl Course {
    /// A course whose JIT code is compiled under these settings.
    pub fn new(settings: &Settings) -> Self {
        Self {
            tested: MacroAssembler::new(settings),
            trusted: MacroAssembler::new(&Settings::default()),
            memory: CodeMemory::default(),
        }
    }

    /// Makes a trip, with values and canaries drawn from `random`.
    pub fn travel(&mut self, trip: Trip, random: impl FnMut() -> u64) -> io::Result<Vec<Fact>> {
        let mut record = UnsafeCell::new(Record::filled(random));
        let sent = record.get_mut().clone();
        let at = record.get() as i64;

        self.memory.reset();
        let mut install = |masm: &mut MacroAssembler| {
            let linked = masm.link();
            let length = linked.bytes().len() as u64;
            let start = self.memory.install(linked.bytes())? as u64;
            masm.clear();
            io::Result::Ok(start..start + length)
        };
        code::exit_shim(&mut self.trusted, trip, at);
        let exit_shim = install(&mut self.trusted)?;
        code::function(&mut self.tested, trip, at, &sent, exit_shim.start as i64);
        let function = install(&mut self.tested)?;
        code::entry_shim(&mut self.trusted, trip, at, function.start as i64);
        let entry_shim = install(&mut self.trusted)?;

        LOG.set(Log {
            reply: sent.host_returns,
            ..Log::default()
        });
        let caller = trip.signature.ends[trip.inward as usize].caller;
        let arguments = &sent.host_passes[..trip.signature.parameters.len()];
        // SAFETY: the code has this signature and convention, and writes only to the record and
        // its own frame, unless it has a bug, which is why this runs in a worker process.
        let returned = unsafe { caller(entry_shim.start as *const u8, arguments) };

        let mut facts = Facts::default();
        let (record, log) = (record.into_inner(), LOG.take());
        facts.of_stack(&record, &sent);
        facts.of_values(trip.signature, &record, &log, returned);
        facts.of_registers(trip, &record);
        facts.of_frames(&record, &log, [function, entry_shim]);
        Ok(facts.0)
    }
}

#[derive(Default)]
struct Facts(Vec<Fact>);

impl Facts {
    fn add<T: Into<u128>>(&mut self, subject: impl Into<String>, expected: T, actual: T) {
        self.0.push(Fact {
            subject: subject.into(),
            expected: expected.into(),
            actual: actual.into(),
        });
    }

    fn of_values(&mut self, signature: &Signature, record: &Record, log: &Log, returned: [u64; 2]) {
        let mut hand_over = |what: &str, whose: &str, types: &[Scalar], ends: [&[u64]; 2]| {
            for (at, scalar) in types.iter().enumerate() {
                let [sent, got] = ends.map(|end| end.get(at).map_or(0, |it| it & scalar.mask));
                self.add(format!("{what} {at} {whose}"), sent, got);
            }
        };
        let Signature {
            parameters, fields, ..
        } = signature;
        let inward = [&record.host_passes[..], &record.jit_received];
        hand_over("argument", "into JIT code", parameters, inward);
        let outward = [&record.jit_passes[..], &log.received];
        hand_over("argument", "out of JIT code", parameters, outward);
        let back_in = [&record.host_returns[..], &record.jit_got];
        hand_over("result field", "from the host", fields, back_in);
        let back_out = [&record.jit_returns[..], &returned];
        hand_over("result field", "from JIT code", fields, back_out);
    }

    fn of_registers(&mut self, trip: Trip, record: &Record) {
        let mut kept = |registers: RegSet, by: &str, [before, after]: &[Snapshot; 2]| {
            for register in registers.iter() {
                let name = match register {
                    Reg::Gpr(gpr) => format!("{gpr:?}"),
                    Reg::Fpr(fpr) => format!("{fpr:?}"),
                };
                let subject = format!("callee-saved {} across {by}", name.to_lowercase());
                self.add(subject, before.of(register), after.of(register));
            }
        };
        kept(code::FRAME, "JIT code", &record.around_jit);
        kept(trip.inward.nonvolatile(), "JIT code", &record.around_jit);
        kept(code::FRAME, "the host", &record.around_host);
        let relied_on = trip.outward.description().callee_saved;
        let relied_on = relied_on.intersection(RegSet::ALLOCATABLE);
        kept(relied_on, "the host", &record.around_host);

        if trip.inward == Abi::Microsoft && trip.signature.fields.len() > 1 {
            let [before, after] = &record.around_jit;
            let (given, returned) = (before.of(Gpr::Rcx.into()), after.of(Gpr::Rax.into()));
            self.add("the hidden result pointer in rax", given, returned);
        }
    }

    fn of_stack(&mut self, record: &Record, sent: &Record) {
        let at_call = record.host_entry_rsp.wrapping_add(8);
        self.add("stack alignment: rsp mod 16 at the call", 0, at_call % 16);
        for (at, (&before, &after)) in sent.locals.iter().zip(&record.locals).enumerate() {
            let subject = format!("shadow space: the caller's local {at} across the call");
            self.add(subject, before, after);
        }
    }

    fn of_frames(&mut self, record: &Record, log: &Log, code: [Range<u64>; 2]) {
        let jit_frame = record.around_host[0].of(Gpr::Rbp.into()) as u64;
        let frames = [("JIT", jit_frame), ("outer host", log.caller_frame)];
        for (step, ((whose, frame), code)) in frames.into_iter().zip(code).enumerate() {
            let [link, return_address] = log.frames.get(step).copied().unwrap_or_default();
            self.add(
                format!("frame walk: link to the {whose} frame"),
                frame,
                link,
            );
            let subject = format!("frame walk: whether the return address is in {whose} code");
            self.add(subject, true, code.contains(&return_address));
        }
    }
}
