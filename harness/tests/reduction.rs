//! The passes, held to a check that is as wilful as a compiler's bugs can be.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use tierdiff::languages::wasm::{Case, Instr};
use tierdiff::minimize::{Check, Clue, Minimizer, Reducer, Specimen};
use tierdiff::wasm::Wasm;
use tierdiff::{Language, Model, Trial};

type WasmReducer = <Wasm as Language>::Reducer;

/// Wants some instructions kept, and turns down a third of the candidates that keep them.
struct Wilful {
    wanted: Vec<Instr>,
    tested: Mutex<HashSet<u64>>,
}

fn instructions(case: &Case) -> Vec<Instr> {
    let module = case.lone_module.as_ref().unwrap().module().unwrap();
    module
        .functions
        .iter()
        .flat_map(|function| function.body.clone())
        .collect()
}

impl Check<Wasm> for Wilful {
    fn admit(&self, case: Case, best: &Trial<Wasm>) -> anyhow::Result<Option<Arc<Trial<Wasm>>>> {
        Wasm::validate(&case)?;
        let trial = Wasm::expect_within(case, Model::Usual, Some(2 * best.steps + 1_000))?;
        Ok(trial.cut_short.is_none().then(|| Arc::new(trial)))
    }

    fn test(&self, trial: &Arc<Trial<Wasm>>) -> anyhow::Result<Option<Vec<Clue>>> {
        let is_new = self
            .tested
            .lock()
            .unwrap()
            .insert(WasmReducer::fingerprint(&trial.case));
        assert!(is_new, "a candidate was tested twice");
        let code = instructions(&trial.case);
        let kinds: HashSet<_> = code.iter().map(std::mem::discriminant).collect();
        let has_all = self
            .wanted
            .iter()
            .all(|instr| kinds.contains(&std::mem::discriminant(instr)));
        Ok((has_all && !trial.bytes.is_multiple_of(3)).then(Vec::new))
    }
}

fn reduce(case: &Case, wanted: &[Instr], jobs: usize) -> Case {
    let check = Wilful {
        wanted: wanted.into(),
        tested: Mutex::default(),
    };
    let trial = Arc::new(Wasm::expect(case.clone()).unwrap());
    let mut minimizer = Minimizer::new(
        &check,
        Specimen {
            case: case.clone(),
            trial,
            clue: None,
        },
    );
    minimizer.jobs = jobs;
    let mut size = WasmReducer::size(case);
    let observer = &mut |best: Option<&Specimen<Wasm>>| {
        if let Some(smaller) = best.map(|best| WasmReducer::size(&best.case)) {
            assert!(smaller < std::mem::replace(&mut size, smaller));
        }
        Ok(ControlFlow::Continue(()))
    };
    minimizer.run(observer).unwrap();
    minimizer.best().case.clone()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_case_gets_small_and_alike_with_any_number_of_jobs(number: u64, picks: [proptest::sample::Index; 2]) {
        let case = Wasm::generate(&tierdiff_generators::choices(1, number)[..12_000], &Default::default()).unwrap();
        let mut kinds = HashSet::new();
        let mut code = instructions(&case);
        code.retain(|instr| kinds.insert(std::mem::discriminant(instr)));
        let wanted = picks.map(|pick| pick.get(&code).clone());
        let reduced = reduce(&case, &wanted, 1);
        prop_assert!(WasmReducer::size(&reduced)[0] <= 40, "{}", reduced.lone_module.unwrap().to_text().unwrap());
        prop_assert!(reduce(&case, &wanted, 3).script == reduced.script);
    }
}
