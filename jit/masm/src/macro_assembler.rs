//! The operations, in the forms that take the operator and the width as values.

use std::panic::Location;

use iced_x86::Code;

use crate::emitter::Emitter;
use crate::fault::Fault;
use crate::layout::Label;
use crate::linked::Linked;
use crate::operands::{Address, FloatOperand, Operand, Precision, Sign, Size, Width};
use crate::operations::{AluOp, Division, FloatBinary, FloatUnary, OutOfRange, Shift, UnaryOp};
use crate::predicate::Predicate;
use crate::registers::{Fpr, Gpr, Reg};
use crate::settings::Settings;
use crate::site::{CallName, Source, Suffix};

/// Turns operations into x86_64 code.
///
/// The destination comes first. Every operation keeps these promises:
/// - Any operands may be the same register, and an address may use the destination.
/// - It changes only its destination, the flags and [`RegSet::SCRATCH`](crate::RegSet::SCRATCH),
///   even where the instruction insists on rcx, rax or rdx.
/// - At 32 bits, it ignores the high half of its inputs and clears that of its result.
pub struct MacroAssembler {
    emitter: Emitter,
}

impl From<Size> for Suffix {
    #[inline]
    fn from(size: Size) -> Self {
        Self::Bits(size.bits())
    }
}

impl From<Width> for Suffix {
    #[inline]
    fn from(width: Width) -> Self {
        Self::Bits(width.bits())
    }
}

impl From<Precision> for Suffix {
    #[inline]
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::Single => Self::Float,
            Precision::Double => Self::Double,
        }
    }
}

/// Starting, labelling and finishing code.
impl MacroAssembler {
    /// An empty assembler. Features that the host lacks are switched off.
    pub fn new(settings: &Settings) -> Self {
        Self {
            emitter: Emitter::new(settings),
        }
    }

    /// Takes other settings for the code from here on.
    pub fn configure(&mut self, settings: &Settings) {
        self.emitter.configure(settings);
    }

    /// Forgets all code and labels, and keeps the buffers.
    pub fn clear(&mut self) {
        self.emitter.clear();
    }

    /// Whether this deliberate bug is switched on.
    #[inline]
    pub fn has_fault(&self, fault: Fault) -> bool {
        self.emitter.has_fault(fault)
    }

    /// Names the operation that the instructions from here on belong to.
    #[inline]
    pub fn set_source(&mut self, source: Source) {
        self.emitter.origins.source = source;
    }

    /// How many instructions have been emitted.
    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.emitter.origins.instruction_count()
    }

    /// A new label, to be bound once.
    #[inline]
    pub fn label(&mut self) -> Label {
        self.emitter.label()
    }

    /// Makes `label` stand for the next instruction.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.emitter.bind(label);
    }

    /// A new label for the next instruction.
    #[inline]
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Finishes the code; [`Self::clear`] starts the next. Panics if a label in use is not bound.
    pub fn link(&mut self) -> Linked<'_> {
        self.emitter.link();
        Linked(&self.emitter)
    }

    /// Starts the site of a public operation.
    #[track_caller]
    #[inline(always)]
    fn begin(&mut self, stem: &'static str, suffix: impl Into<Suffix>) -> &mut Emitter {
        let name = CallName {
            stem,
            suffix: suffix.into(),
        };
        self.emitter.origins.begin_call(name, Location::caller());
        &mut self.emitter
    }

    /// As [`Self::begin`], with the stem for a comparison or that for a bit test.
    #[track_caller]
    #[inline(always)]
    fn begin_asking(
        &mut self,
        [compare, test]: [&'static str; 2],
        predicate: &Predicate,
    ) -> &mut Emitter {
        match *predicate {
            Predicate::Compare(size, ..) => self.begin(compare, size),
            Predicate::Test(size, ..) => self.begin(test, size),
            Predicate::Float(precision, ..) => self.begin(compare, precision),
            Predicate::Fit(width, ..) => self.begin(compare, width),
        }
    }
}

