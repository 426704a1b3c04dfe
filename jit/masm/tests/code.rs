//! Labels, encodings, sites and code memory. What the operations compute, and the calling
//! conventions, are the business of `tierdiff check`, which the harness's tests run.

use std::mem::transmute;

use iced_x86::{Decoder, DecoderOptions};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tierdiff_masm::Gpr::*;
use tierdiff_masm::*;

fn assembler() -> MacroAssembler {
    MacroAssembler::new(&Settings::default())
}

fn bytes(emit: impl FnOnce(&mut MacroAssembler)) -> Vec<u8> {
    let mut masm = assembler();
    emit(&mut masm);
    masm.link().bytes().to_vec()
}

fn pad(masm: &mut MacroAssembler, bytes: usize) {
    (0..bytes).for_each(|_| masm.breakpoint());
}

#[test]
fn the_shortest_encoding_is_chosen() {
    assert_eq!(bytes(|masm| masm.add32(Rcx, Rcx, 127)), [0x83, 0xc1, 0x7f]);
    assert_eq!(bytes(|masm| masm.add32(Rcx, Rcx, 128)), [0x83, 0xe9, 0x80]);
    assert_eq!(
        bytes(|masm| masm.add32(Rax, Rax, 129)),
        [0x05, 0x81, 0, 0, 0]
    );
    assert_eq!(
        bytes(|masm| masm.move64(Rax, u32::MAX)),
        [0xb8, 0xff, 0xff, 0xff, 0xff]
    );
    assert_eq!(bytes(|masm| masm.move64(Rax, 0)), [0x33, 0xc0]);
    assert_eq!(
        bytes(|masm| masm.load32(Rax, Address::new(Rcx, 0))),
        [0x8b, 0x01]
    );
    assert_eq!(
        bytes(|masm| masm.load32(Rax, Address::new(Rcx, -128))),
        [0x8b, 0x41, 0x80]
    );
    assert_eq!(bytes(|masm| masm.lshift32(Rax, Rax, 1)), [0xd1, 0xe0]);
    assert_eq!(bytes(|masm| masm.breakpoint()), [0xcc]);
}

#[test]
fn a_branch_is_short_up_to_the_edge_of_its_reach() {
    let forward = |gap| {
        bytes(|masm| {
            let label = masm.label();
            masm.jump(label);
            pad(masm, gap);
            masm.bind(label);
        })
    };
    assert_eq!(forward(127)[..2], [0xeb, 127]);
    assert_eq!(forward(128)[..5], [0xe9, 128, 0, 0, 0]);

    let backward = |gap| {
        bytes(|masm| {
            let label = masm.here();
            pad(masm, gap);
            masm.jump(label);
        })
        .split_off(gap)
    };
    assert_eq!(backward(126), [0xeb, 0x80]);
    assert_eq!(backward(127), [0xe9, 0x7c, 0xff, 0xff, 0xff]);
}

