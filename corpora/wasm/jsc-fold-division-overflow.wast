;; Folding traps on the least integer and -1, which only div_s may do.
(module
  (func (export "div_u") (result i32)
    (i32.div_u (i32.const 0x80000000) (i32.const -1)))
  (func (export "rem_s") (result i32)
    (i32.rem_s (i32.const 0x80000000) (i32.const -1)))
  (func (export "rem_u") (result i32)
    (i32.rem_u (i32.const 0x80000000) (i32.const -1))))
(assert_return (invoke "div_u") (i32.const 0))
(assert_return (invoke "rem_s") (i32.const 0))
(assert_return (invoke "rem_u") (i32.const 0x80000000))
