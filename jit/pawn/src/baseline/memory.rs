//! Accesses through addresses that the plugin has computed.
//!
//! One comparison with HEA passes those in the data and the heap. The rest are checked against the
//! stack, out of line.

use tierdiff_languages::pawn::RunError;
use tierdiff_masm::Condition::{Above, AboveOrEqual, Below};
use tierdiff_masm::{Address, Gpr, Label, Operand, Sign, Size, Width};

use super::{Compiler, FRAME, HEAP, SlowPath, operand};
use crate::blocks::{self, BYTES, FROM, MOST_UNROLLED, SPARE, TO, at};
use crate::host::MARGIN;
use crate::steps::Input;

/// An access that is not below HEA.
pub struct Check {
    first: Gpr,
    /// All 64 bits hold the address of its last byte, or of the only one that is checked.
    last: Gpr,
    passed: Label,
}

impl Compiler<'_> {
    fn check(&mut self, first: Gpr, last: Gpr) {
        let passed = self.masm.label();
        let elsewhere = self.slow_path(SlowPath::Stack(Check {
            first,
            last,
            passed,
        }));
        self.masm.branch64(AboveOrEqual, last, HEAP, elsewhere);
        self.masm.bind(passed);
    }

    /// Checks a number of bytes that is not zero.
    fn check_range(&mut self, first: Gpr, bytes: Operand) {
        match bytes {
            Operand::Imm(bytes) => self
                .masm
                .lea64(SPARE, Address::new(first, bytes as i32 - 1)),
            _ => {
                self.masm.sub32(SPARE, bytes, 1);
                self.masm.add64(SPARE, SPARE, first);
            }
        }
        self.check(first, SPARE);
    }

    pub(super) fn check_in_stack(
        &mut self,
        Check {
            first,
            last,
            passed,
        }: Check,
    ) {
        let invalid = self.gateway.error(self.masm, RunError::BadAddress);
        self.masm
            .branch64(AboveOrEqual, last, self.stack_top, invalid);
        self.masm.lea32(SPARE, Address::new(FRAME, self.lowest));
        self.masm.branch32(Below, first, SPARE, invalid);
        self.masm.jump(passed);
    }

    fn checked(&mut self, address: Input) -> Address {
        let address = self.in_register(address, TO);
        self.check(address, address);
        at(address, 0)
    }

    pub(super) fn load(&mut self, to: Gpr, size: Size, address: Input) {
        let address = self.checked(address);
        self.masm
            .extend(size, Sign::Unsigned, Width::W32, to, address);
    }

    pub(super) fn store(&mut self, size: Size, [address, value]: [Input; 2]) {
        let (address, value) = (self.checked(address), operand(value));
        self.masm.store(size, address, value);
    }

    pub(super) fn allocate(&mut self, bytes: Operand) {
        self.masm
            .lea32(TO, Address::new(FRAME, self.lowest - MARGIN));
        self.masm.sub32(TO, TO, HEAP);
        self.fail_if(Above, bytes, TO, RunError::HeapLow);
        self.masm.add32(HEAP, HEAP, bytes);
    }

    pub(super) fn fill(&mut self, [address, value, bytes]: [Input; 3]) {
        if bytes == 0.into() {
            return;
        }
        self.masm.move32(TO, operand(address));
        self.masm.move32(FROM, operand(value));
        self.check_range(TO, operand(bytes));
        if let Input::Constant(bytes @ 0..=MOST_UNROLLED) = bytes {
            return (0..bytes / 4).for_each(|cell| self.masm.store32(at(TO, 4 * cell), FROM));
        }
        self.masm.move32(BYTES, operand(bytes));
        blocks::fill(self.masm);
    }

    pub(super) fn copy(&mut self, [to, from]: [Input; 2], bytes: i32, relocates: bool) {
        for (register, address) in [(TO, to), (FROM, from)] {
            self.masm.move32(register, operand(address));
            self.check_range(register, bytes.into());
        }
        if bytes <= MOST_UNROLLED && !relocates {
            for (offset, size) in blocks::pieces(bytes, Size::S64) {
                self.masm.store(size, at(TO, offset), at(FROM, offset));
            }
            return;
        }
        self.masm.move32(BYTES, bytes);
        blocks::copy(self.masm, relocates);
    }
}
