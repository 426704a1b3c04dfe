//! The values at which operators change their behaviour, and so at which compilers slip.

use super::{FloatFormat, ValType};
use std::sync::LazyLock;

/// How many values at the start of each number type's list are the commonest causes of faults.
pub const COMMON: usize = 14;

/// The boundary values of a type, as bits, the commonest first.
pub fn values(ty: ValType) -> &'static [u64] {
    static NUMBERS: LazyLock<[Vec<u64>; 4]> = LazyLock::new(|| {
        ValType::NUMBERS.map(|ty| {
            let all = if ty.is_int() { ints(ty) } else { floats(ty) };
            let mut distinct = Vec::new();
            for bits in all.into_iter().map(|bits| bits & ty.mask()) {
                if !distinct.contains(&bits) {
                    distinct.push(bits);
                }
            }
            distinct
        })
    });
    match ty {
        ValType::FuncRef => &[0],
        ValType::ExternRef => &[0, 1, 2],
        // Halves in which the lanes of each width are at their ends, or all differ.
        ValType::V128 => &[
            0,
            u64::MAX,
            0x8080_7f7f_ff01_0080,
            0x8000_7fff_ffff_0001,
            0x8000_0000_7fff_ffff,
            0x8000_0000_0000_0000,
            0x7fff_ffff_ffff_ffff,
            0x0f01_1003_0c05_1f07,
            0xbfc0_0000_4020_0000,
            0x7f80_0000_7fc0_0000,
            0x4f00_0000_cf00_0001,
            0xc004_0000_0000_0000,
            0x41e0_0000_0000_0000,
            0x0123_4567_89ab_cdef,
        ],
        number => &NUMBERS[number as usize],
    }
}

fn ints(ty: ValType) -> Vec<u64> {
    let width = i64::from(ty.bits());
    let min = -1 << (width - 1);
    let half = 1 << (width / 2 - 1);
    let mut all = vec![0, 1, -1, 2, min, !min, width - 1, width, width + 1];
    all.extend([half, 2 * half - 1, 2 * half, 7, -8]);
    all.extend([3, 5, 10, -2, -3, -7, min + 1, !min - 1]);
    // Widths, the ends of immediates and narrow loads, and where floats stop being exact.
    for power in [3, 4, 5, 6, 7, 8, 15, 16, 24, 30, 31, 32, 53, 62] {
        let edge = 1 << power;
        if power < width {
            all.extend([edge - 1, edge, edge + 1, -edge, -edge - 1]);
        }
    }
    // A tie for each float type with the top bit set, and the integers on either side of it.
    for precision in [24, 53].into_iter().filter(|&precision| precision < width) {
        let tie = min | 1 << (width - 1 - precision);
        let low_tie = (tie as u64 & ty.mask()) as i64 >> 1 & !min;
        all.extend([tie - 1, tie, tie + 1, low_tie, low_tie + 1]);
    }
    all.extend([
        0x5555_5555_5555_5555,
        0x0123_4567_89ab_cdef,
        -0x7f7f_7f7f_7f7f_7f80,
    ]);
    all.into_iter().map(|value| value as u64).collect()
}

fn floats(ty: ValType) -> Vec<u64> {
    let format = FloatFormat::of(ty);
    let bits = |value: f64| match ty {
        ValType::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    let (infinity, nan) = (format.exponent, format.canonical_nan());
    let mut magnitudes = vec![0, bits(1.0), nan, infinity, bits(0.5), bits(2.5), 1];
    magnitudes.extend([bits(1.5), bits(2.0), bits(3.0), bits(0.1), bits(1e10)]);
    // The largest subnormal, the least normal, the largest finite; a signalling NaN, a full one.
    magnitudes.extend([format.fraction, format.fraction + 1, infinity - 1]);
    magnitudes.extend([infinity + 1, infinity | format.fraction]);
    // Where rounding ties, fractions end, integer types end, and `f32` ends.
    let powers = [-1, 0, 22, 23, 24, 31, 32, 51, 52, 53, 63, 64];
    let mut edges = Vec::from(powers.map(|power| 2f64.powi(power)));
    if ty == ValType::F64 {
        edges.extend([2147483647.0, 2147483649.0, 4294967295.0, 16777217.0]);
        edges.extend([f64::from(f32::MAX) + 2f64.powi(103), 2f64.powi(-150)]);
    }
    for edge in edges.into_iter().map(bits) {
        magnitudes.extend([edge - 1, edge, edge + 1]);
    }
    let both_signs = |magnitude| [magnitude, magnitude | format.sign];
    magnitudes.into_iter().flat_map(both_signs).collect()
}