/// Moving data.
impl MacroAssembler {
    /// `dst = src`.
    #[track_caller]
    #[inline]
    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<Operand>) {
        self.begin("move", width).mov(width, dst, src.into());
    }

    /// `dst = pointer`, in a form that can be rewritten when its object moves. It joins
    /// [`Linked::relocations`].
    #[track_caller]
    #[inline]
    pub fn move_relocatable(&mut self, dst: Gpr, pointer: u64) {
        self.begin("move_relocatable", Suffix::None)
            .mov_relocatable(dst, pointer);
    }

    /// Widens the low bits of `src`. This is also how narrow integers are loaded.
    #[track_caller]
    #[inline]
    pub fn extend(&mut self, from: Size, sign: Sign, to: Width, dst: Gpr, src: impl Into<Operand>) {
        let stem = ["sign_extend", "zero_extend"][sign as usize];
        self.begin(stem, from)
            .extend(from, sign, to, dst, src.into());
    }

    /// Writes the low bits of `src` to memory.
    #[track_caller]
    #[inline]
    pub fn store(&mut self, size: Size, dst: Address, src: impl Into<Operand>) {
        self.begin("store", size).store(size, dst, src.into());
    }

    /// Computes an address without reading from it.
    #[track_caller]
    #[inline]
    pub fn lea(&mut self, width: Width, dst: Gpr, src: Address) {
        self.begin("lea", width).lea(width, dst, src);
    }

    /// `dst = src`, bit for bit.
    #[track_caller]
    #[inline]
    pub fn move_fp(&mut self, precision: Precision, dst: Fpr, src: impl Into<FloatOperand>) {
        self.begin("move", precision)
            .move_float(precision, dst, src.into());
    }

    /// Writes a float to memory, bit for bit.
    #[track_caller]
    #[inline]
    pub fn store_fp(&mut self, precision: Precision, dst: Address, src: impl Into<FloatOperand>) {
        self.begin("store", precision)
            .store_float(precision, dst, src.into());
    }

    /// The float with the bits of an integer.
    #[track_caller]
    #[inline]
    pub fn bits_to_fp(&mut self, precision: Precision, dst: Fpr, src: impl Into<Operand>) {
        self.begin("move_bits_to", precision)
            .bits_to_float(precision, dst, src.into());
    }

    /// The integer with the bits of a float.
    #[track_caller]
    #[inline]
    pub fn fp_to_bits(&mut self, precision: Precision, dst: Gpr, src: impl Into<FloatOperand>) {
        self.begin("move_bits_from", precision)
            .float_to_bits(precision, dst, src.into());
    }

    /// Writes all of a register to memory: 8 bytes, or the 16 of a float register.
    #[track_caller]
    #[inline]
    pub fn save_register(&mut self, dst: Address, src: Reg) {
        self.begin("save_register", Suffix::None).save(dst, src);
    }

    /// Undoes [`Self::save_register`].
    #[track_caller]
    #[inline]
    pub fn restore_register(&mut self, dst: Reg, src: Address) {
        self.begin("restore_register", Suffix::None)
            .restore(dst, src);
    }

    /// Copies 64 bits for each `(destination, source)`, as if all at once. No two may share a
    /// destination. The slice is left in no useful state.
    #[track_caller]
    #[inline]
    pub fn shuffle(&mut self, moves: &mut [(Reg, Reg)]) {
        self.begin("shuffle", Suffix::None).shuffle(moves);
    }
}

/// Integers.
impl MacroAssembler {
    /// `dst = lhs op rhs`.
    #[track_caller]
    #[inline]
    pub fn alu(
        &mut self,
        op: AluOp,
        width: Width,
        dst: Gpr,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) {
        self.begin(op.name(), width)
            .alu(op, width, dst, lhs.into(), rhs.into());
    }

    /// `*dst = *dst op src`, at any size.
    #[track_caller]
    #[inline]
    pub fn alu_in_memory(
        &mut self,
        op: AluOp,
        size: impl Into<Size>,
        dst: Address,
        src: impl Into<Operand>,
    ) {
        let size = size.into();
        self.begin(op.name(), size)
            .alu_in_memory(op, size, dst, src.into());
    }

    /// `dst = value op count`.
    #[track_caller]
    #[inline]
    pub fn shift(
        &mut self,
        op: Shift,
        width: Width,
        dst: Gpr,
        value: impl Into<Operand>,
        count: impl Into<Operand>,
    ) {
        self.begin(op.name(), width)
            .shift(op, width, dst, value.into(), count.into());
    }