/// The length of jumps that follow gaps and aim at one another, by growing them round after round.
fn least_length(jumps: &[(usize, usize)]) -> usize {
    let mut sizes = vec![2; jumps.len()];
    loop {
        let start = |index: usize| (0..index).map(|i| jumps[i].0 + sizes[i]).sum::<usize>();
        let too_far = |&i: &usize| {
            let distance = start(jumps[i].1) as isize - start(i + 1) as isize;
            sizes[i] == 2 && i8::try_from(distance).is_err()
        };
        match (0..jumps.len()).find(too_far) {
            Some(index) => sizes[index] = 5,
            None => return start(jumps.len()),
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn relaxation_finds_the_least_layout(steps in prop::collection::vec((0..12usize, -22..22isize), 1..120)) {
        let target = |index: usize, step| index.saturating_add_signed(step).min(steps.len());
        let jumps: Vec<_> = steps.iter().enumerate().map(|(i, &(gap, step))| (gap, target(i, step))).collect();
        let mut masm = assembler();
        let labels: Vec<_> = (0..=jumps.len()).map(|_| masm.label()).collect();
        for (&label, &(gap, target)) in labels.iter().zip(&jumps) {
            masm.bind(label);
            pad(&mut masm, gap);
            masm.jump(labels[target]);
        }
        masm.bind(labels[jumps.len()]);
        let linked = masm.link();

        prop_assert_eq!(linked.bytes().len(), least_length(&jumps));
        let decoded = Decoder::new(64, linked.bytes(), DecoderOptions::NONE).into_iter();
        let reached: Vec<_> = decoded.filter(|i| i.len() > 1).map(|i| i.near_branch64() as usize).collect();
        let meant: Vec<_> = jumps.iter().map(|&(_, target)| linked.offset_of(labels[target])).collect();
        prop_assert_eq!(reached, meant);
    }
}

#[test]
fn one_growth_can_ripple_through_a_long_chain() {
    const JUMPS: usize = 100_000;
    let mut masm = assembler();
    // Each jump just reaches over the next one, and the last does not reach.
    let mut previous = masm.label();
    for _ in 0..JUMPS {
        let label = masm.label();
        masm.jump(label);
        pad(&mut masm, 62);
        masm.bind(std::mem::replace(&mut previous, label));
    }
    pad(&mut masm, 66);
    masm.bind(previous);
    assert_eq!(masm.link().bytes().len(), JUMPS * (5 + 62) + 66);
}

#[test]
fn a_jump_table_reaches_each_case_and_ignores_the_high_half() {
    let mut masm = assembler();
    let cases = [masm.label(), masm.label(), masm.label()];
    let start = masm.label();
    masm.call(start);
    masm.ret();
    for (result, &case) in (10..).zip(&cases) {
        masm.bind(case);
        masm.move32(Rax, result);
        masm.ret();
        if result == 11 {
            masm.bind(start);
            masm.jump_table(Rdi, cases);
        }
    }
    let mut memory = CodeMemory::default();
    let code = memory.install(masm.link().bytes()).unwrap();
    // SAFETY: the code is a System V function of this type, and is given indices in range.
    let pick = unsafe { transmute::<*const u8, extern "sysv64" fn(u64) -> u32>(code) };
    assert_eq!([pick(0), pick(1), pick(7 << 32 | 2)], [10, 11, 12]);
}

#[test]
fn an_instruction_remembers_its_site() {
    let mut masm = MacroAssembler::new(&Settings {
        features: CpuFeatures::NONE,
        ..Settings::default()
    });
    let source = Source {
        unit: 3,
        operation: 7,
    };
    masm.set_source(source);
    let line = line!() + 1;
    masm.count_trailing_zeros32(Rax, Rcx);
    let linked = masm.link();

    let sites: Vec<_> = linked
        .sites()
        .map(|(offset, site)| (offset, site.step, site.caller.line()))
        .collect();
    assert_eq!(sites, [(0, 0, line), (6, 1, line), (9, 2, line)]);
    let text = format!(
        "    count_trailing_zeros32                       ; {}:{line}
      0000  mov r11d, 0x20
      0006  bsf eax, ecx
      0009  cmove eax, r11d
",
        file!()
    );
    assert_eq!(linked.listing(), [Passage { source, text }]);
}

#[test]
fn code_memory_is_reused_and_is_not_writable_where_it_runs() {
    let mut memory = CodeMemory::default();
    let first = memory.install(&[0xc3]).unwrap();
    assert_ne!(memory.install(&[0xc3]).unwrap(), first);
    memory.reset();
    assert_eq!(memory.install(&[0xc3]).unwrap(), first);

    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mapping = maps
        .lines()
        .find(|line| line.starts_with(&format!("{:x}-", first as usize)));
    assert_eq!(mapping.unwrap().split(' ').nth(1), Some("r-xs"));
}

#[test]
fn a_relocated_pointer_is_what_the_code_then_gives() {
    let (mut masm, mut memory) = (assembler(), CodeMemory::default());
    let far = masm.label();
    masm.jump(far);
    pad(&mut masm, 200);
    masm.bind(far);
    masm.move_relocatable(Rax, 1);
    masm.ret();
    let linked = masm.link();
    let code = memory.install(linked.bytes()).unwrap();
    // SAFETY: the code above is a whole System V function of this type.
    let function: extern "sysv64" fn() -> u64 = unsafe { transmute(code) };
    assert_eq!(function(), 1);
    for offset in linked.relocations() {
        *memory.relocation(code as usize + offset) = u64::MAX.to_le_bytes();
    }
    assert_eq!(function(), u64::MAX);
}

#[test]
fn faults_are_found_by_name() {
    for &fault in Fault::ALL {
        assert_eq!(fault.name().parse(), Ok(fault));
    }
    let error = "nonsense".parse::<Fault>().unwrap_err().to_string();
    assert!(
        error.contains("`nonsense`") && error.contains("clz-width"),
        "{error}"
    );
}
