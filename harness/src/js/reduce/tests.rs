//! Reductions against a tier that is the oracle, run on a text with one call changed.

use super::JsReducer;
use crate::js::{Case, Js, oracle};
use crate::minimize::{Check, Clue, Minimizer, Reducer, Specimen, Symptom};
use crate::{Language, Model, Reference, Trial};
use anyhow::Result;
use std::ops::ControlFlow;
use std::sync::Arc;
use tierdiff_generators::choices;
use tierdiff_languages::observation::{Comparison, Difference};

/// Takes `Math.min` for `Math.max`.
struct Mistaken;

impl Check<Js> for Mistaken {
    fn admit(&self, case: Case, best: &Trial<Js>) -> Result<Option<Arc<Trial<Js>>>> {
        let trial = Js::expect_within(case, Model::Usual, Some(2 * best.steps + 100_000))?;
        let is_settled =
            matches!(trial.reference, Reference::Oracle(_)) && trial.cut_short.is_none();
        Ok(is_settled.then(|| Arc::new(trial)))
    }

    fn test(&self, trial: &Arc<Trial<Js>>) -> Result<Option<Vec<Clue>>> {
        let text = trial.program.text().replace("Math.max", "Math.min");
        let runs = trial
            .reference
            .observation()
            .zip(oracle(&text, 2 * trial.steps).ok());
        let Some(Comparison::Differs(differences)) =
            runs.map(|(it, run)| it.compare(&run.observation()))
        else {
            return Ok(None);
        };
        let clue = |difference: Difference| Clue {
            symptom: Symptom::WrongValue,
            step: Js::describe_step(trial, difference.step),
            difference: Some(difference),
            aftermath: None,
        };
        Ok(Some(differences.into_iter().map(clue).collect()))
    }
}

/// The minimal text and the number of tests, if the case fails.
fn reduce(case: Case) -> Option<(String, usize)> {
    let trial = Arc::new(Js::expect(case.clone()).unwrap());
    let clues = Mistaken.test(&trial).unwrap()?;
    let clue = Some(JsReducer::leads(&trial, &clues).swap_remove(0).clue);
    let mut minimizer = Minimizer::new(&Mistaken, Specimen { case, trial, clue });
    minimizer
        .run(&mut |_| Ok(ControlFlow::Continue(())))
        .unwrap();
    Some((minimizer.best().case.text().into(), minimizer.tests()))
}

#[test]
fn a_generated_hit_shrinks_to_a_few_lines_in_few_tests() {
    let cases =
        (0..200).map(|number| Js::generate(&choices(2, number), &Default::default()).unwrap());
    let results: Vec<_> = cases
        .filter(|it| it.text().contains("Math.max"))
        .filter_map(reduce)
        .take(4)
        .collect();
    assert_eq!(results.len(), 4);
    for (text, tests) in results {
        assert!(
            text.lines().count() <= 3 && tests < 150,
            "{tests} tests: {text}"
        );
    }
}

#[test]
fn values_and_calls_give_way_to_what_they_came_to() {
    let text = "
        function Range(low, high) { this.low = low; this.high = high; }
        Range.prototype.clamp = function (x) { var y = x * 3; return Math.max(this.low, y); };
        const ranges = [new Range(5, 9), new Range(-1, 2)];
        let total = 0, unused = 1;
        for (let i = 0; i < 5000; i++) { total += ranges[i & 1].clamp(i % 7); unused++; }
        print('total', total);";
    let (text, _) = reduce(Case::new(text)).unwrap();
    assert!(
        text.starts_with("print(Math.max(") && text.len() < 26,
        "{text}"
    );
}
