(module
  (type (;0;) (func (result f64)))
  (export "f" (func 0))
  (func (;0;) (type 0) (result f64)
    (f64.floor
      (f64.const nan:0x1 (;=NaN;)))
  )
)
(assert_return (invoke "f") (f64.const nan:arithmetic))
