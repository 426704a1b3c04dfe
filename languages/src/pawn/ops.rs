//! Every opcode, described once.

use serde::{Deserialize, Serialize};

/// What an operand of an [`Instr`](super::Instr) stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A number.
    Value,
    /// The address of a cell of the data.
    Data,
    /// A distance in bytes from the frame pointer.
    Frame,
    /// The number of a [`Label`](super::Label).
    Label,
    /// A position in [`Function::tables`](super::Function::tables).
    Table,
    /// A position in [`Plugin::functions`](super::Plugin::functions).
    Function,
    /// A position in [`Plugin::natives`](super::Plugin::natives).
    Native,
}

/// A family of opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// From memory to a register.
    Load,
    /// From a register or an operand to memory.
    Store,
    /// To a register, from the other or from an operand.
    Move,
    /// Arithmetic on both registers, into PRI.
    Binary,
    /// Quotient into PRI and remainder into ALT.
    Divide,
    /// A comparison of the registers, into PRI.
    Compare,
    /// Arithmetic on one register, and on an operand if there is one.
    Unary,
    /// A change to a cell in place.
    Update,
    /// A push for each operand.
    Push,
    /// Any other use of the stack.
    Stack,
    /// Allocation and release.
    Heap,
    /// A write to many cells.
    Block,
    /// A conditional jump.
    Branch,
    /// Any other way to leave the straight line.
    Control,
    /// No effect.
    Marker,
}

macro_rules! ops {
    ($($number:literal $op:ident $name:literal $class:ident [$($operand:ident)*],)*) => {
        /// An opcode. Its discriminant is its number in a file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Op {
            /// Binds a label. It takes no room in a file.
            Label = 0,
            $(#[doc = concat!("`", $name, "`")] $op = $number,)*
        }

        impl Op {
            /// Every opcode that a file can hold.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The opcode with this number in a file.
            pub const fn numbered(number: i32) -> Option<Op> {
                match number {
                    $($number => Some(Op::$op),)*
                    _ => None,
                }
            }

            /// Its mnemonic.
            pub const fn name(self) -> &'static str {
                match self { Op::Label => "label", $(Op::$op => $name,)* }
            }

            /// Its family.
            pub const fn class(self) -> Class {
                match self { Op::Label => Class::Marker, $(Op::$op => Class::$class,)* }
            }

            /// What its operands stand for.
            pub const fn operands(self) -> &'static [Operand] {
                match self {
                    Op::Label => &[Operand::Label],
                    $(Op::$op => &[$(Operand::$operand),*],)*
                }
            }
        }
    };
}

