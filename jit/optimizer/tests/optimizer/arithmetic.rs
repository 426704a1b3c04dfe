//! Division by constants, against Rust's own.

use proptest::prelude::*;
use tierdiff_masm::Division::{self, *};
use tierdiff_optimizer::{Hazards, Op, Options, TrapCode, Type};

use crate::machine::{Machine, TRAPPED};
use crate::speculation::with_constant;

const HAZARDS: Hazards = Hazards {
    zero: Some(TrapCode(0)),
    overflow: Some(TrapCode(1)),
};

fn check(machine: &mut Machine, divisor: u64, other_dividend: u64) {
    for (ty, bits) in [(Type::I32, 32), (Type::I64, 64)] {
        let mask = u64::MAX >> (64 - bits);
        for &op in Division::ALL {
            let number = |value: u64| match op.is_signed() {
                true => i128::from(value) << (128 - bits) >> (128 - bits),
                false => i128::from(value & mask),
            };
            machine.compile(Options::default(), [ty; 3], |builder| {
                let hazards = Hazards {
                    overflow: HAZARDS.overflow.filter(|_| op.is_signed()),
                    ..HAZARDS
                };
                let result = with_constant(
                    builder,
                    Op::Divide(op, hazards),
                    builder.parameter(0),
                    divisor,
                );
                builder.ret(&[result]);
            });
            // A reciprocal that is not exact enough fails first beside the last multiple.
            let last_multiple = |limit: u64| {
                limit
                    - limit
                        .checked_rem(number(divisor).unsigned_abs() as u64)
                        .unwrap_or(0)
            };
            let centres = [
                0,
                divisor,
                mask / 2,
                last_multiple(mask),
                last_multiple(mask / 2),
                other_dividend,
            ];
            let nearby = centres
                .into_iter()
                .flat_map(|centre| [centre.wrapping_sub(1), centre, centre.wrapping_add(1)]);
            for dividend in
                nearby.flat_map(|dividend| [dividend & mask, dividend.wrapping_neg() & mask])
            {
                let expected = match (op, number(dividend), number(divisor)) {
                    (_, _, 0) => TRAPPED,
                    (SignedQuotient, lhs, -1) if lhs == -1 << (bits - 1) => TRAPPED + 1,
                    (SignedQuotient | UnsignedQuotient, lhs, rhs) => (lhs / rhs) as u64 & mask,
                    (_, lhs, rhs) => (lhs % rhs) as u64 & mask,
                };
                assert_eq!(
                    machine.run([dividend, 0, 0]),
                    expected,
                    "{op:?} {ty:?} of {dividend:#x} by {divisor:#x}"
                );
            }
        }
    }
}

#[test]
fn divisors_that_are_small_or_beside_a_power_of_two() {
    let mut machine = Machine::new();
    let beside_powers =
        (5..64).flat_map(|exponent| [(1 << exponent) - 1, 1 << exponent, (1 << exponent) + 1]);
    for divisor in (0..31u64).chain(beside_powers) {
        check(&mut machine, divisor, 12345);
        check(&mut machine, divisor.wrapping_neg(), 12345);
    }
}

#[test]
fn divisors_of_every_length() {
    let machine = std::cell::RefCell::new(Machine::new());
    proptest!(crate::seeded(500), |(bits: u64, shift in 0..64u32, dividend: u64)| {
        check(&mut machine.borrow_mut(), bits >> shift, dividend);
    });
}
