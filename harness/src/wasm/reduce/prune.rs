//! The passes that take things out, or put their values in their place.

use super::draft::Anchor;
use super::outline::is_literal;
use super::workbench::{Edit, Site, Workbench, edit};
use tierdiff_languages::wasm::Step;
use wasmparser::{Operator, ValType};

/// Exports, segments, custom sections and whatever is unused, each with all that only it needs.
pub fn items(bench: &Workbench<'_>) -> Vec<Edit> {
    let draft = &bench.draft;
    let mut anchors = draft.unused.clone();
    anchors.extend((0..draft.custom_sections.len()).map(Anchor::CustomSection));
    anchors.extend(draft.start.map(|_| Anchor::Start));
    anchors.extend(
        draft
            .active_segments()
            .map(|((space, index), _)| Anchor::Active(space, index)),
    );
    // The core sees state that is not exported, but a reproducer has to show it to others too.
    let specimen = bench.specimen;
    let difference = specimen
        .clue
        .as_ref()
        .and_then(|clue| clue.difference.as_ref());
    let shown = match difference.and_then(|it| specimen.trial.program.steps.get(it.step)) {
        Some(Step::ReadMemory { export, .. } | Step::ReadGlobal { export, .. }) => {
            export.as_deref()
        }
        _ => None,
    };
    let can_go = |&export: &usize| Some(draft.exports[export].name) != shown;
    anchors.extend(
        (0..draft.exports.len())
            .rev()
            .filter(can_go)
            .map(Anchor::Export),
    );
    let lift = |anchor| edit(move |_, patch| patch.draft.lifted.insert(anchor).then_some(()));
    anchors.into_iter().map(lift).collect()
}

/// The whole body of a function, for a result that it gave.
pub fn bodies(bench: &Workbench<'_>) -> Vec<Edit> {
    let has_code = |&function: &usize| {
        let results = bench.draft.signature(function).results().len();
        bench.draft.functions[function].body.len() > results + 1
    };
    let stub = |function: usize| {
        edit(move |bench, patch| {
            let end = bench.draft.functions[function].body.len() - 1;
            let results = bench.literals(function, end, bench.draft.signature(function).results());
            patch.replace(
                function,
                0..end,
                results.unwrap_or_else(|| vec![Operator::Unreachable]),
            )
        })
    };
    (0..bench.draft.functions.len())
        .filter(has_code)
        .map(stub)
        .collect()
}

/// Instructions and blocks without results, each with its operands.
pub fn statements(bench: &Workbench<'_>) -> Vec<Edit> {
    let only_drops = |site: Site| {
        matches!(bench.operator(site), Operator::Drop) && bench.node(site).operands == [None]
    };
    let statements = bench
        .sites()
        .filter(|&site| bench.node(site).is_statement() && !only_drops(site));
    statements
        .map(|site| edit(move |bench, patch| patch.substitute(bench, site, Vec::new())))
        .collect()
}

fn values_of<'a>(bench: &Workbench<'a>, site: Site) -> Option<Vec<Operator<'a>>> {
    let node = bench.node(site);
    bench.literals(site.function, node.code.end, &node.results)
}

/// An expression, for a literal of the value that it had.
pub fn to_literals(bench: &Workbench<'_>) -> Vec<Edit> {
    let is_computed =
        |&site: &Site| !bench.node(site).results.is_empty() && !is_literal(bench.operator(site));
    let replace =
        |site| edit(move |bench, patch| patch.substitute(bench, site, values_of(bench, site)?));
    bench.sites().filter(is_computed).map(replace).collect()
}

/// An expression, for a global that holds its value, where a literal would be folded.
pub fn to_globals(bench: &Workbench<'_>) -> Vec<Edit> {
    let is_worth_it = |&site: &Site| {
        let node = bench.node(site);
        matches!(node.results[..], [ty] if !matches!(ty, ValType::Ref(_)))
            && (!node.operands.is_empty() || node.code.len() > 1)
    };
    let replace = |site: Site| {
        edit(move |bench, patch| {
            patch.claim(site.function, &bench.node(site).code)?;
            let read = patch
                .draft
                .add_global(bench.node(site).results[0], values_of(bench, site)?.pop()?);
            patch.substitute(bench, site, vec![read])
        })
    };
    bench.sites().filter(is_worth_it).map(replace).collect()
}

/// The unreachable code after a branch; and then the branch itself, for what its block needs.
pub fn tails(bench: &Workbench<'_>) -> Vec<Edit> {
    let cut = |site: Site| {
        edit(move |bench, patch| {
            let node = bench.node(site);
            let tail = node.tail.as_ref()?;
            if tail.end > node.code.end {
                return patch.replace(site.function, node.code.end..tail.end, Vec::new());
            }
            let passes_its_operands =
                tail.abandoned == 0 && node.operands.len() == tail.block_results.len();
            if passes_its_operands {
                return patch.replace(site.function, node.code.clone(), Vec::new());
            }
            let results = bench.literals(site.function, tail.end + 1, &tail.block_results)?;
            patch.substitute(
                bench,
                site,
                [vec![Operator::Drop; tail.abandoned], results].concat(),
            )
        })
    };
    bench
        .sites()
        .filter(|&site| bench.node(site).tail.is_some())
        .map(cut)
        .collect()
}

/// The second half of each data segment, and the maximum of each memory and table.
pub fn contents(bench: &Workbench<'_>) -> Vec<Edit> {
    let draft = &bench.draft;
    let halve = |index: usize| {
        edit(move |_, patch| {
            let bytes = &mut patch.draft.data[index].data;
            *bytes = &bytes[..bytes.len() / 2];
            Some(())
        })
    };
    let mut edits: Vec<_> = (0..draft.data.len())
        .filter(|&index| !draft.data[index].data.is_empty())
        .map(halve)
        .collect();
    let memories =
        (0..draft.memories.len()).filter(|&index| draft.memories[index].maximum.is_some());
    edits.extend(
        memories.map(|index| {
            edit(move |_, patch| patch.draft.memories[index].maximum.take().map(drop))
        }),
    );
    let tables = (0..draft.tables.len()).filter(|&index| draft.tables[index].ty.maximum.is_some());
    edits.extend(
        tables.map(|index| {
            edit(move |_, patch| patch.draft.tables[index].ty.maximum.take().map(drop))
        }),
    );
    edits
}
