//! The catalogue of named faults: deliberate bugs, each of a kind that real JITs have had, which
//! show that a campaign can find one. Each has a one-line hook where the code is emitted.

use std::fmt;
use std::str::FromStr;

macro_rules! catalogue {
    ($($variant:ident $name:literal $description:literal,)*) => {
        /// A deliberate bug in the core.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Fault {
            $(#[doc = $description] $variant,)*
        }

        impl Fault {
            /// The whole catalogue.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What the command line calls it.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What goes wrong, in one line.
            pub const fn description(self) -> &'static str {
                [$($description),*][self as usize]
            }
        }
    };
}

catalogue! {
    ClzWidth "clz-width" "A 32-bit count of leading zeros is done on the whole 64-bit register",
    RotateMask "rotate-mask" "The constant count of a 64-bit rotation keeps only five bits",
    Imm32Sign "imm32-sign" "64-bit arithmetic sign-extends a constant between 2^31 and 2^32",
    FloatNeParity "float-ne-parity" "Float != ignores the parity flag, so it is false for a NaN",
    AbiArgumentRegister "abi-argument-register" "A Microsoft x64 argument takes the next free register of its bank, as in System V",
    AbiStructResult "abi-struct-result" "A Microsoft x64 call returns a 16-byte struct in registers, as in System V",
    AbiCalleeSaved "abi-callee-saved" "A Microsoft x64 function keeps only the registers that System V keeps",
    AbiHalfVector "abi-half-vector" "Only the low 64 bits of a callee-saved float register are restored",
    AbiShadowSpace "abi-shadow-space" "A call without stack arguments leaves no shadow space",
    AbiStackAlignment "abi-stack-alignment" "The stack arguments of a call are not padded to 16 bytes",
    AbiFrameLink "abi-frame-link" "rbp does not point at the caller's frame during a call to the host",
    LazyLocal "lazy-local" "A local that was read earlier shows the value of a later local.set",
    DivShift "div-shift" "Signed division by a power of two is a bare shift, which rounds down",
    InlineStaleLocals "inline-stale-locals" "The locals of an inlined function are not zeroed again by its next call",
    FoldShiftWidth "fold-shift-width" "A 64-bit shift or rotation of constants is folded at 32 bits",
    FoldZeroSign "fold-zero-sign" "A float x + 0 is folded to x, which is wrong for -0",
    MirrorUnsigned "mirror-unsigned" "An unsigned <= with its constant on the left is mirrored to >",
    NumberShiftSign "number-shift-sign" "Value numbering takes signed and unsigned right shifts for the same",
    ForwardAlias "forward-alias" "A stored value is forwarded past a store through another address",
    RangeOverflow "range-overflow" "The range of a 32-bit sum with a large constant survives its overflow",
    RangeOffByOne "range-off-by-one" "Range analysis reads a signed <= as <",
    MagicCorrection "magic-correction" "Unsigned division by multiplication lacks its correction step",
    HoistWritten "hoist-written" "A load leaves a loop that writes there outside its first block",
    DeadTrap "dead-trap" "An unused division or truncation is dropped together with its trap",
    FoldPastStore "fold-past-store" "A load becomes a memory operand of an instruction after a store",
    JsOverflow "js-overflow" "Speculative code adds and subtracts int32s without a guard for overflow",
    JsMinusZero "js-minus-zero" "Speculative int32 arithmetic has no guard for a result of -0",
    JsUnsigned "js-unsigned" "Speculative code keeps the result of >>> as an int32 though its top bit is set",
    JsWideProduct "js-wide-product" "A product that is truncated later wraps at 32 bits, though it may be rounded first",
    JsExitDouble "js-exit-double" "An exit hands a double to the lower tier as an int32",
    JsExitResume "js-exit-resume" "An exit resumes after the operation whose guard failed",
    JsExitInlined "js-exit-inlined" "An exit from an inlined function returns undefined for that call",
    JsCacheShape "js-cache-shape" "The cache of an own property serves objects of every shape",
    JsCacheInherited "js-cache-inherited" "The cache of an inherited property keeps the value that it first saw",
    JsCacheClamp "js-cache-clamp" "The cache of a store to a Uint8ClampedArray wraps an int32",
    JsStalePointer "js-stale-pointer" "The collector does not rewrite the pointers in machine code",
    JsStaleSlot "js-stale-slot" "The collector misses the last pointer in each optimised frame",
    RegexIndexRestore "regex-index-restore" "The position is not restored when an iteration of a counted group fails",
    RegexStaleCapture "regex-stale-capture" "An iteration of a quantified group keeps the captures of the one before",
    RegexCaseMask "regex-case-mask" "A merged comparison that ignores case masks bit 5 of characters that are no letters",
    RegexPairStep "regex-pair-step" "A greedy loop under flag u gives back half of a surrogate pair",
    PawnIncAlt "pawn-inc-alt" "The Pawn interpreter's `inc.alt` and `dec.alt` change PRI",
    PawnSwitchBase "pawn-switch-base" "A Pawn jump table forgets to subtract a first case that is negative",
    PawnScopeRestore "pawn-scope-restore" "In baseline Pawn code, `heap.restore` of a nested scope also releases the one around it",
    PawnFlooredDivide "pawn-floored-divide" "Optimised Pawn code rounds a quotient down, as classic Pawn does",
    ScanZero "scan-zero" "Without lzcnt or bmi1, a count of zeros in 0 leaves its register as it was",
    MultiplyByte "multiply-byte" "A factor of 128 is encoded as a signed byte",
    ShiftByZero "shift-by-zero" "A shift by the constant 0 is dropped together with its move to the result",
    BorrowedCount "borrowed-count" "After a shift that borrows rcx for its count, only 32 bits of rcx come back",
    DivideClobber "divide-clobber" "A division loses the value that lives in rdx",
    StickyBit "sticky-bit" "A large unsigned 64-bit integer is halved for a conversion without its lowest bit",
    CeilZeroSign "ceil-zero-sign" "Without SSE4.1, a ceiling of -0 loses its sign",
    ExtremumZeros "extremum-zeros" "The minimum or maximum of 0 and -0 is one of its operands, whichever",
    NegatedDisplacement "negated-displacement" "A subtraction of -2^31 becomes a lea of its negation, which wraps",
    TruncateLeast "truncate-least" "The least integer counts as out of range in a truncation",
    RemainderOverflow "remainder-overflow" "The remainder of the least integer by -1 traps",
    TestByte "test-byte" "A test with the mask 256 is narrowed to a byte",
    ShiftSum "shift-sum" "Two shifts the same way are combined, though their sum passes the width",
    ExtendTwice "extend-twice" "A zero extension of a sign extension is taken for the latter alone",
    RangeSignedLoad "range-signed-load" "A narrow signed load gets the range of an unsigned one",
    JsRemainderZero "js-remainder-zero" "A negative int32 with no remainder gives 0 and not -0",
    JsTruthyNan "js-truthy-nan" "A double is true unless it equals zero, so that NaN is",
    JsWrapFraction "js-wrap-fraction" "A truncation is moved before a sum or product with a fractional constant",
    JsWrapHuge "js-wrap-huge" "A double of 2^63 or more becomes the int32 0",
    RegexLookCapture "regex-look-capture" "Backtracking past a lookaround keeps the captures inside it",
    RegexLazyLimit "regex-lazy-limit" "A lazy quantifier with a limit takes one character too many",
    RegexReferenceEnd "regex-reference-end" "A back-reference cannot reach the end of the subject",
    PawnCopyTail "pawn-copy-tail" "A long copy leaves out the bytes after its last whole cell",
    PawnFillHalf "pawn-fill-half" "The vector loop of a long fill writes only the first of its two halves",
}

impl Fault {
    /// Whether it breaks a calling convention. That need not change any program's result, so it
    /// takes a check of the convention itself to be sure of finding it.
    pub fn breaks_convention(self) -> bool {
        self.name().starts_with("abi-")
    }

    /// The one language that it is in, which its name starts with. Wasm has all the others.
    pub fn language(self) -> Option<&'static str> {
        let (prefix, _) = self.name().split_once('-')?;
        ["js", "pawn", "regex"].contains(&prefix).then_some(prefix)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        let fault = Self::ALL.iter().find(|fault| fault.name() == name);
        fault.copied().ok_or_else(|| UnknownFault(name.to_owned()))
    }
}

/// A name that is not in the catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownFault(String);

impl fmt::Display for UnknownFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Fault::ALL.iter().map(|fault| fault.name()).collect();
        write!(
            f,
            "no fault is named `{}`; the faults are {}",
            self.0,
            names.join(", ")
        )
    }
}

impl std::error::Error for UnknownFault {}
