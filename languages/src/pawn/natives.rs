//! The natives that spshell binds.

macro_rules! natives {
    ($($(#[$doc:meta])* $native:ident $arity:literal [$($name:literal)+],)*) => {
        /// A native of spshell.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Native {
            $(#[doc = concat!($("`", $name, "` "),+)] $native,)*
        }

        impl Native {
            /// Every native, in the order of their discriminants.
            pub const ALL: &[Native] = &[$(Native::$native),*];

            /// The native that this name binds.
            pub fn named(name: &str) -> Option<Native> {
                match name {
                    $($($name)|+ => Some(Native::$native),)*
                    _ => None,
                }
            }

            /// The names that bind it, SourceMod's first.
            pub const fn names(self) -> &'static [&'static str] {
                match self { $(Native::$native => &[$($name),+],)* }
            }

            /// How many arguments it needs. Only `printnums` and `printf` look at more.
            pub const fn arity(self) -> u32 {
                match self { $(Native::$native => $arity,)* }
            }
        }
    };
}

natives! {
    Float 1 ["float" "__float_ctor"],
    FloatAdd 2 ["FloatAdd" "__float_add"],
    FloatSub 2 ["FloatSub" "__float_sub"],
    FloatMul 2 ["FloatMul" "__float_mul"],
    FloatDiv 2 ["FloatDiv" "__float_div"],
    FloatAbs 1 ["FloatAbs"],
    FloatGt 2 ["__FLOAT_GT__" "__float_gt"],
    FloatGe 2 ["__FLOAT_GE__" "__float_ge"],
    FloatLt 2 ["__FLOAT_LT__" "__float_lt"],
    FloatLe 2 ["__FLOAT_LE__" "__float_le"],
    FloatEq 2 ["__FLOAT_EQ__" "__float_eq"],
    FloatNe 2 ["__FLOAT_NE__" "__float_ne"],
    FloatNot 1 ["__FLOAT_NOT__" "__float_not"],
    FloatCompare 2 ["FloatCompare"],
    RoundToNearest 1 ["RoundToNearest"],
    RoundToFloor 1 ["RoundToFloor"],
    RoundToCeil 1 ["RoundToCeil"],
    RoundToZero 1 ["RoundToZero"],
    FloatMod 2 ["__float_mod"],
    Print 1 ["print"],
    PrintNum 1 ["printnum"],
    WriteNum 1 ["writenum"],
    PrintFloat 1 ["printfloat"],
    WriteFloat 1 ["writefloat"],
    PrintNums 0 ["printnums"],
    Printf 1 ["printf"],
    PrintTestStruct 1 ["print_test_struct"],
    DoNothing 0 ["donothing" "Handle.~Handle"],
    DynamicNative 1 ["dynamic_native"],
    AddTestStructs 3 ["add_test_structs"],
    Access2dArray 4 ["access_2d_array"],
    AssertEq 2 ["assert_eq"],
    ReportError 0 ["report_error"],
    DumpStackTrace 0 ["dump_stack_trace"],
    Invoke 2 ["invoke"],
    Execute 2 ["execute"],
    CallWithString 5 ["call_with_string"],
    Copy2dArrayToCallback 4 ["copy_2d_array_to_callback"],
}

impl Native {
    /// The most arguments that `sysreq.n` may pass.
    pub const MAX_ARGUMENTS: i32 = 127;
    /// How deeply natives may nest their calls back into a plugin before the stack counts as spent.
    pub const MAX_CALLBACK_DEPTH: u32 = 64;

    /// Whether it computes on floats and does nothing else.
    pub const fn is_float(self) -> bool {
        self as u8 <= Native::FloatMod as u8
    }

    /// Whether its result is a float.
    pub const fn gives_float(self) -> bool {
        self as u8 <= Native::FloatAbs as u8 || matches!(self, Native::FloatMod)
    }

    /// The other float natives with as many arguments and the same type of result.
    pub fn siblings(self) -> impl Iterator<Item = Native> {
        let kind = |native: Native| (native.is_float(), native.arity(), native.gives_float());
        Native::ALL
            .iter()
            .copied()
            .filter(move |&other| other != self && kind(other) == kind(self))
    }

    /// Whether a real machine turns `sysreq.n` of it into an instruction of its own, which takes
    /// [`Native::arity`] cells off the stack whatever the count says.
    pub const fn is_inlined(self) -> bool {
        self.is_float() && !matches!(self, Native::FloatMod)
    }

    /// Whether the native with this name exists only as such an instruction, so that `sysreq.c` of
    /// it is an error.
    pub fn is_only_inlined(name: &str) -> bool {
        Native::named(name).is_some_and(Native::is_inlined) && !name.starts_with("__float_")
    }
}

/// How `call_with_string` passes its buffer.
#[derive(Clone, Copy, Debug)]
pub struct StringFlags {
    /// The callback sees what the buffer held.
    pub copies_in: bool,
    /// That is text, which is cut only between characters.
    pub is_utf8: bool,
    /// That is all its bytes, whatever zeros are among them.
    pub is_binary: bool,
    /// The buffer gets what the callback left.
    pub copies_back: bool,
}

impl StringFlags {
    /// From the native's last two arguments.
    pub const fn new(passing: i32, copying: i32) -> StringFlags {
        StringFlags {
            copies_in: passing & 2 != 0,
            is_utf8: passing & 1 != 0,
            is_binary: passing & 7 == 6,
            copies_back: copying & 1 != 0,
        }
    }

    /// As much of `text` as fits, with a zero, into a positive `length`.
    pub fn cut(self, text: &[u8], length: i32) -> &[u8] {
        let mut end = text.len().min(length as usize - 1);
        while self.is_utf8 && end > 0 && text.get(end).is_some_and(|byte| byte & 0xc0 == 0x80) {
            end -= 1;
        }
        &text[..end]
    }
}
