(module
  (type (;0;) (func (result i32)))
  (export "f" (func 0))
  (func (;0;) (type 0) (result i32)
    (i32.shr_u
      (i32.const -65536)
      (i32.const 32))
  )
)
(assert_return (invoke "f") (i32.const -65536))
