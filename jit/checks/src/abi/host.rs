//! The Rust ends of a trip: for each signature and convention, a function and a caller of such
//! functions. The Rust compiler is the authority on where their values go.

use std::arch::asm;
use std::cell::RefCell;
use std::fmt;
use std::hint::black_box;

use tierdiff_masm::Bank;

/// The longest chain of frames that is followed.
const MOST_FRAMES: usize = 8;

/// The type of a parameter, or of a field of a result.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    name: &'static str,
    pub(super) bank: Bank,
    /// The bits of a register or stack slot that count.
    pub(super) mask: u64,
}

/// The type of a function.
pub struct Signature {
    pub(super) parameters: &'static [Scalar],
    pub(super) fields: &'static [Scalar],
    /// By [`Abi`](super::Abi).
    pub(super) ends: [Ends; 2],
}

pub(super) struct Ends {
    pub callee: *const (),
    /// Calls code of this signature with these arguments, and gives the fields of its result.
    pub caller: unsafe fn(*const u8, &[u64]) -> [u64; 2],
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |scalars: &[Scalar]| Vec::from_iter(scalars.iter().map(|s| s.name)).join(", ");
        write!(f, "fn({})", list(self.parameters))?;
        match self.fields {
            [] => Ok(()),
            [only] => write!(f, " -> {}", only.name),
            fields => write!(f, " -> {{{}}}", list(fields)),
        }
    }
}

/// What the Rust ends of a trip share. They can have no parameter for it.
#[derive(Default)]
pub(super) struct Log {
    /// What the callee is to return.
    pub reply: [u64; 2],
    pub received: Vec<u64>,
    pub caller_frame: u64,
    /// From the callee outwards: each frame's link to the next, and its return address.
    pub frames: Vec<[u64; 2]>,
}

thread_local! {
    pub(super) static LOG: RefCell<Log> = RefCell::default();
}

trait Number: Copy {
    const SCALAR: Scalar;
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

trait Returned {
    const FIELDS: &[Scalar];
    fn to_fields(self) -> [u64; 2];
    fn from_fields(fields: [u64; 2]) -> Self;
}

macro_rules! numbers {
    ($($ty:ident $bank:ident $bits:ty;)*) => {$(
        impl Number for $ty {
            const SCALAR: Scalar = Scalar {
                name: stringify!($ty),
                bank: Bank::$bank,
                mask: <$bits>::MAX as u64,
            };

            fn to_word(self) -> u64 {
                <$bits>::from_le_bytes(self.to_le_bytes()).into()
            }

            fn from_word(word: u64) -> Self {
                Self::from_le_bytes((word as $bits).to_le_bytes())
            }
        }
    )*};
}

numbers! { i32 Gpr u32; i64 Gpr u64; f32 Fpr u32; f64 Fpr u64; }

#[repr(C)]
struct Pair<A, B>(A, B);

impl Returned for () {
    const FIELDS: &[Scalar] = &[];

    fn to_fields(self) -> [u64; 2] {
        [0; 2]
    }

    fn from_fields(_: [u64; 2]) {}
}

impl<A: Number> Returned for A {
    const FIELDS: &[Scalar] = &[A::SCALAR];

    fn to_fields(self) -> [u64; 2] {
        [self.to_word(), 0]
    }

    fn from_fields([only, _]: [u64; 2]) -> Self {
        A::from_word(only)
    }
}

impl<A: Number, B: Number> Returned for Pair<A, B> {
    const FIELDS: &[Scalar] = &[A::SCALAR, B::SCALAR];

    fn to_fields(self) -> [u64; 2] {
        [self.0.to_word(), self.1.to_word()]
    }

    fn from_fields([first, second]: [u64; 2]) -> Self {
        Pair(A::from_word(first), B::from_word(second))
    }
}

/// The frame of the function that this is inlined into. A function that has to realign its stack
/// keeps a frame pointer, however it is compiled.
#[inline(always)]
fn own_frame() -> u64 {
    #[repr(align(64))]
    struct Aligned {
        _byte: u8,
    }
    black_box(&mut Aligned { _byte: 0 });
    let frame;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rbp", out(reg) frame, options(nomem, nostack, preserves_flags)) };
    frame
}

#[inline(never)]
fn depart(frame: u64) {
    LOG.with_borrow_mut(|log| log.caller_frame = frame);
}

/// The body of every callee.
#[inline(never)]
fn arrive(arguments: &[u64], mut frame: u64) -> [u64; 2] {
    // SAFETY: it writes only registers that it declares clobbered. So each callee really does
    // change all that its convention lets it change.
    unsafe {
        asm!(
            ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
            "mov \\register, -1",
            ".endr",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
            "pcmpeqd xmm\\n, xmm\\n",
            ".endr",
            clobber_abi("sysv64"),
        );
    }
    LOG.with_borrow_mut(|log| {
        log.received = arguments.into();
        let stack = frame..log.caller_frame;
        while stack.contains(&frame) && log.frames.len() < MOST_FRAMES {
            // SAFETY: the address lies between two live frames of this thread's stack.
            let linkage = unsafe { (frame as *const [u64; 2]).read_unaligned() };
            log.frames.push(linkage);
            frame = linkage[0];
        }
        log.reply
    })
}

macro_rules! ends {
    ($abi:literal ($($name:ident: $ty:ty),*) -> $result:ty) => {{
        extern $abi fn callee($($name: $ty),*) -> $result {
            Returned::from_fields(arrive(&[$($name.to_word()),*], own_frame()))
        }
        unsafe fn caller(code: *const u8, arguments: &[u64]) -> [u64; 2] {
            type Function = extern $abi fn($($ty),*) -> $result;
            let &[$($name),*] = arguments else { unreachable!() };
            // SAFETY: our own caller vouches for the type of the code.
            let function = unsafe { std::mem::transmute::<*const u8, Function>(code) };
            depart(own_frame());
            function($(<$ty>::from_word($name)),*).to_fields()
        }
        Ends { callee: callee as *const (), caller }
    }};
}

macro_rules! signature {
    (($($name:ident: $ty:ty),*) -> $result:ty) => {
        Signature {
            parameters: &[$(<$ty>::SCALAR),*],
            fields: <$result>::FIELDS,
            ends: [
                ends!("sysv64" ($($name: $ty),*) -> $result),
                ends!("win64" ($($name: $ty),*) -> $result),
            ],
        }
    };
}

/// The signatures that the build script generated.
pub const SIGNATURES: &[Signature] = include!(concat!(env!("OUT_DIR"), "/signatures.rs"));