    /// `dst = lhs op rhs`. The CPU faults on a zero divisor, and on the least signed number with
    /// -1 (for the remainder too), so the caller rules those out.
    #[track_caller]
    #[inline]
    pub fn divide(
        &mut self,
        op: Division,
        width: Width,
        dst: Gpr,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) {
        self.begin(op.name(), width)
            .divide(op, width, dst, lhs.into(), rhs.into());
    }

    /// `dst` = the high half of the 128-bit product.
    #[track_caller]
    #[inline]
    pub fn multiply_high(
        &mut self,
        sign: Sign,
        dst: Gpr,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
    ) {
        self.begin(["mul_high", "umul_high"][sign as usize], Width::W64)
            .multiply_high(sign, dst, lhs.into(), rhs.into());
    }

    /// `dst = op src`.
    #[track_caller]
    #[inline]
    pub fn unary(&mut self, op: UnaryOp, width: Width, dst: Gpr, src: impl Into<Operand>) {
        self.begin(op.name(), width)
            .unary(op, width, dst, src.into());
    }
}

/// Floats.
impl MacroAssembler {
    /// `dst = lhs op rhs`.
    #[track_caller]
    #[inline]
    pub fn fp_binary(
        &mut self,
        op: FloatBinary,
        precision: Precision,
        dst: Fpr,
        lhs: impl Into<FloatOperand>,
        rhs: impl Into<FloatOperand>,
    ) {
        self.begin(op.name(), precision)
            .float_binary(op, precision, dst, lhs.into(), rhs.into());
    }

    /// `dst = op src`.
    #[track_caller]
    #[inline]
    pub fn fp_unary(
        &mut self,
        op: FloatUnary,
        precision: Precision,
        dst: Fpr,
        src: impl Into<FloatOperand>,
    ) {
        self.begin(op.name(), precision)
            .float_unary(op, precision, dst, src.into());
    }

    /// Converts a float to the other precision.
    #[track_caller]
    #[inline]
    pub fn change_precision(&mut self, from: Precision, dst: Fpr, src: impl Into<FloatOperand>) {
        self.begin(["promote", "demote"][from as usize], from)
            .change_precision(from, dst, src.into());
    }

    /// The float that is nearest to an integer.
    #[track_caller]
    #[inline]
    pub fn int_to_fp(
        &mut self,
        from: (Sign, Width),
        to: Precision,
        dst: Fpr,
        src: impl Into<Operand>,
    ) {
        let (sign, width) = from;
        let stems = [
            ["convert_int32_to", "convert_int64_to"],
            ["convert_uint32_to", "convert_uint64_to"],
        ];
        self.begin(stems[sign as usize][width as usize], to)
            .int_to_float(width, sign, to, dst, src.into());
    }

    /// The whole part of a float.
    #[track_caller]
    #[inline]
    pub fn truncate(
        &mut self,
        from: Precision,
        to: (Sign, Width),
        dst: Gpr,
        src: impl Into<FloatOperand>,
        out_of_range: OutOfRange,
    ) {
        let stems = [
            ["truncate_float_to_int", "truncate_float_to_uint"],
            ["truncate_double_to_int", "truncate_double_to_uint"],
        ];
        self.begin(stems[from as usize][to.0 as usize], to.1)
            .truncate(from, to, dst, src.into(), out_of_range);
    }

    /// The whole part of a double, modulo 2^32. A NaN or an infinity gives 0.
    #[track_caller]
    #[inline]
    pub fn truncate_wrapping(&mut self, dst: Gpr, src: impl Into<FloatOperand>) {
        self.begin("truncate_wrapping", Precision::Double)
            .truncate_wrapping(dst, src.into());
    }
}

/// Predicates.
impl MacroAssembler {
    /// Jumps if the predicate holds.
    #[track_caller]
    #[inline]
    pub fn branch(&mut self, predicate: Predicate, target: Label) {
        self.begin_asking(["branch", "branch_test"], &predicate)
            .branch(&predicate, target);
    }

    /// Jumps if `index + reach` is more than the 64 bits at `length`. All three are unsigned, and
    /// the sum must not wrap.
    #[track_caller]
    #[inline]
    pub fn branch_if_past(
        &mut self,
        index: impl Into<Operand>,
        reach: i64,
        length: Address,
        target: Label,
    ) {
        self.begin("branch_if_past", Suffix::None).branch_if_past(
            index.into(),
            reach,
            length,
            target,
        );
    }

