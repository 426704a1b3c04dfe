//! The catalogue of passes and their rewrites, and the fuel that those spend.

use std::fmt;

use tierdiff_masm::Fault;

use crate::options::Options;

macro_rules! catalogue {
    ($($pass:ident $pass_name:literal $about:literal { $($rewrite:ident $name:literal $doc:literal,)* })*) => {
        /// A part of the optimiser that can be switched off.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Pass {
            $(#[doc = $about] $pass,)*
        }

        impl Pass {
            /// Every pass, in the order in which they first run.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// What settings and reports call it.
            pub const fn name(self) -> &'static str {
                [$($pass_name),*][self as usize]
            }
        }

        /// A kind of change that a pass makes. It displays as `pass/name`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rewrite {
            $($(#[doc = $doc] $rewrite,)*)*
        }

        impl Rewrite {
            /// The whole catalogue.
            pub const ALL: &[Self] = &[$($(Self::$rewrite,)*)*];

            /// The pass that makes it.
            #[inline]
            pub const fn pass(self) -> Pass {
                match self { $($(Self::$rewrite)|* => Pass::$pass,)* }
            }

            /// Its name within that pass.
            pub const fn name(self) -> &'static str {
                [$($($name,)*)*][self as usize]
            }

            /// What it does, in one line.
            pub const fn description(self) -> &'static str {
                [$($($doc,)*)*][self as usize]
            }
        }
    };
}

catalogue! {
    Inline "inline" "Inlining." {
        InlineCall "call" "The callee's body replaces a call",
    }
    Fold "fold" "Constant folding and algebra." {
        Evaluate "evaluate" "An operation on constants becomes its result",
        ConstantRight "constant-right" "A constant operand moves to the right",
        SubtractConstant "subtract-constant" "`x - c` becomes `x + -c`",
        Identity "identity" "An operation that changes nothing, such as `x + 0`, is dropped",
        Absorb "absorb" "An operation with one possible result, such as `x & 0`, becomes it",
        Reassociate "reassociate" "`(x op c) op d` becomes `x op (c op d)`",
        Negation "negation" "A negation or complement is recognised, or merged with its user",
        Cancel "cancel" "An operation that undoes another, such as `(x + y) - y`, is dropped",
        ShiftCount "shift-count" "A mask that a shift applies anyway is dropped from its count",
        CombineShifts "combine-shifts" "Two shifts become one shift, a mask or an extension",
        Rotation "rotation" "Two shifts and an `or` become a rotation",
        CombineExtensions "combine-extensions" "Two changes of width become one or none",
        InvertComparison "invert-comparison" "A comparison's result is not compared with zero again",
        SimplifyEquality "simplify-equality" "An operation moves across `==` or `!=`",
        FloatIdentity "float-identity" "A float operation that changes no bit is dropped",
        SimplifySelect "simplify-select" "A select becomes one of its operands",
        ConstantIndex "constant-index" "A constant index joins the offset of an access",
        ConstantCondition "constant-condition" "A branch, trap or guard on a constant is decided",
        WrapArithmetic "wrap-arithmetic" "Exact float arithmetic on integers that is truncated is done on integers",
        RedundantPhi "redundant-phi" "A phi of one value becomes that value",
    }
    Gvn "gvn" "Value numbering." {
        ReuseValue "reuse-value" "An operation becomes an equal one that dominates it",
        ReuseCheck "reuse-check" "A trap or guard is dropped after an equal one",
    }
    Loads "loads" "Load elimination." {
        ReuseLoad "reuse-load" "A load becomes an earlier load of the same place",
        ForwardStore "forward-store" "A load becomes the value that was stored there",
    }
    Ranges "ranges" "Range analysis and check removal." {
        KnownValue "known-value" "A value whose range holds one number becomes it",
        KnownCondition "known-condition" "A branch, select, trap or guard is decided by ranges",
        InBounds "in-bounds" "A bounds check that cannot fail is dropped",
        CoveredBounds "covered-bounds" "A bounds check is dropped after one that reaches as far",
        MergeBounds "merge-bounds" "A bounds check joins the one just before it",
        SafeDivision "safe-division" "A division loses a check that cannot fail",
        NotNegative "not-negative" "A signed operation on numbers that are not negative becomes unsigned",
        NeedlessMask "needless-mask" "A mask or extension that changes no value in range is dropped",
        ExactIndex "exact-index" "Index arithmetic that cannot wrap joins the address",
    }
    Strength "strength" "Strength reduction." {
        MultiplyByShift "multiply-by-shift" "A multiplication by a constant becomes a shift, and perhaps an addition",
        DivideByShift "divide-by-shift" "A division by a power of two becomes shifts",
        DivideByMultiply "divide-by-multiply" "A division by a constant becomes a multiplication",
        FloatReciprocal "float-reciprocal" "A float division by a power of two becomes a multiplication",
    }
    Licm "licm" "Loop-invariant motion." {
        PeelLoop "peel-loop" "A loop's first round is built apart, so that its checks serve the others",
        HoistValue "hoist-value" "An operation moves out of a loop",
        HoistLoad "hoist-load" "A load moves out of a loop that does not write there",
        HoistCheck "hoist-check" "A check that starts every iteration moves out of the loop",
    }
    Dce "dce" "Dead code." {
        DeadValues "dead-values" "A function's unused values are dropped",
        MergeBlocks "merge-blocks" "A block joins its only predecessor",
    }
    Select "select" "The choices of instruction selection." {
        FuseComparison "fuse-comparison" "A comparison is made by the branch, select or check that uses it",
        FuseTest "fuse-test" "An `and` that is only compared with zero becomes a test",
        FoldLoad "fold-load" "A load becomes a memory operand",
        UpdateInMemory "update-in-memory" "A load, an operation and a store become one instruction",
        AddressArithmetic "address-arithmetic" "Additions and a shift become one `lea`",
        FreeExtension "free-extension" "A zero extension from 32 bits needs no instruction",
    }
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.pass().name(), self.name())
    }
}

/// Decides which rewrites happen, and remembers those that did.
#[derive(Default)]
pub struct Fuel {
    pub options: Options,
    pub fault: Option<Fault>,
    pub performed: Vec<Rewrite>,
}

impl Fuel {
    /// Whether the pass could still make a rewrite.
    #[inline]
    pub fn allows(&self, pass: Pass) -> bool {
        let spent = self.performed.len() as u64;
        !self.options.off.contains(pass) && self.options.fuel.is_none_or(|fuel| spent < fuel)
    }

    /// Asks for leave to make a rewrite, which the caller then must make.
    #[inline]
    #[must_use]
    pub fn spend(&mut self, rewrite: Rewrite) -> bool {
        let is_allowed = self.allows(rewrite.pass());
        if is_allowed {
            self.performed.push(rewrite);
        }
        is_allowed
    }

    #[inline]
    pub fn has_fault(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }
}
