;; The least integer divided by itself as a literal has the wrong sign.
(module
  (global $least (mut i64) (i64.const 0x8000000000000000))
  (func (export "f") (result i64)
    (i64.div_s (global.get $least) (i64.const 0x8000000000000000))))
(assert_return (invoke "f") (i64.const 1))
