//! The Pawn oracle gives what the real machine gave, and gives up where real tiers differ.

use std::fs;
use std::path::Path;
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::Op::*;
use tierdiff_languages::pawn::{
    End, Format, Function, Op, Plugin, RunError, Verified, without_traces,
};
use tierdiff_oracles::pawn;

type Code<'a> = &'a [(Op, &'a [i32])];

#[test]
fn programs_of_the_real_compiler_give_the_real_output() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../languages/tests/pawn/programs");
    let mut count = 0;
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_name().unwrap().to_string_lossy();
        if name.ends_with(".smx") && !name.starts_with("bench_") {
            let plugin = Verified::load(&fs::read(&path).unwrap()).unwrap();
            let evaluation = pawn::run(&plugin, 10_000_000);
            let recorded = fs::read_to_string(path.with_extension("out")).unwrap();
            assert_eq!(
                evaluation.run.transcript(),
                without_traces(&recorded),
                "{name}: {:?}",
                evaluation.cause
            );
            count += 1;
        }
    }
    assert!(count > 20);
}

/// Runs the first function, with two cells of data. Native 0 is `printnum`, and 1 is `FloatAdd`.
fn end_of(functions: &[Code]) -> End {
    let mut plugin = Plugin::new(Format::LATEST);
    plugin.add_cells(&[5, 6]);
    plugin.natives = vec!["printnum".into(), "FloatAdd".into()];
    plugin.publish("main", 0);
    for code in functions {
        let function = plugin.functions.push_mut(Function {
            labels: 1,
            ..Function::default()
        });
        code.iter()
            .for_each(|&(op, operands)| function.emit(op, operands));
        function.emit(Retn, &[]);
    }
    pawn::run(&plugin.verify().unwrap(), 10_000).run.end
}

#[test]
fn what_differs_between_real_tiers_is_inconclusive_once_it_is_printed() {
    let nan = f32::NAN.to_bits() as i32;
    let programs: &[(&str, &[Code])] = &[
        ("a register at entry", &[&[]]),
        (
            "ALT after a call",
            &[
                &[(ZeroAlt, &[]), (PushC, &[0]), (Call, &[1]), (MovePri, &[])],
                &[(ZeroAlt, &[])],
            ],
        ),
        ("PRI after heap.save", &[&[(ZeroPri, &[]), (HeapSave, &[])]]),
        (
            "an unwritten local",
            &[&[(Stack, &[-4]), (LoadSPri, &[-4])]],
        ),
        (
            "unwritten heap",
            &[&[(Heap, &[4]), (MovePri, &[]), (LoadI, &[])]],
        ),
        (
            "a half-written cell",
            &[&[
                (Heap, &[4]),
                (ZeroPri, &[]),
                (StrbI, &[2]),
                (MovePri, &[]),
                (LoadI, &[]),
            ]],
        ),
        ("an address", &[&[(Heap, &[4]), (MovePri, &[])]]),
        ("the saved frame pointer", &[&[(LoadSPri, &[4])]]),
        (
            "the heap by a number",
            &[&[
                (Heap, &[4]),
                (ZeroPri, &[]),
                (StorI, &[]),
                (ConstPri, &[8]),
                (LoadI, &[]),
            ]],
        ),
        (
            "a neighbour in the frame",
            &[&[
                (Push2C, &[1, 2]),
                (AddrPri, &[-8]),
                (AddC, &[4]),
                (LoadI, &[]),
            ]],
        ),
        (
            "a dead frame",
            &[
                &[(PushC, &[0]), (Call, &[1]), (LoadI, &[])],
                &[(PushC, &[1]), (AddrPri, &[-4])],
            ],
        ),
        (
            "the heaps of two calls",
            &[
                &[(PushC, &[0]), (Call, &[1]), (Heap, &[4]), (Sub, &[])],
                &[(Heap, &[4]), (MovePri, &[])],
            ],
        ),
        (
            "overlapping movs",
            &[&[(ZeroPri, &[]), (ConstAlt, &[2]), (Movs, &[4])]],
        ),
        (
            "an address that only one tier checks",
            &[&[(ConstPri, &[-4]), (IncI, &[])]],
        ),
        (
            "the sum of two NaNs",
            &[&[(Push2C, &[nan, nan + 1]), (SysreqN, &[1, 2])]],
        ),
    ];
    for &(what, functions) in programs {
        let main = [functions[0], &[(PushPri, &[]), (SysreqN, &[0, 1])]].concat();
        let printing = [&[&main[..]], &functions[1..]].concat();
        assert_eq!(
            end_of(&printing),
            End::Inconclusive(Doubt::Undefined),
            "{what}"
        );
    }
}

#[test]
fn what_is_the_same_on_every_tier_is_not() {
    let distance: Code = &[
        (Heap, &[12]),
        (PushAlt, &[]),
        (Heap, &[4]),
        (PopPri, &[]),
        (SubAlt, &[]),
    ];
    let written_byte: Code = &[
        (Heap, &[4]),
        (ConstPri, &[263]),
        (StrbI, &[1]),
        (MovePri, &[]),
        (LodbI, &[1]),
    ];
    let array_in_frame: Code = &[
        (Stack, &[-8]),
        (ConstS, &[-4, 9]),
        (AddrAlt, &[-8]),
        (ConstPri, &[1]),
        (Lidx, &[]),
    ];
    assert_eq!(end_of(&[distance]), End::Returned(12));
    assert_eq!(end_of(&[written_byte]), End::Returned(7));
    assert_eq!(end_of(&[array_in_frame]), End::Returned(9));
    assert_eq!(end_of(&[&[(Add, &[])]]), End::ReturnedAnything);
    assert_eq!(
        end_of(&[&[(ConstPri, &[-4]), (LoadI, &[])]]),
        RunError::BadAddress.into()
    );
}

#[test]
fn endless_programs_are_given_up() {
    assert_eq!(
        end_of(&[&[(Label, &[0]), (Jump, &[0])]]),
        End::Inconclusive(Doubt::StepLimit)
    );
    assert_eq!(
        end_of(&[&[(PushC, &[0]), (Call, &[0])]]),
        End::Inconclusive(Doubt::StackExhausted)
    );
}
