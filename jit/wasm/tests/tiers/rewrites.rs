//! The optimiser against the interpreter, with its IR verified: on a witness of each rewrite, on
//! counted loops that run up to the end of memory, and on generated cases.

use arbitrary::Unstructured;
use tierdiff_generators::choices;
use tierdiff_generators::wasm::{Options, generate};
use tierdiff_jit_wasm::{Rewrite, Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Binary, Case};

use crate::runtime;

struct Pair {
    interpreter: Runtime,
    tested: Runtime,
}

impl Pair {
    fn new(tier: Tier) -> Self {
        Self {
            interpreter: runtime(Tier::Interp, "default"),
            tested: runtime(tier, "verify=on"),
        }
    }

    fn agrees(&mut self, case: &Case) -> bool {
        let [expected, actual] = [&mut self.interpreter, &mut self.tested].map(|runtime| {
            runtime.reset();
            case.script.run(runtime).unwrap()
        });
        expected == actual && self.tested.ran_in_tier()
    }
}

/// A function of `$x` and `$y`, which get boundary values. `X` and `Y` read them.
fn function(body: &str) -> Case {
    let body = body
        .replace('X', "(local.get $x)")
        .replace('Y', "(local.get $y)");
    let text = format!(
        r#"(module (memory 1) (data (i32.const 0) "\01\82\03\84\05\86\07\88\09") (global $g (mut i32) (i32.const 3))
             (func $same (param i32) (result i32) local.get 0)
             (func (export "f") (param $x i32) (param $y i32) (result i32) (local $i i32) {body}))"#
    );
    Case::from_text(&text).unwrap()
}

#[rustfmt::skip]
fn witness(rewrite: Rewrite) -> Option<&'static str> {
    use Rewrite::*;
    Some(match rewrite {
        // Wasm makes these checks only on a record that it has just loaded, before a call.
        ReuseCheck => return None,
        // Only the front end for JavaScript makes these.
        WrapArithmetic | PeelLoop => return None,
        InlineCall | MergeBlocks => "(call $same X)",
        Evaluate => "(i32.rotl (i32.const 0x80000001) (i32.const 33))",
        ConstantRight => "(i32.gt_u (i32.const 5) X)",
        SubtractConstant | Reassociate => "(i32.sub (i32.add X (i32.const 1)) (i32.const 0x80000000))",
        Identity => "(i32.shr_u X (i32.const 32))",
        Absorb => "(i32.ge_u X X)",
        Negation => "(i32.sub X (i32.mul Y (i32.const -1)))",
        Cancel => "(i32.sub (i32.add X Y) X)",
        ShiftCount => "(i32.shl X (i32.and Y (i32.const 63)))",
        CombineShifts => "(i32.shr_s (i32.shl X (i32.const 24)) (i32.const 24))",
        Rotation => "(i32.or (i32.shr_u X (i32.const 27)) (i32.shl X (i32.const 5)))",
        CombineExtensions => "(i32.wrap_i64 (i64.extend_i32_s (i32.extend8_s X)))",
        InvertComparison => "(i32.eqz (f32.lt (f32.reinterpret_i32 X) (f32.reinterpret_i32 Y)))",
        SimplifyEquality => "(i32.eqz (i32.sub X Y))",
        FloatIdentity => "(i32.reinterpret_f32 (f32.mul (f32.convert_i32_s X) (f32.const 1)))",
        SimplifySelect => "(select (i32.const 0) (i32.const 1) X)",
        ConstantIndex => "(i32.load offset=1 (i32.sub X X))",
        ConstantCondition | RedundantPhi => "(if (result i32) (i32.const 2) (then X) (else Y))",
        ReuseValue => "(i32.rotl (i32.mul X Y) (i32.mul Y X))",
        ReuseLoad | CoveredBounds => "(i32.sub (i32.load8_s X) (i32.load8_u X))",
        ForwardStore => "(i32.store16 Y X) (i32.load16_s Y)",
        KnownValue | KnownCondition => "(select X Y (i32.lt_u (i32.popcnt X) (i32.const 33)))",
        InBounds | ExactIndex => "(i32.load (i32.shl (i32.and X (i32.const 0x3fff)) (i32.const 2)))",
        MergeBounds => "(i32.xor (i32.load X) (i32.load offset=4 X))",
        SafeDivision | NotNegative => "(i32.rem_s (i32.shr_u X (i32.const 1)) (i32.add (i32.clz Y) (i32.const 1)))",
        NeedlessMask => "(i32.and (i32.shr_u X (i32.const 24)) (i32.const 255))",
        MultiplyByShift | AddressArithmetic => "(i32.mul X (i32.const 9))",
        DivideByShift => "(i32.rem_s X (i32.const -8))",
        DivideByMultiply => "(i32.div_u X (i32.const 7))",
        FloatReciprocal => "(i32.reinterpret_f32 (f32.div (f32.convert_i32_s X) (f32.const 0x1p126)))",
        HoistValue | HoistLoad | HoistCheck => {
            "(loop (result i32) (i32.mul (i32.load X) Y)
               (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (global.get $g))))"
        }
        DeadValues => "(drop (i32.load X)) Y",
        FuseComparison | FuseTest => "(select X Y (i32.eqz (i32.and X (i32.const 0x100))))",
        FoldLoad => "(i32.sub Y (i32.load X))",
        UpdateInMemory => "(global.set $g (i32.sub (global.get $g) X)) Y",
        FreeExtension => "(i32.wrap_i64 (i64.popcnt (i64.extend_i32_u (i32.add X Y))))",
    })
}

