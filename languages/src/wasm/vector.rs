//! The tables of vector operators, in the manner of the scalar ones.

use super::ops::operator_enum;
use super::{NumOp, ValType};
use wasm_encoder::Instruction;
use wasmparser::Operator;

/// What the 128 bits of a vector are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum LaneType {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl LaneType {
    /// The width of a lane.
    pub const fn bits(self) -> u32 {
        [8, 16, 32, 64, 32, 64][self as usize]
    }

    /// How many lanes a vector has.
    pub const fn count(self) -> usize {
        (128 / self.bits()) as usize
    }

    /// Ones in every bit of the lowest lane.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The type of a lane that is taken out.
    pub const fn scalar(self) -> ValType {
        use ValType::*;
        [I32, I32, I32, I64, F32, F64][self as usize]
    }

    /// The lanes that hold whole values of a number type.
    pub const fn of(ty: ValType) -> LaneType {
        [Self::I32, Self::I64, Self::F32, Self::F64][ty as usize]
    }

    /// One lane of a vector.
    pub const fn lane(self, vector: u128, index: usize) -> u64 {
        (vector >> (index as u32 * self.bits())) as u64 & self.mask()
    }

    /// The vector with the low bits of each of these in its lanes, and zeros in any others.
    pub fn pack(self, lanes: impl IntoIterator<Item = u64>) -> u128 {
        let places = (0..128).step_by(self.bits() as usize);
        let lanes = places.zip(lanes);
        lanes.fold(0, |all, (at, lane)| {
            all | u128::from(lane & self.mask()) << at
        })
    }
}

/// What a vector operator does. Most are named as in the specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum Action {
    Splat,
    Extract,
    Replace,
    Swizzle,
    Not,
    And,
    AndNot,
    Or,
    Xor,
    Select,
    AnyTrue,
    AllTrue,
    Bitmask,
    Abs,
    Neg,
    Popcnt,
    Add,
    AddSat,
    Sub,
    SubSat,
    Mul,
    Min,
    Max,
    Average,
    /// `q15mulr_sat`.
    FixedMul,
    Eq,
    Ne,
    Lt,
    Gt,
    Le,
    Ge,
    Shl,
    Shr,
    Narrow,
    ExtendLow,
    ExtendHigh,
    MulLow,
    MulHigh,
    AddPairs,
    Dot,
    /// This operator on each lane that both types have.
    Scalar(NumOp),
    /// All ones where this comparison holds.
    Test(NumOp),
    /// The second operand where this comparison holds, and else the first.
    Pick(NumOp),
}

macro_rules! vector_operators {
    (@signed S) => { true };
    (@signed U) => { false };
    (
        $($op:ident $name:literal $lanes:ident $sign:ident $action:expr;)*
        @with_a_lane
        $($lane_op:ident $lane_name:literal $lane_lanes:ident $lane_sign:ident $lane_action:expr;)*
    ) => {
        operator_enum! {
            /// An operator that takes or gives a vector, and touches no memory.
            VectorOp { $($op $name)* $($lane_op $lane_name)* }
        }

        impl VectorOp {
            const ROWS: &[(LaneType, bool, Action)] = {
                use {Action::*, NumOp::*};
                &[
                    $((LaneType::$lanes, vector_operators!(@signed $sign), $action),)*
                    $((LaneType::$lane_lanes, vector_operators!(@signed $lane_sign), $lane_action),)*
                ]
            };

            /// The operator that wasmparser read and any lane of its, if it is one of these.
            pub fn from_wasmparser(operator: &Operator<'_>) -> Option<(Self, u8)> {
                match *operator {
                    $(Operator::$op => Some((Self::$op, 0)),)*
                    $(Operator::$lane_op { lane } => Some((Self::$lane_op, lane)),)*
                    _ => None,
                }
            }

            pub(super) fn to_encoder(self, lane: u8) -> Instruction<'static> {
                match self {
                    $(Self::$op => Instruction::$op,)*
                    $(Self::$lane_op => Instruction::$lane_op(lane),)*
                }
            }
        }
    };
}

