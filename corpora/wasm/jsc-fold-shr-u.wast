;; A folded i32.shr_u does not take its count modulo 32.
(module
  (func (export "f") (result i32)
    (i32.shr_u (i32.const -65536) (i32.const 32))))
(assert_return (invoke "f") (i32.const -65536))
