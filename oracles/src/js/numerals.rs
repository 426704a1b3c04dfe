//! Conversions among numbers, and from strings to numbers.

use tierdiff_languages::js::{Text, number_to_string};

/// ToUint32
#[inline]
pub(super) fn to_uint32(number: f64) -> u32 {
    const MODULUS: f64 = 4294967296.0;
    // Each cast truncates exactly, and takes NaN, which an infinity's remainder is too, to 0.
    if number.abs() < MODULUS * MODULUS / 2.0 {
        number as i64 as u32
    } else {
        (number % MODULUS) as i64 as u32
    }
}

/// ToInt32
#[inline]
pub(super) fn to_int32(number: f64) -> i32 {
    to_uint32(number).cast_signed()
}

/// WhiteSpace or LineTerminator
fn is_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 0x20 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000 | 0xfeff)
}

/// TrimString, at both ends.
pub(super) fn trim(text: &[u16]) -> &[u16] {
    let start = text.iter().take_while(|&&unit| is_space(unit)).count();
    let trailing = text[start..]
        .iter()
        .rev()
        .take_while(|&&unit| is_space(unit));
    &text[start..text.len() - trailing.count()]
}

/// The longest prefix that is a StrDecimalLiteral: its value and its length.
fn decimal_prefix(text: &str) -> Option<(f64, usize)> {
    let sign = |at: usize| at + usize::from(text[at..].starts_with(['+', '-']));
    let digits = |at: usize| at + text[at..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = sign(0);
    if text[end..].starts_with("Infinity") {
        end += "Infinity".len();
    } else {
        end = digits(end);
        if text[end..].starts_with('.') {
            end = digits(end + 1);
        }
        if text[end..].starts_with(['e', 'E']) && digits(sign(end + 1)) > sign(end + 1) {
            end = digits(sign(end + 1));
        }
    }
    Some((text[..end].parse().ok()?, end))
}

/// The value of some digits in a radix that is a power of two, correctly rounded.
fn binary_digits(digits: &str, radix: u32) -> Option<f64> {
    let (mut leading, mut scale) = (0u128, 1.0);
    for digit in digits.chars() {
        let digit = u128::from(digit.to_digit(radix)?);
        if leading < 1 << 120 {
            leading = leading * u128::from(radix) + digit;
        } else {
            // All that rounding needs of the later digits is whether any is not zero.
            leading |= u128::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    (!digits.is_empty()).then_some(leading as f64 * scale)
}

/// StringToNumber
pub(super) fn string_to_number(text: &[u16]) -> f64 {
    let text = String::from_utf16_lossy(trim(text));
    let number = match text.split_at_checked(2) {
        _ if text.is_empty() => Some(0.0),
        Some(("0x" | "0X", digits)) => binary_digits(digits, 16),
        Some(("0o" | "0O", digits)) => binary_digits(digits, 8),
        Some(("0b" | "0B", digits)) => binary_digits(digits, 2),
        _ => decimal_prefix(&text)
            .filter(|prefix| prefix.1 == text.len())
            .map(|prefix| prefix.0),
    };
    number.unwrap_or(f64::NAN)
}

/// `parseFloat`
pub(super) fn parse_float(text: &[u16]) -> f64 {
    decimal_prefix(&String::from_utf16_lossy(trim(text))).map_or(f64::NAN, |prefix| prefix.0)
}

/// `parseInt`, or `None` where an engine may approximate.
pub(super) fn parse_int(text: &[u16], radix: i32) -> Option<f64> {
    let text = String::from_utf16_lossy(trim(text));
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let text = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (text, radix) = match (text.split_at_checked(2), radix) {
        (Some(("0x" | "0X", digits)), 0 | 16) => (digits, 16),
        (_, 0) => (text, 10),
        (_, 2..=36) => (text, radix.cast_unsigned()),
        _ => return Some(f64::NAN),
    };
    let digits = text
        .split(|digit: char| !digit.is_digit(radix))
        .next()
        .unwrap_or("");
    let magnitude = match radix {
        _ if digits.is_empty() => f64::NAN,
        2 | 4 | 8 | 16 | 32 => binary_digits(digits, radix)?,
        10 if digits.trim_matches('0').len() <= 20 => digits.parse().ok()?,
        _ => u64::from_str_radix(digits, radix)
            .ok()
            .filter(|&exact| exact <= 1 << 53)? as f64,
    };
    Some(sign * magnitude)
}

/// Whether CanonicalNumericIndexString gives a number.
pub(super) fn is_canonical_numeral(name: &Text) -> bool {
    let could_be = name.first().is_some_and(|&first| first < u16::from(b'a'));
    could_be && (name.is("-0") || name.is(&number_to_string(string_to_number(name))))
}
