(module
  (type (;0;) (func (result f32)))
  (memory (;0;) 1)
  (export "f" (func 0))
  (func (;0;) (type 0) (result f32)
    (f32.copysign
      (f32.const 0x0p+0 (;=0.0;))
      (f32.load offset=65532
        (i32.const 0)))
  )
)
(assert_return (invoke "f") (f32.const 0.0))
