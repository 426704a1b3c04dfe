//! `.smx` files come back as they were written, and damaged ones are refused with the cause.

use flate2::Compression;
use flate2::write::ZlibEncoder;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::io::Write;
use tierdiff_languages::pawn::Op::*;
use tierdiff_languages::pawn::{Format, Function, LoadError, Op, Plugin, Verified};

/// Compressed, as spcomp wrote it.
const REAL: &[u8] = include_bytes!("pawn/programs/switch_dense.smx");
/// Where the code starts in a file of ours.
const CODE: usize = 24 + 5 * 12 + 40 + 20;

type Code<'a> = &'a [(Op, &'a [i32])];

fn plugin(format: Format, code: Code) -> Plugin {
    let mut plugin = Plugin::new(format);
    plugin.add_cells(&[1, 2]);
    plugin.native("printnum");
    plugin.publish("main", 0);
    let main = plugin.functions.push_mut(Function {
        labels: 2,
        ..Function::default()
    });
    code.iter()
        .for_each(|&(op, operands)| main.emit(op, operands));
    plugin
}

fn with(file: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    file[offset..][..bytes.len()].copy_from_slice(bytes);
    file
}

#[track_caller]
fn assert_refused(outcome: Result<Verified, LoadError>, cause: &str) {
    let message = outcome.expect_err(cause).to_string();
    assert!(
        message.contains(cause),
        "`{message}` does not say `{cause}`"
    );
}

#[test]
fn a_real_file_survives_writing_and_reading() {
    let plugin = Plugin::decode(REAL).unwrap();
    assert!(
        plugin
            .functions
            .iter()
            .any(|function| !function.tables.is_empty())
    );
    assert_eq!(Plugin::decode(&plugin.encode()).unwrap(), plugin);
}

#[test]
fn a_damaged_container_is_refused_with_the_cause() {
    let plain = plugin(
        Format::LATEST,
        &[(Jump, &[0]), (Label, &[0]), (ConstPri, &[7]), (Retn, &[])],
    )
    .encode();
    Verified::load(&plain).unwrap();
    let huge = u32::MAX.to_le_bytes();
    for (file, cause) in [
        (b"#include <sourcemod>".to_vec(), "not a SourcePawn plugin"),
        (REAL[..10].to_vec(), "truncated"),
        (REAL[..REAL.len() - 1].to_vec(), "truncated"),
        (with(REAL, 6, &[9]), "compression 9"),
        (with(REAL, 11, &huge), "over the limit"),
        (
            with(REAL, 11, &(50u32 << 20).to_le_bytes()),
            "not of the 52428800 bytes",
        ),
        (with(REAL, 20, &huge), "their bodies at 4294967295"),
        (with(REAL, REAL.len() - 40, &[0xff; 8]), "its "),
        (with(&plain, 28, &huge), "section .code"),
        (with(&plain, CODE - 20, &huge), "the code"),
        (with(&plain, CODE - 15, &[8]), "version 8"),
        (
            with(&plain, CODE - 15, &[14]),
            "version 14, and the core runs versions 9 to 13",
        ),
        (with(&plain, CODE - 4, &[16]), "unknown features"),
        (with(&plain, CODE + 4, &[120]), "opcode 120"),
        (with(&plain, CODE + 8, &[16]), "inside an instruction"),
        (with(&plain, CODE + 8, &[0]), "outside its function"),
        (
            with(&plain, CODE + 12, &[130, 0, 0, 0, 0xff, 0xff, 0xff, 0x7f]),
            "cut short",
        ),
        (with(&plain, CODE + 32, &huge), "bytes of memory"),
    ] {
        assert_refused(Verified::load(&file), cause);
    }
}

#[test]
fn a_stream_is_not_inflated_past_the_size_that_the_header_gives() {
    let body_start = u32::from_le_bytes(REAL[20..24].try_into().unwrap()) as usize;
    let mut encoder = ZlibEncoder::new(REAL[..body_start].to_vec(), Compression::fast());
    encoder.write_all(&vec![0; 4 << 20]).unwrap();
    let file = encoder.finish().unwrap();
    assert_refused(
        Verified::load(&with(&file, 7, &(file.len() as u32).to_le_bytes())),
        "that its header gives",
    );
}

#[test]
fn the_verifier_refuses_what_the_real_one_does() {
    let (new, old) = (
        Format::LATEST,
        Format {
            version: 10,
            features: 0,
        },
    );
    let two_entries: Code = &[
        (Jzer, &[1]),
        (Label, &[0]),
        (Nop, &[]),
        (Label, &[1]),
        (Jnz, &[0]),
    ];
    let rules: &[(Format, Code, &str)] = &[
        (new, two_entries, "more than one entry"),
        (
            new,
            &[(Jzer, &[0]), (PushPri, &[]), (Label, &[0])],
            "paths meet with",
        ),
        (
            new,
            &[(Jzer, &[0]), (HeapSave, &[]), (Label, &[0])],
            "different heap scopes",
        ),
        (new, &[(PopPri, &[])], "pops more"),
        (new, &[(PushC, &[1]), (Call, &[0])], "pops more"),
        (new, &[(PushPri, &[]), (Call, &[0])], "count of arguments"),
        (
            new,
            &[(PushC, &[0]), (LoadSPri, &[-8])],
            "outside the frame",
        ),
        (new, &[(LoadPri, &[8])], "outside the data"),
        (new, &[(LodbI, &[3])], "width"),
        (new, &[(Stack, &[-2])], "whole cells"),
        (new, &[(Stack, &[i32::MIN])], "larger than any memory"),
        (new, &[(SysreqN, &[1, 0])], "does not exist"),
        (new, &[(Stack, &[-512]), (SysreqN, &[0, 128])], "0 to 127"),
        (new, &[(Movs, &[-1])], "no memory holds"),
        (new, &[(Genarray, &[0])], "no dimension"),
        (new, &[(InitarrayAlt, &[4, 0, 2, 0, 0])], "template"),
        (new, &[(HeapRestore, &[])], "no open scope"),
        (new, &[(Heap, &[-4])], "cannot release"),
        (new, &[(TrkPop, &[])], "cannot go with heap scopes"),
        (old, &[(HeapSave, &[])], "needs heap scopes"),
        (
            old,
            &[(InitarrayAlt, &[0, 0, 1, 0, 0])],
            "needs direct arrays",
        ),
        (old, &[(Heap, &[4]), (TrkPushC, &[8])], "tracks more"),
        (old, &[(Heap, &[4]), (Heap, &[-8])], "releases more"),
    ];
    for &(format, code, cause) in rules {
        assert_refused(
            Verified::load(&plugin(format, &[code, &[(Retn, &[])]].concat()).encode()),
            cause,
        );
    }
    assert_refused(plugin(new, &[(Nop, &[])]).verify(), "run off its end");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// What is not refused is a plugin like any other.
    #[test]
    fn no_damage_makes_the_reader_panic(
        is_compressed in prop::bool::weighted(0.2),
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..200, any::<i32>(), Just(-4), Just(i32::MIN), Just(i32::MAX)]), 1..4),
    ) {
        let mut file = if is_compressed { REAL.to_vec() } else { Plugin::decode(REAL).unwrap().encode() };
        for (place, cell) in changes {
            file = with(&file, 4 * place.index(file.len() / 4), &i32::to_le_bytes(cell));
        }
        if let Ok(plugin) = Verified::load(&file) {
            prop_assert_eq!(Verified::load(&plugin.encode()).unwrap().to_string(), plugin.to_string());
        }
    }
}
