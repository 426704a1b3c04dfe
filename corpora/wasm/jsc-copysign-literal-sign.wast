;; copysign with a negative literal as its second operand leaves zero and NaN positive.
(module
  (global $zero (mut f64) (f64.const 0))
  (func (export "f") (result f64)
    (f64.copysign (global.get $zero) (f64.const -1))))
(assert_return (invoke "f") (f64.const -0))
