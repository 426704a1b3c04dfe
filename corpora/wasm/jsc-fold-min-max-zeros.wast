(module
  (type (;0;) (func (result f64)))
  (export "min" (func 0))
  (export "max" (func 1))
  (func (;0;) (type 0) (result f64)
    (f64.min
      (f64.const 0x0p+0 (;=0.0;))
      (f64.const -0x0p+0 (;=-0.0;)))
  )
  (func (;1;) (type 0) (result f64)
    (f64.max
      (f64.const -0x0p+0 (;=-0.0;))
      (f64.const 0x0p+0 (;=0.0;)))
  )
)
(assert_return (invoke "min") (f64.const -0.0))
(assert_return (invoke "max") (f64.const 0.0))