impl VectorOp {
    /// The lanes that its name starts with.
    pub const fn lanes(self) -> LaneType {
        Self::ROWS[self as usize].0
    }

    /// Whether it reads integers as signed.
    pub const fn is_signed(self) -> bool {
        Self::ROWS[self as usize].1
    }

    /// What it does.
    pub const fn action(self) -> Action {
        Self::ROWS[self as usize].2
    }

    /// Whether it names a lane.
    pub const fn has_lane(self) -> bool {
        matches!(self.action(), Action::Extract | Action::Replace)
    }

    /// The lanes that it reads.
    pub const fn operand_lanes(self) -> LaneType {
        use {Action::*, LaneType::*};
        let lanes = self.lanes();
        match self.action() {
            Narrow => [I16, I32][lanes as usize],
            ExtendLow | ExtendHigh | MulLow | MulHigh | AddPairs | Dot => {
                [I8, I16, I32][lanes as usize - 1]
            }
            Scalar(op) => LaneType::of(op.params()[0]),
            _ => lanes,
        }
    }

    /// The types of its operands.
    pub const fn params(self) -> &'static [ValType] {
        use {Action::*, ValType::*};
        match self.action() {
            Splat => self.lanes().scalar().as_slice(),
            Replace => match self.lanes().scalar() {
                I32 => &[V128, I32],
                I64 => &[V128, I64],
                F32 => &[V128, F32],
                _ => &[V128, F64],
            },
            Shl | Shr => &[V128, I32],
            Select => &[V128; 3],
            Scalar(op) if op.params().len() == 1 => &[V128],
            Extract | Not | AnyTrue | AllTrue | Bitmask | Abs | Neg | Popcnt | ExtendLow
            | ExtendHigh | AddPairs => &[V128],
            _ => &[V128; 2],
        }
    }

    /// The type of its result.
    pub const fn result(self) -> ValType {
        match self.action() {
            Action::Extract => self.lanes().scalar(),
            Action::AnyTrue | Action::AllTrue | Action::Bitmask => ValType::I32,
            _ => ValType::V128,
        }
    }
}

macro_rules! vector_accesses {
    (@step) => { None };
    (@step $step:ident) => { Some(VectorOp::$step) };
    (
        $($op:ident $name:literal $bytes:literal $($step:ident)?;)*
        @with_a_lane
        $($lane_op:ident $lane_name:literal $lane_bytes:literal $lane_step:ident;)*
    ) => {
        operator_enum! {
            /// A load or a store of a vector, or of a part of one.
            VectorAccess { $($op $name)* $($lane_op $lane_name)* }
        }

        impl VectorAccess {
            /// How many bytes of memory it touches.
            pub const fn bytes(self) -> u32 {
                [$($bytes,)* $($lane_bytes,)*][self as usize]
            }

            /// The operator between the stack and those bytes, which it takes as zero-extended.
            pub const fn step(self) -> Option<VectorOp> {
                [$(vector_accesses!(@step $($step)?),)* $(Some(VectorOp::$lane_step),)*][self as usize]
            }

            /// The access that wasmparser read and its immediates, if it is one of these.
            pub fn from_wasmparser(operator: &Operator<'_>) -> Option<(Self, wasmparser::MemArg, u8)> {
                match *operator {
                    $(Operator::$op { memarg } => Some((Self::$op, memarg, 0)),)*
                    $(Operator::$lane_op { memarg, lane } => Some((Self::$lane_op, memarg, lane)),)*
                    _ => None,
                }
            }

            pub(super) fn to_encoder(self, memarg: wasm_encoder::MemArg, lane: u8) -> Instruction<'static> {
                match self {
                    $(Self::$op => Instruction::$op(memarg),)*
                    $(Self::$lane_op => Instruction::$lane_op { memarg, lane },)*
                }
            }
        }
    };
}

impl VectorAccess {
    /// Whether it names a lane.
    pub fn has_lane(self) -> bool {
        self.step().is_some_and(VectorOp::has_lane)
    }