    /// `dst = 1` if the predicate holds, else 0.
    #[track_caller]
    #[inline]
    pub fn set(&mut self, dst: Gpr, predicate: Predicate) {
        self.begin_asking(["compare", "test"], &predicate)
            .set(dst, &predicate);
    }

    /// `dst = if predicate { then } else { otherwise }`. Memory is read for both.
    #[track_caller]
    #[inline]
    pub fn select(
        &mut self,
        width: Width,
        dst: Gpr,
        predicate: Predicate,
        then: impl Into<Operand>,
        otherwise: impl Into<Operand>,
    ) {
        self.begin("select", width)
            .select(width, dst, &predicate, [then.into(), otherwise.into()]);
    }

    /// As [`Self::select`], for floats.
    #[track_caller]
    #[inline]
    pub fn select_fp(
        &mut self,
        precision: Precision,
        dst: Fpr,
        predicate: Predicate,
        then: impl Into<FloatOperand>,
        otherwise: impl Into<FloatOperand>,
    ) {
        let arms = [then.into(), otherwise.into()];
        self.begin("select", precision)
            .select_float(precision, dst, &predicate, arms);
    }
}

/// Control and the stack.
impl MacroAssembler {
    /// Jumps to a label.
    #[track_caller]
    #[inline]
    pub fn jump(&mut self, target: Label) {
        self.begin("jump", Suffix::None).jump(target);
    }

    /// Jumps to the address that is the operand's value.
    #[track_caller]
    #[inline]
    pub fn jump_to(&mut self, target: impl Into<Operand>) {
        self.begin("jump_to", Suffix::None)
            .transfer_to(Code::Jmp_rm64, target.into());
    }

    /// Jumps to the target that the low 32 bits of `index` pick. The caller checks the range.
    #[track_caller]
    #[inline]
    pub fn jump_table(
        &mut self,
        index: impl Into<Operand>,
        targets: impl IntoIterator<Item = Label>,
    ) {
        self.begin("jump_table", Suffix::None)
            .jump_table(index.into(), targets);
    }

    /// Calls a label.
    #[track_caller]
    #[inline]
    pub fn call(&mut self, target: Label) {
        self.begin("call", Suffix::None)
            .transfer(Code::Call_rel32_64, target);
    }

    /// Calls the address that is the operand's value.
    #[track_caller]
    #[inline]
    pub fn call_to(&mut self, target: impl Into<Operand>) {
        self.begin("call_to", Suffix::None)
            .transfer_to(Code::Call_rm64, target.into());
    }

    /// `dst` = the address at which a label runs.
    #[track_caller]
    #[inline]
    pub fn label_address(&mut self, dst: Gpr, label: Label) {
        self.begin("label_address", Suffix::None)
            .label_address(dst, label);
    }

    /// Returns to the caller.
    #[track_caller]
    #[inline]
    pub fn ret(&mut self) {
        self.begin("ret", Suffix::None).bare(Code::Retnq);
    }

    /// Pushes a whole register.
    #[track_caller]
    #[inline]
    pub fn push(&mut self, src: Gpr) {
        self.begin("push", Suffix::None).push(src);
    }

    /// Pops a whole register.
    #[track_caller]
    #[inline]
    pub fn pop(&mut self, dst: Gpr) {
        self.begin("pop", Suffix::None).pop(dst);
    }

    /// Saves rbp and points it at the saved value, which links the new frame to its caller's.
    #[track_caller]
    #[inline]
    pub fn enter_frame(&mut self) {
        let emitter = self.begin("enter_frame", Suffix::None);
        emitter.push(Gpr::Rbp);
        emitter.mov(Width::PTR, Gpr::Rbp, Gpr::Rsp.into());
    }

    /// Undoes [`Self::enter_frame`], wherever rsp is.
    #[track_caller]
    #[inline]
    pub fn leave_frame(&mut self) {
        self.begin("leave_frame", Suffix::None).bare(Code::Leaveq);
    }

    /// Stops in the debugger, or with SIGTRAP if there is none.
    #[track_caller]
    #[inline]
    pub fn breakpoint(&mut self) {
        self.begin("breakpoint", Suffix::None).bare(Code::Int3);
    }
}
