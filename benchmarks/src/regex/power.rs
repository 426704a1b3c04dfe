//! How many searches are checked per CPU-second, how many match, and how many of a pattern's
//! operators they would notice the wrong compilation of.

use crate::tally::{Power, Rate, Share};
use anyhow::Result;
use arbitrary::Unstructured;
use std::path::Path;
use std::time::Duration;
use tierdiff::Setup;
use tierdiff_generators::choices;
use tierdiff_generators::regex::{Options, generate};
use tierdiff_languages::regex::{Assertion, ClassEscape, GroupKind, Kernel, Node, Regex, Search};
use tierdiff_oracles::regex::find;

const STEPS: u64 = 100_000;

pub fn measure(node: &Path, seed: u64, cases: u64, time: Duration, setup: &Setup) -> Result<()> {
    let (mut power, mut matches, mut wide) = (Power::default(), Share::default(), Share::default());
    for number in 0..cases {
        let case = generate(
            &mut Unstructured::new(&choices(seed, number)),
            &Options::default(),
        );
        power.cases += 1;
        for kernel in &case.kernels {
            swap_each(kernel, &mut power)?;
            let regex = kernel.regex()?;
            for search in &kernel.searches {
                let found = find(&regex, &search.subject, search.start(kernel.flags), &mut {
                    STEPS
                });
                matches.count(matches!(found, Ok(Some(_))));
                wide.count(search.subject.iter().any(|&unit| unit > 0xff));
            }
        }
    }
    let searches = matches.total as f64 / cases.max(1) as f64;
    println!(
        "{searches:.0} searches in a case; {matches} match, {wide} are not Latin-1; {} of swaps are seen\n",
        power.seen
    );
    println!(
        "| both tiers of | searches per CPU-s | live operators per CPU-s | time in the tiers |\n|---|--:|--:|--:|"
    );
    for engine in ["core".to_owned(), format!("node={}", node.display())] {
        let rate = Rate::of_campaign::<tierdiff::regex::Regex>(&engine, seed, time, setup)?;
        let (checked, live) = (rate.cases * searches, rate.cases * power.live_per_case());
        println!(
            "| {engine} | {checked:.0} | {live:.0} | {:.0}% |",
            100.0 * rate.engine_share
        );
    }
    power.print_breakdown();
    Ok(())
}

fn swap_each(kernel: &Kernel, power: &mut Power<&'static str, &'static str>) -> Result<()> {
    let regex = kernel.regex()?;
    let results = |regex: &Regex| {
        let result = |search: &Search| {
            let found = find(regex, &search.subject, search.start(kernel.flags), &mut {
                STEPS
            })
            .ok()?;
            let mut text = String::new();
            search.write_result(&mut text, regex, found.as_ref());
            Some(text)
        };
        Vec::from_iter(kernel.searches.iter().map(result))
    };
    let (before, mut nodes) = (results(&regex), 0);
    regex.root().walk(&mut |_| nodes += 1);
    for chosen in 0..nodes {
        let (mut root, mut places, mut kind) = (regex.root().clone(), 0.., None);
        root.walk_mut(&mut |node| {
            if places.next() == Some(chosen) {
                kind = swap(node, (chosen + kernel.source.len()).is_multiple_of(2));
            }
        });
        if let Some(kind) = kind {
            let form = if nodes <= 8 {
                "in a pattern of up to 8 nodes"
            } else {
                "in a larger pattern"
            };
            power.operators += 1;
            power.count(
                kind,
                [form],
                results(&Regex::new(root, kernel.flags)) != before,
            );
        }
    }
    Ok(())
}

/// Turns an operator into the nearest other of its kind, and names the kind.
fn swap(node: &mut Node, coin: bool) -> Option<&'static str> {
    use Assertion::*;
    Some(match node {
        Node::Char(character) => {
            *character ^= 1;
            "character"
        }
        Node::Dot => {
            *node = Node::Escape(ClassEscape::Word);
            "class"
        }
        Node::Escape(escape) => {
            *escape = ClassEscape::ALL[*escape as usize ^ 1];
            "class"
        }
        Node::Class(class) => {
            class.negated ^= true;
            "class"
        }
        Node::Assertion(assertion) => {
            *assertion = [End, Start, NotBoundary, Boundary][*assertion as usize];
            "assertion"
        }
        Node::Reference(_) | Node::NamedReference(_) => {
            *node = Node::EMPTY;
            "back-reference"
        }
        Node::Group(GroupKind::Look { negated, .. }, _) => {
            *negated ^= true;
            "lookaround"
        }
        Node::Repeat(repeat, _) if coin && repeat.max != Some(repeat.min) => {
            repeat.greedy ^= true;
            "greedy or lazy"
        }
        Node::Repeat(repeat, _) => {
            repeat.min += 1;
            repeat.max = repeat.max.map(|max| max.max(repeat.min));
            "count"
        }
        Node::Group(..) | Node::Sequence(_) | Node::Alternatives(_) => return None,
    })
}