    /// Whether it writes.
    pub fn is_store(self) -> bool {
        self == Self::V128Store || self.step().is_some_and(|it| it.action() == Action::Extract)
    }

    /// Whether it takes a vector after its address.
    pub fn takes_vector(self) -> bool {
        self.is_store() || self.has_lane()
    }
}

vector_operators! {
    I8x16Swizzle "i8x16.swizzle" I8 U Swizzle;
    I8x16Splat "i8x16.splat" I8 U Splat;
    I16x8Splat "i16x8.splat" I16 U Splat;
    I32x4Splat "i32x4.splat" I32 U Splat;
    I64x2Splat "i64x2.splat" I64 U Splat;
    F32x4Splat "f32x4.splat" F32 U Splat;
    F64x2Splat "f64x2.splat" F64 U Splat;
    I8x16Eq "i8x16.eq" I8 U Eq;
    I8x16Ne "i8x16.ne" I8 U Ne;
    I8x16LtS "i8x16.lt_s" I8 S Lt;
    I8x16LtU "i8x16.lt_u" I8 U Lt;
    I8x16GtS "i8x16.gt_s" I8 S Gt;
    I8x16GtU "i8x16.gt_u" I8 U Gt;
    I8x16LeS "i8x16.le_s" I8 S Le;
    I8x16LeU "i8x16.le_u" I8 U Le;
    I8x16GeS "i8x16.ge_s" I8 S Ge;
    I8x16GeU "i8x16.ge_u" I8 U Ge;
    I16x8Eq "i16x8.eq" I16 U Eq;
    I16x8Ne "i16x8.ne" I16 U Ne;
    I16x8LtS "i16x8.lt_s" I16 S Lt;
    I16x8LtU "i16x8.lt_u" I16 U Lt;
    I16x8GtS "i16x8.gt_s" I16 S Gt;
    I16x8GtU "i16x8.gt_u" I16 U Gt;
    I16x8LeS "i16x8.le_s" I16 S Le;
    I16x8LeU "i16x8.le_u" I16 U Le;
    I16x8GeS "i16x8.ge_s" I16 S Ge;
    I16x8GeU "i16x8.ge_u" I16 U Ge;
    I32x4Eq "i32x4.eq" I32 U Eq;
    I32x4Ne "i32x4.ne" I32 U Ne;
    I32x4LtS "i32x4.lt_s" I32 S Lt;
    I32x4LtU "i32x4.lt_u" I32 U Lt;
    I32x4GtS "i32x4.gt_s" I32 S Gt;
    I32x4GtU "i32x4.gt_u" I32 U Gt;
    I32x4LeS "i32x4.le_s" I32 S Le;
    I32x4LeU "i32x4.le_u" I32 U Le;
    I32x4GeS "i32x4.ge_s" I32 S Ge;
    I32x4GeU "i32x4.ge_u" I32 U Ge;
    I64x2Eq "i64x2.eq" I64 U Eq;
    I64x2Ne "i64x2.ne" I64 U Ne;
    I64x2LtS "i64x2.lt_s" I64 S Lt;
    I64x2GtS "i64x2.gt_s" I64 S Gt;
    I64x2LeS "i64x2.le_s" I64 S Le;
    I64x2GeS "i64x2.ge_s" I64 S Ge;
    F32x4Eq "f32x4.eq" F32 U Test(F32Eq);
    F32x4Ne "f32x4.ne" F32 U Test(F32Ne);
    F32x4Lt "f32x4.lt" F32 U Test(F32Lt);
    F32x4Gt "f32x4.gt" F32 U Test(F32Gt);
    F32x4Le "f32x4.le" F32 U Test(F32Le);
    F32x4Ge "f32x4.ge" F32 U Test(F32Ge);
    F64x2Eq "f64x2.eq" F64 U Test(F64Eq);
    F64x2Ne "f64x2.ne" F64 U Test(F64Ne);
    F64x2Lt "f64x2.lt" F64 U Test(F64Lt);
    F64x2Gt "f64x2.gt" F64 U Test(F64Gt);
    F64x2Le "f64x2.le" F64 U Test(F64Le);
    F64x2Ge "f64x2.ge" F64 U Test(F64Ge);
    V128Not "v128.not" I64 U Not;
    V128And "v128.and" I64 U And;
    V128AndNot "v128.andnot" I64 U AndNot;
    V128Or "v128.or" I64 U Or;
    V128Xor "v128.xor" I64 U Xor;
    V128Bitselect "v128.bitselect" I64 U Select;
    V128AnyTrue "v128.any_true" I64 U AnyTrue;
    I8x16Abs "i8x16.abs" I8 S Abs;
    I8x16Neg "i8x16.neg" I8 S Neg;
    I8x16Popcnt "i8x16.popcnt" I8 U Popcnt;
    I8x16AllTrue "i8x16.all_true" I8 U AllTrue;
    I8x16Bitmask "i8x16.bitmask" I8 U Bitmask;
    I8x16NarrowI16x8S "i8x16.narrow_i16x8_s" I8 S Narrow;
    I8x16NarrowI16x8U "i8x16.narrow_i16x8_u" I8 U Narrow;
    I8x16Shl "i8x16.shl" I8 U Shl;
    I8x16ShrS "i8x16.shr_s" I8 S Shr;
    I8x16ShrU "i8x16.shr_u" I8 U Shr;
    I8x16Add "i8x16.add" I8 U Add;
    I8x16AddSatS "i8x16.add_sat_s" I8 S AddSat;
    I8x16AddSatU "i8x16.add_sat_u" I8 U AddSat;
    I8x16Sub "i8x16.sub" I8 U Sub;
    I8x16SubSatS "i8x16.sub_sat_s" I8 S SubSat;
    I8x16SubSatU "i8x16.sub_sat_u" I8 U SubSat;
    I8x16MinS "i8x16.min_s" I8 S Min;
    I8x16MinU "i8x16.min_u" I8 U Min;
    I8x16MaxS "i8x16.max_s" I8 S Max;
    I8x16MaxU "i8x16.max_u" I8 U Max;
    I8x16AvgrU "i8x16.avgr_u" I8 U Average;
    I16x8ExtAddPairwiseI8x16S "i16x8.extadd_pairwise_i8x16_s" I16 S AddPairs;
    I16x8ExtAddPairwiseI8x16U "i16x8.extadd_pairwise_i8x16_u" I16 U AddPairs;
    I16x8Abs "i16x8.abs" I16 S Abs;
    I16x8Neg "i16x8.neg" I16 S Neg;
    I16x8Q15MulrSatS "i16x8.q15mulr_sat_s" I16 S FixedMul;
    I16x8AllTrue "i16x8.all_true" I16 U AllTrue;
    I16x8Bitmask "i16x8.bitmask" I16 U Bitmask;
    I16x8NarrowI32x4S "i16x8.narrow_i32x4_s" I16 S Narrow;
    I16x8NarrowI32x4U "i16x8.narrow_i32x4_u" I16 U Narrow;
    I16x8ExtendLowI8x16S "i16x8.extend_low_i8x16_s" I16 S ExtendLow;
    I16x8ExtendHighI8x16S "i16x8.extend_high_i8x16_s" I16 S ExtendHigh;
    I16x8ExtendLowI8x16U "i16x8.extend_low_i8x16_u" I16 U ExtendLow;
    I16x8ExtendHighI8x16U "i16x8.extend_high_i8x16_u" I16 U ExtendHigh;
    I16x8Shl "i16x8.shl" I16 U Shl;
    I16x8ShrS "i16x8.shr_s" I16 S Shr;
    I16x8ShrU "i16x8.shr_u" I16 U Shr;
    I16x8Add "i16x8.add" I16 U Add;
    I16x8AddSatS "i16x8.add_sat_s" I16 S AddSat;
    I16x8AddSatU "i16x8.add_sat_u" I16 U AddSat;
    I16x8Sub "i16x8.sub" I16 U Sub;
    I16x8SubSatS "i16x8.sub_sat_s" I16 S SubSat;
    I16x8SubSatU "i16x8.sub_sat_u" I16 U SubSat;
    I16x8Mul "i16x8.mul" I16 U Mul;
    I16x8MinS "i16x8.min_s" I16 S Min;
    I16x8MinU "i16x8.min_u" I16 U Min;
    I16x8MaxS "i16x8.max_s" I16 S Max;
    I16x8MaxU "i16x8.max_u" I16 U Max;
    I16x8AvgrU "i16x8.avgr_u" I16 U Average;
    I16x8ExtMulLowI8x16S "i16x8.extmul_low_i8x16_s" I16 S MulLow;
    I16x8ExtMulHighI8x16S "i16x8.extmul_high_i8x16_s" I16 S MulHigh;
    I16x8ExtMulLowI8x16U "i16x8.extmul_low_i8x16_u" I16 U MulLow;
    I16x8ExtMulHighI8x16U "i16x8.extmul_high_i8x16_u" I16 U MulHigh;
    I32x4ExtAddPairwiseI16x8S "i32x4.extadd_pairwise_i16x8_s" I32 S AddPairs;
    I32x4ExtAddPairwiseI16x8U "i32x4.extadd_pairwise_i16x8_u" I32 U AddPairs;
    I32x4Abs "i32x4.abs" I32 S Abs;
    I32x4Neg "i32x4.neg" I32 S Neg;
    I32x4AllTrue "i32x4.all_true" I32 U AllTrue;
    I32x4Bitmask "i32x4.bitmask" I32 U Bitmask;
    I32x4ExtendLowI16x8S "i32x4.extend_low_i16x8_s" I32 S ExtendLow;
    I32x4ExtendHighI16x8S "i32x4.extend_high_i16x8_s" I32 S ExtendHigh;
    I32x4ExtendLowI16x8U "i32x4.extend_low_i16x8_u" I32 U ExtendLow;
    I32x4ExtendHighI16x8U "i32x4.extend_high_i16x8_u" I32 U ExtendHigh;
    I32x4Shl "i32x4.shl" I32 U Shl;
    I32x4ShrS "i32x4.shr_s" I32 S Shr;
    I32x4ShrU "i32x4.shr_u" I32 U Shr;
    I32x4Add "i32x4.add" I32 U Add;
    I32x4Sub "i32x4.sub" I32 U Sub;
    I32x4Mul "i32x4.mul" I32 U Mul;
    I32x4MinS "i32x4.min_s" I32 S Min;
    I32x4MinU "i32x4.min_u" I32 U Min;
    I32x4MaxS "i32x4.max_s" I32 S Max;
    I32x4MaxU "i32x4.max_u" I32 U Max;
    I32x4DotI16x8S "i32x4.dot_i16x8_s" I32 S Dot;
    I32x4ExtMulLowI16x8S "i32x4.extmul_low_i16x8_s" I32 S MulLow;
    I32x4ExtMulHighI16x8S "i32x4.extmul_high_i16x8_s" I32 S MulHigh;
    I32x4ExtMulLowI16x8U "i32x4.extmul_low_i16x8_u" I32 U MulLow;
    I32x4ExtMulHighI16x8U "i32x4.extmul_high_i16x8_u" I32 U MulHigh;
    I64x2Abs "i64x2.abs" I64 S Abs;
    I64x2Neg "i64x2.neg" I64 S Neg;
    I64x2AllTrue "i64x2.all_true" I64 U AllTrue;
    I64x2Bitmask "i64x2.bitmask" I64 U Bitmask;
    I64x2ExtendLowI32x4S "i64x2.extend_low_i32x4_s" I64 S ExtendLow;
    I64x2ExtendHighI32x4S "i64x2.extend_high_i32x4_s" I64 S ExtendHigh;
    I64x2ExtendLowI32x4U "i64x2.extend_low_i32x4_u" I64 U ExtendLow;
    I64x2ExtendHighI32x4U "i64x2.extend_high_i32x4_u" I64 U ExtendHigh;
    I64x2Shl "i64x2.shl" I64 U Shl;
    I64x2ShrS "i64x2.shr_s" I64 S Shr;
    I64x2ShrU "i64x2.shr_u" I64 U Shr;
    I64x2Add "i64x2.add" I64 U Add;
    I64x2Sub "i64x2.sub" I64 U Sub;
    I64x2Mul "i64x2.mul" I64 U Mul;
    I64x2ExtMulLowI32x4S "i64x2.extmul_low_i32x4_s" I64 S MulLow;
    I64x2ExtMulHighI32x4S "i64x2.extmul_high_i32x4_s" I64 S MulHigh;
    I64x2ExtMulLowI32x4U "i64x2.extmul_low_i32x4_u" I64 U MulLow;
    I64x2ExtMulHighI32x4U "i64x2.extmul_high_i32x4_u" I64 U MulHigh;
    F32x4Ceil "f32x4.ceil" F32 U Scalar(F32Ceil);
    F32x4Floor "f32x4.floor" F32 U Scalar(F32Floor);
    F32x4Trunc "f32x4.trunc" F32 U Scalar(F32Trunc);
    F32x4Nearest "f32x4.nearest" F32 U Scalar(F32Nearest);
    F32x4Abs "f32x4.abs" F32 U Scalar(F32Abs);
    F32x4Neg "f32x4.neg" F32 U Scalar(F32Neg);
    F32x4Sqrt "f32x4.sqrt" F32 U Scalar(F32Sqrt);
    F32x4Add "f32x4.add" F32 U Scalar(F32Add);
    F32x4Sub "f32x4.sub" F32 U Scalar(F32Sub);
    F32x4Mul "f32x4.mul" F32 U Scalar(F32Mul);
    F32x4Div "f32x4.div" F32 U Scalar(F32Div);
    F32x4Min "f32x4.min" F32 U Scalar(F32Min);
    F32x4Max "f32x4.max" F32 U Scalar(F32Max);
    F32x4PMin "f32x4.pmin" F32 U Pick(F32Gt);
    F32x4PMax "f32x4.pmax" F32 U Pick(F32Lt);
    F64x2Ceil "f64x2.ceil" F64 U Scalar(F64Ceil);
    F64x2Floor "f64x2.floor" F64 U Scalar(F64Floor);
    F64x2Trunc "f64x2.trunc" F64 U Scalar(F64Trunc);
    F64x2Nearest "f64x2.nearest" F64 U Scalar(F64Nearest);
    F64x2Abs "f64x2.abs" F64 U Scalar(F64Abs);
    F64x2Neg "f64x2.neg" F64 U Scalar(F64Neg);
    F64x2Sqrt "f64x2.sqrt" F64 U Scalar(F64Sqrt);
    F64x2Add "f64x2.add" F64 U Scalar(F64Add);
    F64x2Sub "f64x2.sub" F64 U Scalar(F64Sub);
    F64x2Mul "f64x2.mul" F64 U Scalar(F64Mul);
    F64x2Div "f64x2.div" F64 U Scalar(F64Div);
    F64x2Min "f64x2.min" F64 U Scalar(F64Min);
    F64x2Max "f64x2.max" F64 U Scalar(F64Max);
    F64x2PMin "f64x2.pmin" F64 U Pick(F64Gt);
    F64x2PMax "f64x2.pmax" F64 U Pick(F64Lt);
    I32x4TruncSatF32x4S "i32x4.trunc_sat_f32x4_s" I32 S Scalar(I32TruncSatF32S);
    I32x4TruncSatF32x4U "i32x4.trunc_sat_f32x4_u" I32 U Scalar(I32TruncSatF32U);
    F32x4ConvertI32x4S "f32x4.convert_i32x4_s" F32 S Scalar(F32ConvertI32S);
    F32x4ConvertI32x4U "f32x4.convert_i32x4_u" F32 U Scalar(F32ConvertI32U);
    I32x4TruncSatF64x2SZero "i32x4.trunc_sat_f64x2_s_zero" I32 S Scalar(I32TruncSatF64S);
    I32x4TruncSatF64x2UZero "i32x4.trunc_sat_f64x2_u_zero" I32 U Scalar(I32TruncSatF64U);
    F64x2ConvertLowI32x4S "f64x2.convert_low_i32x4_s" F64 S Scalar(F64ConvertI32S);
    F64x2ConvertLowI32x4U "f64x2.convert_low_i32x4_u" F64 U Scalar(F64ConvertI32U);
    F32x4DemoteF64x2Zero "f32x4.demote_f64x2_zero" F32 U Scalar(F32DemoteF64);
    F64x2PromoteLowF32x4 "f64x2.promote_low_f32x4" F64 U Scalar(F64PromoteF32);
    @with_a_lane
    I8x16ExtractLaneS "i8x16.extract_lane_s" I8 S Extract;
    I8x16ExtractLaneU "i8x16.extract_lane_u" I8 U Extract;
    I8x16ReplaceLane "i8x16.replace_lane" I8 U Replace;
    I16x8ExtractLaneS "i16x8.extract_lane_s" I16 S Extract;
    I16x8ExtractLaneU "i16x8.extract_lane_u" I16 U Extract;
    I16x8ReplaceLane "i16x8.replace_lane" I16 U Replace;
    I32x4ExtractLane "i32x4.extract_lane" I32 U Extract;
    I32x4ReplaceLane "i32x4.replace_lane" I32 U Replace;
    I64x2ExtractLane "i64x2.extract_lane" I64 U Extract;
    I64x2ReplaceLane "i64x2.replace_lane" I64 U Replace;
    F32x4ExtractLane "f32x4.extract_lane" F32 U Extract;
    F32x4ReplaceLane "f32x4.replace_lane" F32 U Replace;
    F64x2ExtractLane "f64x2.extract_lane" F64 U Extract;
    F64x2ReplaceLane "f64x2.replace_lane" F64 U Replace;
}

