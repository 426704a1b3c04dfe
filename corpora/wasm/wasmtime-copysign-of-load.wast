;; copysign of a float at the end of memory traps, though the load is in bounds.
(module
  (memory 1)
  (func (export "f") (result f32)
    (f32.copysign (f32.const 0) (f32.load offset=65532 (i32.const 0)))))
(assert_return (invoke "f") (f32.const 0))
