//! Regex cases on JavaScript engines.

use super::Regex;
use super::expect::results;
use super::reduce::one_line;
use crate::Failure;
use crate::engine::script::{Script, Scripted, standalone};
use std::borrow::Cow;
use tierdiff_languages::observation::Observation;
use tierdiff_languages::regex::script::long_form;
use tierdiff_languages::regex::{Case, Feature, REFUSED};

impl Scripted for Regex {
    fn script(case: &Case) -> Cow<'_, Script> {
        let (source, probed) = long_form(case);
        let labels = probed
            .iter()
            .map(|kernel| String::from_utf16_lossy(&kernel.source))
            .collect();
        Cow::Owned(Script {
            source,
            labels,
            ..Script::default()
        })
    }

    /// An engine lacks a feature if it refuses every pattern that has it. Any other refusal of a
    /// valid pattern is a wrong result.
    fn refusal(case: &Case, printed: &Observation) -> Option<String> {
        results(printed).find(|&result| result == REFUSED)?;
        let valid = case.searches().zip(results(printed));
        let valid = Vec::from_iter(
            valid.filter_map(|((kernel, _), result)| Some((kernel.regex().ok()?, result))),
        );
        let lacks = |feature: &Feature| {
            let mut users = valid
                .iter()
                .filter(|(regex, _)| feature.is_in(regex))
                .peekable();
            users.peek().is_some() && users.all(|&(_, result)| result == REFUSED)
        };
        let [name, ..] = Feature::ALL.into_iter().rfind(lacks)?.name_and_sample();
        Some(format!("it refuses every pattern with {name}"))
    }

    fn reproducers(failure: &Failure<'_, Regex>) -> Vec<String> {
        // SpiderMonkey compiles a pattern only for its second search.
        let short = one_line(failure.trial).map(|line| [line.clone(), line.repeat(2)]);
        let long = standalone::checked(failure);
        short.into_iter().flatten().chain([long]).collect()
    }
}
