(module
  (type (;0;) (func (result i64)))
  (global $least (;0;) (mut i64) (i64.const -9223372036854775808))
  (export "f" (func 0))
  (func (;0;) (type 0) (result i64)
    (i64.div_s
      (global.get $least)
      (i64.const -9223372036854775808))
  )
)
(assert_return (invoke "f") (i64.const 1))