ops! {
    1 LoadPri "load.pri" Load [Data],
    2 LoadAlt "load.alt" Load [Data],
    3 LoadSPri "load.s.pri" Load [Frame],
    4 LoadSAlt "load.s.alt" Load [Frame],
    7 LrefSPri "lref.s.pri" Load [Frame],
    8 LrefSAlt "lref.s.alt" Load [Frame],
    9 LoadI "load.i" Load [],
    10 LodbI "lodb.i" Load [Value],
    11 ConstPri "const.pri" Move [Value],
    12 ConstAlt "const.alt" Move [Value],
    13 AddrPri "addr.pri" Move [Frame],
    14 AddrAlt "addr.alt" Move [Frame],
    15 StorPri "stor.pri" Store [Data],
    16 StorAlt "stor.alt" Store [Data],
    17 StorSPri "stor.s.pri" Store [Frame],
    18 StorSAlt "stor.s.alt" Store [Frame],
    21 SrefSPri "sref.s.pri" Store [Frame],
    22 SrefSAlt "sref.s.alt" Store [Frame],
    23 StorI "stor.i" Store [],
    24 StrbI "strb.i" Store [Value],
    25 Lidx "lidx" Load [],
    27 Idxaddr "idxaddr" Binary [],
    33 MovePri "move.pri" Move [],
    34 MoveAlt "move.alt" Move [],
    35 Xchg "xchg" Move [],
    36 PushPri "push.pri" Stack [],
    37 PushAlt "push.alt" Stack [],
    39 PushC "push.c" Push [Value],
    40 Push "push" Push [Data],
    41 PushS "push.s" Push [Frame],
    42 PopPri "pop.pri" Stack [],
    43 PopAlt "pop.alt" Stack [],
    44 Stack "stack" Stack [Value],
    45 Heap "heap" Heap [Value],
    46 Proc "proc" Marker [],
    48 Retn "retn" Control [],
    49 Call "call" Control [Function],
    51 Jump "jump" Control [Label],
    53 Jzer "jzer" Branch [Label],
    54 Jnz "jnz" Branch [Label],
    55 Jeq "jeq" Branch [Label],
    56 Jneq "jneq" Branch [Label],
    61 Jsless "jsless" Branch [Label],
    62 Jsleq "jsleq" Branch [Label],
    63 Jsgrtr "jsgrtr" Branch [Label],
    64 Jsgeq "jsgeq" Branch [Label],
    65 Shl "shl" Binary [],
    66 Shr "shr" Binary [],
    67 Sshr "sshr" Binary [],
    68 ShlCPri "shl.c.pri" Unary [Value],
    69 ShlCAlt "shl.c.alt" Unary [Value],
    72 Smul "smul" Binary [],
    73 Sdiv "sdiv" Divide [],
    74 SdivAlt "sdiv.alt" Divide [],
    78 Add "add" Binary [],
    79 Sub "sub" Binary [],
    80 SubAlt "sub.alt" Binary [],
    81 And "and" Binary [],
    82 Or "or" Binary [],
    83 Xor "xor" Binary [],
    84 Not "not" Unary [],
    85 Neg "neg" Unary [],
    86 Invert "invert" Unary [],
    87 AddC "add.c" Unary [Value],
    88 SmulC "smul.c" Unary [Value],
    89 ZeroPri "zero.pri" Move [],
    90 ZeroAlt "zero.alt" Move [],
    91 Zero "zero" Update [Data],
    92 ZeroS "zero.s" Update [Frame],
    95 Eq "eq" Compare [],
    96 Neq "neq" Compare [],
    101 Sless "sless" Compare [],
    102 Sleq "sleq" Compare [],
    103 Sgrtr "sgrtr" Compare [],
    104 Sgeq "sgeq" Compare [],
    105 EqCPri "eq.c.pri" Unary [Value],
    106 EqCAlt "eq.c.alt" Unary [Value],
    107 IncPri "inc.pri" Unary [],
    108 IncAlt "inc.alt" Unary [],
    109 Inc "inc" Update [Data],
    110 IncS "inc.s" Update [Frame],
    111 IncI "inc.i" Update [],
    112 DecPri "dec.pri" Unary [],
    113 DecAlt "dec.alt" Unary [],
    114 Dec "dec" Update [Data],
    115 DecS "dec.s" Update [Frame],
    116 DecI "dec.i" Update [],
    117 Movs "movs" Block [Value],
    119 Fill "fill" Block [Value],
    121 Bounds "bounds" Control [Value],
    123 SysreqC "sysreq.c" Control [Native],
    129 Switch "switch" Control [Table],
    130 Casetbl "casetbl" Marker [Table],
    131 SwapPri "swap.pri" Stack [],
    132 SwapAlt "swap.alt" Stack [],
    133 PushAdr "push.adr" Push [Frame],
    134 Nop "nop" Marker [],
    135 SysreqN "sysreq.n" Control [Native Value],
    137 Break "break" Marker [],
    138 Push2C "push2.c" Push [Value Value],
    139 Push2 "push2" Push [Data Data],
    140 Push2S "push2.s" Push [Frame Frame],
    141 Push2Adr "push2.adr" Push [Frame Frame],
    142 Push3C "push3.c" Push [Value Value Value],
    143 Push3 "push3" Push [Data Data Data],
    144 Push3S "push3.s" Push [Frame Frame Frame],
    145 Push3Adr "push3.adr" Push [Frame Frame Frame],
    146 Push4C "push4.c" Push [Value Value Value Value],
    147 Push4 "push4" Push [Data Data Data Data],
    148 Push4S "push4.s" Push [Frame Frame Frame Frame],
    149 Push4Adr "push4.adr" Push [Frame Frame Frame Frame],
    150 Push5C "push5.c" Push [Value Value Value Value Value],
    151 Push5 "push5" Push [Data Data Data Data Data],
    152 Push5S "push5.s" Push [Frame Frame Frame Frame Frame],
    153 Push5Adr "push5.adr" Push [Frame Frame Frame Frame Frame],
    154 LoadBoth "load.both" Load [Data Data],
    155 LoadSBoth "load.s.both" Load [Frame Frame],
    156 Const "const" Store [Data Value],
    157 ConstS "const.s" Store [Frame Value],
    160 TrkPushC "trk.push.c" Heap [Value],
    161 TrkPop "trk.pop" Heap [],
    162 Genarray "genarray" Heap [Value],
    163 GenarrayZ "genarray.z" Heap [Value],
    164 StradjustPri "stradjust.pri" Unary [],
    166 Endproc "endproc" Marker [],
    169 InitarrayPri "initarray.pri" Block [Value Value Value Value Value],
    170 InitarrayAlt "initarray.alt" Block [Value Value Value Value Value],
    171 HeapSave "heap.save" Heap [],
    172 HeapRestore "heap.restore" Heap [],
}

impl Op {
    /// The pushes of one to five constants.
    pub const PUSH_CONSTANTS: [Op; 5] = [Op::PushC, Op::Push2C, Op::Push3C, Op::Push4C, Op::Push5C];
    /// The pushes of one to five cells of the data.
    pub const PUSH_GLOBALS: [Op; 5] = [Op::Push, Op::Push2, Op::Push3, Op::Push4, Op::Push5];
    /// The pushes of one to five cells of the frame.
    pub const PUSH_LOCALS: [Op; 5] = [Op::PushS, Op::Push2S, Op::Push3S, Op::Push4S, Op::Push5S];
    /// The pushes of one to five addresses in the frame.
    pub const PUSH_ADDRESSES: [Op; 5] = [
        Op::PushAdr,
        Op::Push2Adr,
        Op::Push3Adr,
        Op::Push4Adr,
        Op::Push5Adr,
    ];

    /// Whether its operands are cells of the frame whose addresses it takes.
    pub fn takes_address(self) -> bool {
        matches!(self, Op::AddrPri | Op::AddrAlt) || Op::PUSH_ADDRESSES.contains(&self)
    }

    /// The other opcodes of its class with the same kinds of operand.
    pub fn siblings(self) -> impl Iterator<Item = Op> {
        let is_alike =
            move |other: &Op| other.class() == self.class() && other.operands() == self.operands();
        Op::ALL
            .iter()
            .copied()
            .filter(is_alike)
            .filter(move |&other| other != self)
    }

    /// Whether control can go on to the next instruction.
    pub const fn falls_through(self) -> bool {
        !matches!(self, Op::Jump | Op::Switch | Op::Retn)
    }
}
