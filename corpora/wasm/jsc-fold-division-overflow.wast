(module
  (type (;0;) (func (result i32)))
  (export "div_u" (func 0))
  (export "rem_s" (func 1))
  (export "rem_u" (func 2))
  (func (;0;) (type 0) (result i32)
    (i32.div_u
      (i32.const -2147483648)
      (i32.const -1))
  )
  (func (;1;) (type 0) (result i32)
    (i32.rem_s
      (i32.const -2147483648)
      (i32.const -1))
  )
  (func (;2;) (type 0) (result i32)
    (i32.rem_u
      (i32.const -2147483648)
      (i32.const -1))
  )
)
(assert_return (invoke "div_u") (i32.const 0))
(assert_return (invoke "rem_s") (i32.const 0))
(assert_return (invoke "rem_u") (i32.const -2147483648))
