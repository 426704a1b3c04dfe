//! The machine's registers, and sets of them.

macro_rules! registers {
    ($(#[$doc:meta])* $bank:ident: $($name:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $bank {
            $(#[doc = stringify!($name)] $name,)*
        }

        impl $bank {
            /// All of them, in the order of their encodings.
            pub const ALL: [Self; 16] = [$(Self::$name),*];
        }

        impl From<$bank> for Reg {
            #[inline]
            fn from(register: $bank) -> Self {
                Self::$bank(register)
            }
        }
    };
}

registers! {
    /// A general-purpose register. The operation says how much of it is used.
    Gpr: Rax Rcx Rdx Rbx Rsp Rbp Rsi Rdi R8 R9 R10 R11 R12 R13 R14 R15
}

registers! {
    /// A floating-point register. Only its low lane holds a value.
    Fpr: Xmm0 Xmm1 Xmm2 Xmm3 Xmm4 Xmm5 Xmm6 Xmm7 Xmm8 Xmm9 Xmm10 Xmm11 Xmm12 Xmm13 Xmm14 Xmm15
}

/// Overwritten by the simplest sequences, such as one that needs a 64-bit immediate.
pub(crate) const SCRATCH: Gpr = Gpr::R11;
/// Holds a value of a longer sequence across the simple ones that it is made of.
pub(crate) const HELD: Gpr = Gpr::R10;
/// As [`SCRATCH`], for floats.
pub(crate) const FLOAT_SCRATCH: Fpr = Fpr::Xmm15;
/// As [`HELD`], for floats.
pub(crate) const FLOAT_HELD: Fpr = Fpr::Xmm14;

/// One of the two register files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// Integers and pointers.
    Gpr,
    /// Floats.
    Fpr,
}

/// A register of either bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// A general-purpose register.
    Gpr(Gpr),
    /// A floating-point register.
    Fpr(Fpr),
}

impl Reg {
    /// How many registers there are in both banks together.
    pub const COUNT: usize = 32;

    /// A number below [`Self::COUNT`], for tables.
    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Gpr(gpr) => gpr as usize,
            Self::Fpr(fpr) => 16 + fpr as usize,
        }
    }

    /// The file that this register is in.
    #[inline]
    pub const fn bank(self) -> Bank {
        match self {
            Self::Gpr(_) => Bank::Gpr,
            Self::Fpr(_) => Bank::Fpr,
        }
    }
}

/// A set of registers of both banks. It iterates in the order of [`Reg::index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u32);

impl RegSet {
    /// No register.
    pub const EMPTY: Self = Self(0);
    /// r10, r11, xmm14 and xmm15: any operation may overwrite them, and none takes them as operands.
    pub const SCRATCH: Self = Self::of(&[SCRATCH, HELD], &[FLOAT_SCRATCH, FLOAT_HELD]);
    /// What a compiler may keep values in: all but the scratch registers, rsp and rbp.
    pub const ALLOCATABLE: Self = Self(!0)
        .minus(Self::SCRATCH)
        .minus(Self::of(&[Gpr::Rsp, Gpr::Rbp], &[]));

    /// The set of the registers listed.
    pub const fn of(mut gprs: &[Gpr], mut fprs: &[Fpr]) -> Self {
        let mut set = Self::EMPTY;
        while let [gpr, rest @ ..] = gprs {
            set.insert(Reg::Gpr(*gpr));
            gprs = rest;
        }
        while let [fpr, rest @ ..] = fprs {
            set.insert(Reg::Fpr(*fpr));
            fprs = rest;
        }
        set
    }

    /// Adds a register.
    #[inline]
    pub const fn insert(&mut self, register: Reg) {
        self.0 |= 1 << register.index();
    }

    /// Takes a register out.
    #[inline]
    pub const fn remove(&mut self, register: Reg) {
        self.0 &= !(1 << register.index());
    }

    /// Whether the register is a member.
    #[inline]
    pub const fn contains(self, register: Reg) -> bool {
        self.0 & (1 << register.index()) != 0
    }

    /// The members that `other` lacks.
    #[inline]
    pub const fn minus(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The members that `other` has too.
    #[inline]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The members in one bank.
    #[inline]
    pub const fn in_bank(self, bank: Bank) -> Self {
        Self(self.0 & (0xffff << (16 * bank as u32)))
    }

    /// The member with the lowest index.
    #[inline]
    pub const fn first(self) -> Option<Reg> {
        match self.0.trailing_zeros() as usize {
            index @ 0..16 => Some(Reg::Gpr(Gpr::ALL[index])),
            index @ 16..32 => Some(Reg::Fpr(Fpr::ALL[index - 16])),
            _ => None,
        }
    }

    /// The members.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}
