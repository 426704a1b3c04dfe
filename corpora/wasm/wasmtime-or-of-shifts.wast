(module
  (type (;0;) (func (result i64)))
  (export "f" (func 0))
  (func (;0;) (type 0) (result i64)
    (i64.or
      (i64.shl
        (i64.const 1)
        (i64.const 64))
      (i64.shr_u
        (i64.const -1)
        (i64.const 0)))
  )
)
(assert_return (invoke "f") (i64.const -1))
