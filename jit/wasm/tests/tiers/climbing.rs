//! Tier `tiered`: when a function moves up, and that its state survives the move.

use tierdiff_jit_wasm::Tier::{self, Baseline, Interp, Optimizing, Tiered};
use tierdiff_languages::wasm::{Case, FuncAddr};

use crate::{check, failures, runtime};

/// The tiers that the one function of a module runs in, over these calls.
fn tiers_run(body: &str, arguments: &[u32]) -> (Vec<Tier>, bool) {
    let invoke = |argument| format!(r#"(assert_return (invoke "f" (i32.const {argument})))"#);
    let calls: String = arguments.iter().map(invoke).collect();
    let case = Case::from_text(&format!(
        r#"(module (func (export "f") (param i32) {body})) {calls}"#
    ))
    .unwrap();
    let mut runtime = runtime(Tiered, "thresholds=3+4");
    assert_eq!(failures(&case, &mut runtime), [""; 0]);
    (runtime.tiers_run(FuncAddr(0)), runtime.ran_in_tier())
}

#[test]
fn calls_and_iterations_count_towards_each_threshold() {
    let countdown = "(loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))";
    for (runs, count) in [(3, 1), (4, 2), (7, 2), (8, 3)] {
        let expected = ([Interp, Baseline, Optimizing][..count].to_vec(), count > 1);
        assert_eq!(
            tiers_run("", &vec![0; runs as usize]),
            expected,
            "{runs} calls"
        );
        assert_eq!(
            tiers_run(countdown, &[runs - 1]),
            expected,
            "one call and its iterations, {runs} in all"
        );
    }
}

/// Checks a function `f` with each tier taking over at each of its first iterations.
fn check_every_moment(fields: &str, assertion: &str) {
    let text = format!("(module {fields}) {assertion} {assertion}");
    check(&text);
    let (case, mut runtime) = (Case::from_text(&text).unwrap(), runtime(Tiered, "default"));
    for (baseline, optimizing) in
        (1..8).flat_map(|first| (0..12).map(move |second| (first, second)))
    {
        let settings = format!("thresholds={baseline}+{optimizing} verify=on");
        runtime.configure(&settings.parse().unwrap()).unwrap();
        assert_eq!(failures(&case, &mut runtime), [""; 0], "{settings}");
        assert_eq!(
            runtime.tiers_run(FuncAddr(0)),
            [Interp, Baseline, Optimizing],
            "{settings}"
        );
    }
}

#[test]
fn operands_beneath_a_nest_of_loops_survive() {
    // Odd rows skip the inner loop, so the code that starts there has a cycle with two entries.
    check_every_moment(
        r#"(func (export "f") (result f64 i64 i32) (local $row i32) (local $column i32) (local $sum i32)
             f64.const 1.5
             i64.const 0x100000000
             (loop $rows (param i64) (result i64)
               (i32.mul (local.get $row) (i32.const 1000))
               (block $skip
                 (br_if $skip (i32.and (local.get $row) (i32.const 1)))
                 (local.set $column (i32.const 0))
                 i32.const 7
                 f32.const 0
                 (loop $columns (param f32) (result f32)
                   (f32.add (f32.const 1))
                   (local.tee $column (i32.add (local.get $column) (i32.const 1)))
                   (br_if $columns (i32.lt_u (i32.const 4))))
                 i32.trunc_f32_s
                 i32.add
                 (local.set $sum (i32.add (local.get $sum))))
               (local.set $sum (i32.add (local.get $sum)))
               (i64.add (i64.const 1))
               (local.tee $row (i32.add (local.get $row) (i32.const 1)))
               (br_if $rows (i32.lt_u (i32.const 6))))
             local.get $sum)"#,
        r#"(assert_return (invoke "f") (f64.const 1.5) (i64.const 0x100000006) (i32.const 15033))"#,
    );
}

#[test]
fn stack_arguments_and_results_survive() {
    let (types, gets) = (
        "i64 ".repeat(9),
        (0..9)
            .rev()
            .map(|local| format!("local.get {local} "))
            .collect::<String>(),
    );
    let constants = |values: [u32; 9]| values.map(|value| format!("(i64.const {value})")).concat();
    check_every_moment(
        &format!(
            r#"(func (export "f") (param {types}) (result {types})
                 (loop (local.set 8 (i64.add (local.get 8) (local.get 7)))
                       (br_if 0 (i64.ne (i64.const 0) (local.tee 0 (i64.sub (local.get 0) (i64.const 1))))))
                 {gets})"#
        ),
        &format!(
            r#"(assert_return (invoke "f" {}) {})"#,
            constants([30, 1, 2, 3, 4, 5, 6, 7, 8]),
            constants([218, 7, 6, 5, 4, 3, 2, 1, 0])
        ),
    );
}

#[test]
fn outer_frames_of_a_recursion_catch_up() {
    check_every_moment(
        r#"(func $f (export "f") (param $depth i32) (result i32) (local $left i32) (local $sum i32)
             (local.set $left (i32.const 3))
             (loop (if (local.get $depth) (then
                     (local.set $sum (i32.add (local.get $sum) (call $f (i32.sub (local.get $depth) (i32.const 1)))))))
                   (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
             (i32.add (local.get $sum) (i32.const 1)))"#,
        r#"(assert_return (invoke "f" (i32.const 3)) (i32.const 40))"#,
    );
}