vector_accesses! {
    V128Load "v128.load" 16;
    V128Load8x8S "v128.load8x8_s" 8 I16x8ExtendLowI8x16S;
    V128Load8x8U "v128.load8x8_u" 8 I16x8ExtendLowI8x16U;
    V128Load16x4S "v128.load16x4_s" 8 I32x4ExtendLowI16x8S;
    V128Load16x4U "v128.load16x4_u" 8 I32x4ExtendLowI16x8U;
    V128Load32x2S "v128.load32x2_s" 8 I64x2ExtendLowI32x4S;
    V128Load32x2U "v128.load32x2_u" 8 I64x2ExtendLowI32x4U;
    V128Load8Splat "v128.load8_splat" 1 I8x16Splat;
    V128Load16Splat "v128.load16_splat" 2 I16x8Splat;
    V128Load32Splat "v128.load32_splat" 4 I32x4Splat;
    V128Load64Splat "v128.load64_splat" 8 I64x2Splat;
    V128Load32Zero "v128.load32_zero" 4;
    V128Load64Zero "v128.load64_zero" 8;
    V128Store "v128.store" 16;
    @with_a_lane
    V128Load8Lane "v128.load8_lane" 1 I8x16ReplaceLane;
    V128Load16Lane "v128.load16_lane" 2 I16x8ReplaceLane;
    V128Load32Lane "v128.load32_lane" 4 I32x4ReplaceLane;
    V128Load64Lane "v128.load64_lane" 8 I64x2ReplaceLane;
    V128Store8Lane "v128.store8_lane" 1 I8x16ExtractLaneU;
    V128Store16Lane "v128.store16_lane" 2 I16x8ExtractLaneU;
    V128Store32Lane "v128.store32_lane" 4 I32x4ExtractLane;
    V128Store64Lane "v128.store64_lane" 8 I64x2ExtractLane;
}
