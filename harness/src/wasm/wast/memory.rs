//! Asserting the contents of a memory: a few words one by one, and the others by a checksum.

use super::{mix, mix_text, quote};
use anyhow::Result;
use std::collections::BTreeSet;
use std::fmt::Write;
use tierdiff_languages::observation::MemoryImage;
use tierdiff_languages::wasm::PAGE_SIZE;

/// The name under which the instance that has the memory must be registered.
pub const OWNER: &str = "memory-owner";
const MAX_LISTED_WORDS: usize = 16;

pub fn check(export: &str, image: &MemoryImage, wanted: &[u64], text: &mut String) -> Result<()> {
    let addresses = || (0..image.size()).step_by(8);
    let zeros = MemoryImage::from_runs(image.size(), []);
    let nonzero: Vec<_> = image.differing_words(&zeros).collect();
    let wanted = wanted.iter().filter(|&&address| address < image.size());
    let mut listed: BTreeSet<_> = wanted.take(MAX_LISTED_WORDS).copied().collect();
    if nonzero.len() <= MAX_LISTED_WORDS {
        listed.extend(&nonzero);
    }
    // A checksum has no way to pass over single bits.
    listed.extend(addresses().filter(|&address| image.open_in_word(address) != 0));

    let term = mix_text("(i64.load (local.get $at))");
    let skip = |at| {
        format!("\n    (br_if 0 (i64.const 0) (i32.eq (local.get $at) (i32.const {at}))) drop")
    };
    let skips: String = listed.iter().map(skip).collect();
    writeln!(
        text,
        r#"(module
  (import "{OWNER}" {} (memory 0))
  (func (export "pages") (result i32) (memory.size))
  (func (export "word") (param $at i32) (param $mask i64) (result i64)
    (i64.and (i64.load (local.get $at)) (local.get $mask)))
  (func $term (param $at i32) (result i64){skips}
    (i64.mul (i64.extend_i32_u (i32.or (local.get $at) (i32.const 1)))
      {term}))
  (func (export "checksum of the other words") (result i64) (local $at i32) (local $sum i64)
    (local.set $at (i32.mul (memory.size) (i32.const {PAGE_SIZE})))
    (loop (if (local.get $at) (then
      (local.set $at (i32.sub (local.get $at) (i32.const 8)))
      (local.set $sum (i64.add (local.get $sum) (call $term (local.get $at))))
      (br 1))))
    (local.get $sum)))"#,
        quote(export)
    )?;
    let pages = image.size() / PAGE_SIZE as u64;
    writeln!(
        text,
        r#"(assert_return (invoke "pages") (i32.const {pages}))"#
    )?;
    for &at in &listed {
        let mask = !image.open_in_word(at);
        let word = image.word(at) & mask;
        let action = format!(
            r#"(invoke "word" (i32.const {at}) (i64.const {}))"#,
            mask as i64
        );
        writeln!(text, "(assert_return {action} (i64.const {word:#x}))")?;
    }
    let others = nonzero.iter().filter(|at| !listed.contains(at));
    let terms = others.map(|&at| mix(image.word(at)).wrapping_mul(at | 1));
    let sum = terms.fold(0, u64::wrapping_add);
    let action = r#"(invoke "checksum of the other words")"#;
    Ok(writeln!(
        text,
        "(assert_return {action} (i64.const {sum:#x}))"
    )?)
}
