//! Why a plugin does not load, and why it stops.

/// Why a file is not a plugin that can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// It is sound as far as can be told, and a real engine may take it.
    #[error(
        "its code is of version {0}, and the core runs versions 9 to 13: \
         build it with spcomp 1.12, or run it on a SourcePawn that takes it"
    )]
    TooNew(u8),
    /// No machine takes it.
    #[error("{0}")]
    Invalid(String),
}

/// Leaves with a [`LoadError::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::pawn::LoadError::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use require;

/// An error at run time, in the words of the real machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum RunError {
    /// An allocation did not fit.
    #[error("Not enough space on the heap")]
    HeapLow,
    /// A frame did not fit.
    #[error("Not enough space on the stack")]
    StackLow,
    /// An address was outside the data, the heap and the stack. The real interpreter says
    /// "Invalid plugin address".
    #[error("Invalid memory access")]
    BadAddress,
    /// More was released than the heap held.
    #[error("Heap went below heap boundary")]
    HeapMin,
    /// A tracker held a size that the heap does not have.
    #[error("Tracker stack is out of bounds")]
    TrackerBounds,
    /// A divisor was zero.
    #[error("Divide by zero")]
    DivideByZero,
    /// The least integer was divided by -1.
    #[error("Integer overflow")]
    IntegerOverflow,
    /// `bounds` failed.
    #[error("Array index out-of-bounds (index {index}{})", limit(*.last))]
    Bounds {
        /// What PRI held.
        index: i32,
        /// The operand.
        last: i32,
    },
    /// A dimension was not positive, or the size overflowed.
    #[error("Dynamic array is too big")]
    ArrayTooBig,
    /// The only dimension was zero.
    #[error("Invalid array size")]
    InvalidArraySize,
    /// spshell has no native of that name.
    #[error("Native is not bound")]
    Unbound,
    /// `sysreq.c` of a native that exists only as an instruction.
    #[error("This native was not replaced")]
    NotReplaced,
    /// `assert_eq` was given these.
    #[error("Expected value {0:08x} to equal {1:08x}\n")]
    NotEqual(i32, i32),
    /// `report_error` was called.
    #[error("What the crab?!")]
    Reported,
    /// `printf` ran out of arguments.
    #[error("Wrong number of arguments")]
    TooFewArguments,
    /// `dynamic_native` was not given one argument.
    #[error("wrong param count")]
    WrongParamCount,
    /// A native was given a bad address.
    #[error("Could not read argument")]
    BadArgument,
    /// A native was given a value that names no function.
    #[error("Invalid function id: 0x{0:08x}")]
    BadFunction(i32),
}

fn limit(last: i32) -> String {
    match last.checked_add(1) {
        Some(limit) => format!(", limit {limit}"),
        None => String::new(),
    }
}
