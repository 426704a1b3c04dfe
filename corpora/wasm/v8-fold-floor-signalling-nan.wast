;; A folded floor of a signalling NaN does not make it quiet.
(module
  (func (export "f") (result f64)
    (f64.floor (f64.const nan:0x1))))
(assert_return (invoke "f") (f64.const nan:arithmetic))
