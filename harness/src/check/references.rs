//! The oracle against its own second model.

use super::operators::Operator;
use super::{Blame, Check, Outcome, Row};
use crate::Model;
use rayon::prelude::*;
use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::Value;
use tierdiff_oracles::wasm::bitwise;

pub fn sweep(check: &Check) -> Vec<Row> {
    let has_second_model = |operator: &Operator| match *operator {
        Operator::Num(op) => bitwise::evaluate(op, 0, 0).is_some(),
        Operator::Load(_) => true,
        Operator::Store(_) => false,
    };
    let operators = Vec::from_iter(Operator::selected(check).filter(has_second_model));
    let row = |&operator: &Operator| Row {
        engine: "oracle".into(),
        tier: "references".into(),
        subject: operator.subject(),
        outcome: compare(operator, check),
    };
    operators.par_iter().map(row).collect()
}

fn compare(operator: Operator, check: &Check) -> Outcome {
    let mut outcome = Outcome {
        forms: 1,
        ..Outcome::default()
    };
    let [left, right] = operator.values(check.seed);
    for a in operator.every_value().unwrap_or(left) {
        for &b in &right {
            let result = |model: Model| match operator {
                Operator::Num(op) => model.evaluate(op, a, b),
                Operator::Load(op) => Ok(model.extend(op, a)),
                Operator::Store(_) => unreachable!("a store computes nothing"),
            };
            let [first, second] = [check.setup.model, Model::BitByBit].map(result);
            outcome.runs += 1;
            if first != second {
                let shown = |result: Result<u64, Trap>| match result {
                    Ok(bits) => Value::new(operator.result(), bits).to_string(),
                    Err(trap) => format!("trap: {}", trap.message()),
                };
                let (call, first, second) = (operator.call([a, b]), shown(first), shown(second));
                let details = || format!("{call}\nbit by bit {second}\n     usual {first}");
                outcome.wrong(Blame::Oracle, details);
            }
        }
    }
    outcome
}
