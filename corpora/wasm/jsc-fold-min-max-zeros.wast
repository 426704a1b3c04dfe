;; A folded min or max does not put -0 below +0.
(module
  (func (export "min") (result f64)
    (f64.min (f64.const 0) (f64.const -0)))
  (func (export "max") (result f64)
    (f64.max (f64.const -0) (f64.const 0))))
(assert_return (invoke "min") (f64.const -0))
(assert_return (invoke "max") (f64.const 0))
