;; A left shift by the width and a right shift by zero, joined by or, lose the second operand.
(module
  (func (export "f") (result i64)
    (i64.or
      (i64.shl (i64.const 1) (i64.const 64))
      (i64.shr_u (i64.const -1) (i64.const 0)))))
(assert_return (invoke "f") (i64.const -1))
