//! No plugin that passes the verifier reaches past its own memory. A wild access would end this
//! process, and a near one would leave a mark in the pages after that memory.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use tierdiff_languages::pawn::{Class, Format, Function, Instr, Native, Op, Operand, Plugin};

use super::{PADDING, Runtime, Settings, Tier};

const MEMORY_BYTES: i32 = 16 + 16384;

/// Small counts, the ends of the data and of memory, and the ends of the range.
fn cell() -> impl Strategy<Value = i32> {
    let ends = select(
        &[
            0,
            16,
            MEMORY_BYTES,
            MEMORY_BYTES - 64,
            1 << 28,
            1 << 30,
            i32::MIN,
        ][..],
    );
    let near = (ends, -8..8).prop_map(|(end, cells): (i32, i32)| end.wrapping_add(4 * cells));
    prop_oneof![
        0..5,
        (-4..6).prop_map(|cells| 4 * cells),
        near,
        any::<i32>()
    ]
}

/// Those instructions that the verifier lets pass, in two functions of which the first may call
/// the second. None jumps, so every run ends.
fn plugin(features: u32, instructions: Vec<(Op, [i32; 5])>) -> Plugin {
    let mut plugin = Plugin::new(Format {
        features,
        ..Format::LATEST
    });
    plugin.add_cells(&[-1, MEMORY_BYTES, 0x25_64_25_73, i32::MIN]);
    let loops = |native: &&Native| matches!(native, Native::Invoke | Native::Execute);
    plugin.natives = Native::ALL
        .iter()
        .filter(|native| !loops(native))
        .map(|native| native.names()[0].into())
        .collect();
    plugin.publish("callee", 1);
    plugin.publish("main", 0);
    plugin.functions = vec![Function::default(); 2];
    for function in &mut plugin.functions {
        function.emit(Op::Push5C, &[1, MEMORY_BYTES - 8, 2, 3, 1]);
        function.emit(Op::Retn, &[]);
    }
    for (index, (op, mut cells)) in instructions.into_iter().enumerate() {
        if op.operands().first() == Some(&Operand::Native) {
            cells[0] = cells[2].rem_euclid(plugin.natives.len() as i32);
        }
        let added = match op {
            Op::Call => vec![Instr::new(Op::PushC, &cells[..1]), Instr::new(op, &[1])],
            _ => vec![Instr::new(op, &cells[..op.operands().len()])],
        };
        let mut changed = plugin.clone();
        let body = &mut changed.functions[if op == Op::Call { 0 } else { index % 2 }].body;
        body.splice(body.len() - 1..body.len() - 1, added);
        plugin = changed
            .verify()
            .map_or(plugin, |verified| verified.into_plugin());
    }
    plugin
}

#[test]
fn wild_addresses_and_sizes_stay_within_the_plugin() {
    let is_straight =
        |op: &Op| op.falls_through() && !matches!(op.class(), Class::Branch | Class::Marker);
    let all = Vec::from_iter(Op::ALL.iter().copied().filter(is_straight));
    let pointed = Vec::from_iter(
        all.iter()
            .copied()
            .filter(|op| matches!(op.class(), Class::Heap | Class::Block | Class::Control)),
    );
    let op = prop_oneof![
        select(all),
        select(pointed),
        select(&[Op::ConstPri, Op::ConstAlt, Op::PushC, Op::StorI][..])
    ];
    let programs = (
        0..8u32,
        prop::collection::vec((op, prop::array::uniform5(cell())), 1..14),
    );

    let runtime = RefCell::new(Runtime::new().unwrap());
    let config = ProptestConfig {
        cases: 2500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let outcome = TestRunner::new(config).run(&programs, |(features, instructions)| {
        let (plugin, runtime) = (
            plugin(2 * features, instructions).verify().unwrap(),
            &mut runtime.borrow_mut(),
        );
        for &tier in Tier::ALL {
            // The optimiser refuses a function that reaches for thousands of arguments.
            let run = runtime.run(&plugin, tier, &Settings::default());
            prop_assert!(run.is_ok() || tier == Tier::Optimizing);
            let beyond = &runtime.memory[MEMORY_BYTES as usize + PADDING..];
            prop_assert!(beyond == vec![0; beyond.len()], "{tier:?}\n{}", *plugin);
        }
        Ok(())
    });
    outcome.unwrap();
}