#[test]
fn each_rewrite_happens_on_its_witness_and_keeps_the_results() {
    let mut pair = Pair::new(Tier::Optimizing);
    for (rewrite, body) in Rewrite::ALL
        .iter()
        .filter_map(|&rewrite| Some((rewrite, witness(rewrite)?)))
    {
        assert!(pair.agrees(&function(body)), "{rewrite}");
        assert!(pair.tested.rewrites().contains(&rewrite), "{rewrite}");
    }
}

#[test]
fn counted_loops_trap_exactly_where_they_leave_memory() {
    let (mut pair, mut checks_removed) = (Pair::new(Tier::Optimizing), 0);
    let relations = [
        "ne", "lt_s", "lt_u", "le_s", "le_u", "gt_s", "gt_u", "ge_s", "ge_u",
    ];
    let upwards =
        [1, 3, 4].map(|step| [65531, 65532, 65533, 65536].map(|bound| (65520, step, bound)));
    let downwards = [-1, -3, -4].map(|step| [1, 0, -1, -4].map(|bound| (12, step, bound)));
    let wrapping = [[
        (0, i32::MAX, 8),
        (8, i32::MIN, 0),
        (4, 0x7fff_fff0, i32::MAX),
        (65532, 4, 65532),
    ]];
    for &(start, step, bound) in [&upwards[..], &downwards, &wrapping]
        .concat()
        .as_flattened()
    {
        for (relation, tested) in relations
            .iter()
            .flat_map(|relation| [(relation, "$x"), (relation, "$i")])
        {
            // `$x` is the counter before its step, and `$i` after.
            let text = format!(
                r#"(module (memory 1) (func (export "f") (local $i i32) (local $x i32)
                     (local.set $i (i32.const {start}))
                     (loop (i32.store (local.tee $x (local.get $i)) (local.get $i))
                           (local.set $i (i32.add (local.get $i) (i32.const {step})))
                           (br_if 0 (i32.{relation} (local.get {tested}) (i32.const {bound}))))))"#
            );
            assert!(pair.agrees(&Case::from_text(&text).unwrap()), "{text}");
            checks_removed += usize::from(pair.tested.rewrites().contains(&Rewrite::InBounds));
        }
    }
    assert!(checks_removed > 50, "{checks_removed}");
}

#[test]
fn generated_cases_keep_their_results_under_varied_settings() {
    for tier in [Tier::Optimizing, Tier::Tiered] {
        let mut pair = Pair::new(tier);
        for number in 0..30 {
            let module = generate(
                &mut Unstructured::new(&choices(1, number)),
                &Options::SCALAR,
            );
            let mut settings = Settings::varied(number, None);
            settings.optimizer.verify = true;
            pair.tested.configure(&settings).unwrap();
            let case = Case::of_module(Binary::from_module(module)).unwrap();
            assert!(
                pair.agrees(&case),
                "case {number} in {tier:?} with {settings}"
            );
        }
    }
}
