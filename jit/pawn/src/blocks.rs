//! The loops that fill and copy memory. Their addresses have been checked.
//!
//! They change only [`TO`], [`FROM`], [`BYTES`], [`SPARE`] and xmm0.

use tierdiff_masm::Condition::{AboveOrEqual, Below};
use tierdiff_masm::{Address, AluOp, Fault, Fpr, Gpr, MacroAssembler, Scale, Sign, Size, Width};

use crate::gateway::MEMORY;

pub const TO: Gpr = Gpr::Rdi;
/// An address to copy from, or the value to fill with.
pub const FROM: Gpr = Gpr::Rsi;
pub const BYTES: Gpr = Gpr::R8;
pub const SPARE: Gpr = Gpr::R9;
const VECTOR: Fpr = Fpr::Xmm0;

/// Up to this many bytes, stores in a row are better than a loop.
pub const MOST_UNROLLED: i32 = 64;

/// A place in the plugin's memory.
pub const fn at(address: Gpr, offset: i32) -> Address {
    Address::indexed(MEMORY, address, Scale::One, offset)
}

/// Repeats `body` while `stride` bytes are left, and moves the `cursors` on after each time.
fn repeat(
    masm: &mut MacroAssembler,
    stride: i32,
    cursors: &[Gpr],
    body: impl FnOnce(&mut MacroAssembler),
) {
    let done = masm.label();
    masm.branch32(Below, BYTES, stride, done);
    let again = masm.here();
    body(masm);
    cursors
        .iter()
        .for_each(|&cursor| masm.add32(cursor, cursor, stride));
    masm.sub32(BYTES, BYTES, stride);
    masm.branch32(AboveOrEqual, BYTES, stride, again);
    masm.bind(done);
}

/// Fills whole cells.
pub fn fill(masm: &mut MacroAssembler) {
    // The first four cells become the vector for the rest, which pays only for a long run.
    let short = masm.label();
    masm.branch32(Below, BYTES, MOST_UNROLLED, short);
    (0..4).for_each(|cell| masm.store32(at(TO, 4 * cell), FROM));
    masm.restore_register(VECTOR.into(), at(TO, 0));
    repeat(masm, 32, &[TO], |masm| {
        let halves = 2 - i32::from(masm.has_fault(Fault::PawnFillHalf));
        (0..halves).for_each(|half| masm.save_register(at(TO, 16 * half), VECTOR.into()))
    });
    masm.bind(short);
    repeat(masm, 4, &[TO], |masm| masm.store32(at(TO, 0), FROM));
}

/// Copies bytes. If it `relocates`, it copies cells and adds the first address in [`TO`] to each.
pub fn copy(masm: &mut MacroAssembler, relocates: bool) {
    if relocates {
        masm.move32(SPARE, TO);
        return repeat(masm, 4, &[TO, FROM], |masm| {
            masm.store32(at(TO, 0), at(FROM, 0));
            masm.alu_in_memory(AluOp::Add, Size::S32, at(TO, 0), SPARE);
        });
    }
    repeat(masm, 16, &[TO, FROM], |masm| {
        masm.restore_register(VECTOR.into(), at(FROM, 0));
        masm.save_register(at(TO, 0), VECTOR.into());
    });
    let sizes = 2 - usize::from(masm.has_fault(Fault::PawnCopyTail));
    for size in [Size::S32, Size::S8].into_iter().take(sizes) {
        repeat(masm, size.bytes().into(), &[TO, FROM], |masm| {
            masm.extend(size, Sign::Unsigned, Width::W32, SPARE, at(FROM, 0));
            masm.store(size, at(TO, 0), SPARE);
        });
    }
}

/// The offset and size of each access of a short copy. The sizes are those of `widest` and below.
pub fn pieces(bytes: i32, widest: Size) -> impl Iterator<Item = (i32, Size)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let mut sizes = [widest, Size::S32, Size::S16, Size::S8].into_iter();
        let size = sizes.find(|size| i32::from(size.bytes()) <= bytes - done)?;
        done += i32::from(size.bytes());
        Some((done - i32::from(size.bytes()), size))
    })
}
