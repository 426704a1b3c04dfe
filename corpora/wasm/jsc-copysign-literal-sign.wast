(module
  (type (;0;) (func (result f64)))
  (global $zero (;0;) (mut f64) (f64.const 0x0p+0 (;=0.0;)))
  (export "f" (func 0))
  (func (;0;) (type 0) (result f64)
    (f64.copysign
      (global.get $zero)
      (f64.const -0x1p+0 (;=-1.0;)))
  )
)
(assert_return (invoke "f") (f64.const -0.0))
