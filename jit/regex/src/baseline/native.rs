//! The ways between Rust and a pattern's machine code.

use super::{Needs, STATE, emit};
use crate::machine::{Error, STACK_BYTES, UNSET, captures};
use crate::subject::{Comparison, Subject};
use crate::term::Lowered;
use std::num::NonZeroU64;
use std::{io, slice};
use tierdiff_jit_common::{Convention, Pages, Settings};
use tierdiff_languages::regex::Captures;
use tierdiff_masm::{Address, CodeMemory, MacroAssembler};

/// What code is told of a search. Its slots follow.
#[repr(C)]
pub struct Header {
    pub subject: *const u8,
    pub length: usize,
    pub start: usize,
    pub stack_top: *mut u8,
    pub stack_limit: *mut u8,
    pub tables: *const u8,
    pub steps: u64,
    pub skip_copy: *const (),
}

pub fn header(field_offset: usize) -> Address {
    Address::new(STATE, field_offset as i32)
}

/// What code returns.
pub struct Status;

impl Status {
    pub const NO_MATCH: u32 = 0;
    pub const MATCH: u32 = 1;
    pub const OUT_OF_STEPS: u32 = 2;
    pub const STACK_FULL: u32 = 3;
}

/// A pattern's code for one width of subject.
pub struct Code {
    entry: *const u8,
    groups: u32,
    needs: Needs,
}

pub struct Native {
    masm: MacroAssembler,
    convention: Convention,
    memory: CodeMemory,
    stack: Pages,
    /// A [`Header`] and the slots.
    state: Vec<u32>,
}

impl Native {
    pub fn new(settings: &Settings) -> io::Result<Self> {
        Ok(Self {
            masm: MacroAssembler::new(&settings.for_masm()),
            convention: settings.convention,
            memory: CodeMemory::default(),
            stack: Pages::with_guard(STACK_BYTES)?,
            state: Vec::new(),
        })
    }

    pub fn reset(&mut self, settings: &Settings) {
        self.masm.configure(&settings.for_masm());
        self.convention = settings.convention;
        self.memory.reset();
    }

    pub fn compile(&mut self, pattern: &Lowered, wide: bool) -> io::Result<Code> {
        self.masm.clear();
        let needs = emit(&mut self.masm, pattern, wide, self.convention);
        let entry = self.memory.install(self.masm.link().bytes())?;
        Ok(Code {
            entry,
            groups: pattern.groups,
            needs,
        })
    }

    /// # Safety
    ///
    /// `code` comes from [`Self::compile`] since the last reset, for the subject's width. The
    /// subject is shorter than 2^31, and `start` is at most its length.
    pub unsafe fn find(
        &mut self,
        code: &Code,
        subject: Subject<'_>,
        start: usize,
        steps: NonZeroU64,
    ) -> Result<Option<Captures>, Error> {
        const HEADER_SLOTS: usize = size_of::<Header>() / size_of::<u32>();
        let room = STACK_BYTES
            .checked_sub(code.needs.stack_bytes)
            .ok_or(Error::StackFull)?;
        let stack_top = self.stack.as_mut_ptr_range().end;
        let header = Header {
            subject: match subject {
                Subject::Latin1(units) => units.as_ptr(),
                Subject::Utf16(units) => units.as_ptr().cast(),
            },
            length: subject.len(),
            start,
            stack_top,
            stack_limit: stack_top.wrapping_sub(room),
            tables: code.needs.tables.as_ptr(),
            steps: steps.get(),
            skip_copy: match self.convention {
                Convention::SystemV => skip_copy_system_v as *const (),
                Convention::Microsoft => skip_copy_microsoft as *const (),
            },
        };
        self.state.clear();
        self.state
            .resize(HEADER_SLOTS + 2 * code.needs.cells as usize, UNSET);
        let state = self.state.as_mut_ptr().cast::<Header>();
        type SystemV = unsafe extern "sysv64" fn(*mut Header) -> u32;
        type Microsoft = unsafe extern "win64" fn(*mut Header) -> u32;
        // SAFETY: `state` has room for the header and every cell of the code, which is a function
        // of this convention. It reads only inside the subject and its tables, and stays above the
        // stack's limit but for the bytes that were left for it.
        let status = unsafe {
            state.write_unaligned(header);
            match self.convention {
                Convention::SystemV => std::mem::transmute::<*const u8, SystemV>(code.entry)(state),
                Convention::Microsoft => {
                    std::mem::transmute::<*const u8, Microsoft>(code.entry)(state)
                }
            }
        };
        match status {
            Status::NO_MATCH => Ok(None),
            Status::MATCH => Ok(Some(captures(&self.state[HEADER_SLOTS..], code.groups))),
            Status::OUT_OF_STEPS => Err(Error::OutOfSteps),
            _ => Err(Error::StackFull),
        }
    }
}

/// The last argument of [`Header::skip_copy`].
pub fn mode_bits(how: Comparison, wide: bool) -> u32 {
    let bits = [wide, how.backward, how.unicode, how.ignore_case];
    bits.into_iter()
        .rfold(0, |all, bit| all << 1 | u32::from(bit))
}

macro_rules! skip_copy {
    ($($name:ident $convention:literal)*) => {$(
        /// [`Subject::skip_copy`] for the range in a group's cell; [`UNSET`] if there is no copy.
        unsafe extern $convention fn $name(units: *const u8, length: usize, group: u64, at: usize, mode: u32) -> u32 {
            let [wide, backward, unicode, ignore_case] = std::array::from_fn(|bit| mode >> bit & 1 == 1);
            // SAFETY: code passes on the subject of its header, which `Native::find` has borrowed.
            let subject = unsafe {
                match wide {
                    true => Subject::Utf16(slice::from_raw_parts(units.cast(), length)),
                    false => Subject::Latin1(slice::from_raw_parts(units, length)),
                }
            };
            let captured = group as u32 as usize..(group >> 32) as usize;
            let beyond = subject.skip_copy(captured, at, Comparison { backward, unicode, ignore_case });
            beyond.map_or(UNSET, |beyond| beyond as u32)
        }
    )*};
}

skip_copy!(skip_copy_system_v "sysv64" skip_copy_microsoft "win64");
