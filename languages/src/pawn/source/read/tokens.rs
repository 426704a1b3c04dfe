//! Cutting source into tokens.

use super::ReadError;

/// Longest first. Any other sign is a token by itself.
const SIGNS: &str = ">>>= >>> <<= >>= ... << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^=";

/// The tokens of a text, each of them a part of it.
pub fn tokens(text: &str) -> Result<Vec<&str>, ReadError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let until = |from: usize, end: &str| rest[from..].find(end).map(|at| from + at + end.len());
        let unclosed = || ReadError::at(text, rest, "this is not closed");
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        let length = match first {
            '/' if rest.starts_with("//") => until(0, "\n").unwrap_or(rest.len()),
            '/' if is_comment => until(2, "*/").ok_or_else(unclosed)?,
            '"' => until(1, "\"").ok_or_else(unclosed)?,
            '0'..='9' => number(rest),
            _ if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            '(' | ')' | ',' | ';' => 1,
            _ => {
                let sign = SIGNS.split(' ').find(|sign| rest.starts_with(sign));
                sign.map_or(first.len_utf8(), str::len)
            }
        };
        tokens.extend((!is_comment).then(|| &rest[..length]));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn number(text: &str) -> usize {
    let is_exponent = |at: usize| text[..at].ends_with('e') && text[..at].contains('.');
    let goes_on =
        |&(at, c): &(usize, char)| is_in_word(c) || c == '.' || c == '-' && is_exponent(at);
    text.char_indices().take_while(goes_on).count()
}
