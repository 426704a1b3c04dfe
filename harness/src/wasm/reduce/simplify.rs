//! The passes that keep a part of a construct and do away with the rest.

use super::draft::{Space, local_of, with_local};
use super::workbench::{Edit, Patch, Site, Workbench, edit};
use std::collections::HashMap;
use std::ops::Range;
use wasmparser::{BinaryReader, Operator, OperatorsReader};

/// A block for its contents, and an `if` for either arm.
pub fn blocks(bench: &Workbench<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let blocks = || {
        bench
            .sites()
            .filter(|&site| bench.node(site).code.len() > 1)
    };
    // All first arms come before any second arm, since the two cannot be combined.
    for site in blocks() {
        let node = bench.node(site);
        let arm = node.code.start + 1..node.second_arm.unwrap_or(node.code.end - 1);
        edits.push(edit(move |bench, patch| {
            unwrap(bench, patch, site, arm.clone())
        }));
    }
    for site in blocks() {
        if let Some(start) = bench.node(site).second_arm {
            let arm = start + 1..bench.node(site).code.end - 1;
            edits.push(edit(move |bench, patch| {
                unwrap(bench, patch, site, arm.clone())
            }));
        }
    }
    edits
}

/// Fails if a branch leaves the arm by the label that would go.
fn unwrap<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    site: Site,
    arm: Range<usize>,
) -> Option<()> {
    let node = bench.node(site);
    patch.claim(site.function, &node.code)?;
    let mut code = bench.draft.functions[site.function].body[arm].to_vec();
    let mut nesting = 0;
    for operator in &mut code {
        match operator {
            Operator::Block { .. }
            | Operator::Loop { .. }
            | Operator::If { .. }
            | Operator::TryTable { .. }
            | Operator::Try { .. } => nesting += 1,
            Operator::End | Operator::Delegate { .. } => nesting -= 1,
            Operator::Br { relative_depth } | Operator::BrIf { relative_depth }
                if *relative_depth >= nesting =>
            {
                *relative_depth = relative_depth
                    .checked_sub(1)
                    .filter(|&depth| depth >= nesting)?;
            }
            Operator::BrTable { targets } => {
                let mut depths = targets.targets().flatten().chain([targets.default()]);
                depths.all(|depth| depth < nesting).then_some(())?;
            }
            _ => {}
        }
    }
    if matches!(bench.operator(site), Operator::If { .. }) {
        let condition = &node.operands[node.operands.len() - 1..];
        code.splice(0..0, patch.discard(bench, site.function, condition));
    }
    patch.replace(site.function, node.code.clone(), code)
}

/// A `local.tee` for its operand, and a local that is set once and read once for its expression.
pub fn locals(bench: &Workbench<'_>) -> Vec<Edit> {
    let mut uses: HashMap<_, Vec<Site>> = HashMap::new();
    let mut edits = Vec::new();
    for site in bench.sites() {
        let operator = bench.operator(site);
        if matches!(operator, Operator::LocalTee { .. }) {
            edits.push(edit(move |bench, patch| {
                patch.replace(site.function, bench.node(site).code.clone(), Vec::new())
            }));
        }
        let Some(local) = local_of(operator) else {
            continue;
        };
        let later = uses.entry((site.function, local)).or_default();
        if let (Operator::LocalSet { .. }, &[read]) = (operator, &later[..]) {
            edits.push(edit(move |bench, patch| forward(bench, patch, site, read)));
        }
        match operator {
            Operator::LocalGet { .. } => later.push(site),
            _ => later.clear(),
        }
    }
    edits
}

/// The code of a node and its operands, if nothing else lies amid it.
fn extent(bench: &Workbench<'_>, site: Site) -> Option<Range<usize>> {
    let nodes = &bench.outlines[site.function];
    let (mut start, mut length) = (usize::MAX, 0);
    let mut pending = vec![site.node];
    while let Some(node) = pending.pop() {
        start = start.min(nodes[node].code.start);
        length += nodes[node].code.len();
        for &operand in &nodes[node].operands {
            pending.push(operand?);
        }
    }
    Some(start..nodes[site.node].code.end).filter(|extent| extent.len() == length)
}

fn forward<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    write: Site,
    read: Site,
) -> Option<()> {
    let (function, statement) = (write.function, extent(bench, write)?);
    patch.claim(function, &statement)?;
    let value = patch.code(function, statement.start..statement.end - 1);
    patch.replace(function, bench.node(read).code.clone(), value)?;
    patch.replace(function, statement, Vec::new())
}

/// An operator for one of its operands, and a branch for a simpler one.
pub fn operators(bench: &Workbench<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for site in bench.sites() {
        let node = bench.node(site);
        for (position, operand) in node.operands.iter().enumerate() {
            if operand.is_some_and(|operand| {
                bench.outlines[site.function][operand].results == node.results
            }) {
                edits.push(edit(move |bench, patch| {
                    keep_operand(bench, patch, site, position)
                }));
            }
        }
        if let Operator::BrTable { targets } = bench.operator(site) {
            let mut depths: Vec<_> = targets
                .targets()
                .flatten()
                .chain([targets.default()])
                .collect();
            depths.sort();
            depths.dedup();
            edits.extend(depths.iter().map(|&depth| {
                edit(move |bench, patch| {
                    without_index(
                        bench,
                        patch,
                        site,
                        Operator::Br {
                            relative_depth: depth,
                        },
                    )
                })
            }));
            for &first in &depths {
                let pairs = depths
                    .iter()
                    .filter_map(|&default| short_table(first, default));
                edits.extend(pairs.map(|table| {
                    edit(move |bench, patch| {
                        patch.replace(
                            site.function,
                            bench.node(site).code.clone(),
                            vec![table.clone()],
                        )
                    })
                }));
            }
        }
    }
    edits
}

fn keep_operand<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    site: Site,
    kept: usize,
) -> Option<()> {
    let node = bench.node(site);
    let (beneath, above) = (&node.operands[..kept], &node.operands[kept + 1..]);
    beneath.iter().all(Option::is_some).then_some(())?;
    patch.discard(bench, site.function, beneath);
    let drops = patch.discard(bench, site.function, above);
    patch.replace(site.function, node.code.clone(), drops)
}

/// Puts `direct` in the place of an instruction and of the index that it went by.
fn without_index<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    site: Site,
    direct: Operator<'a>,
) -> Option<()> {
    let node = bench.node(site);
    let mut code = patch.discard(
        bench,
        site.function,
        &node.operands[node.operands.len() - 1..],
    );
    code.push(direct);
    patch.replace(site.function, node.code.clone(), code)
}

/// A `br_table` of one entry. wasmparser makes those only from bytes, which have to outlive it.
fn short_table(first: u32, default: u32) -> Option<Operator<'static>> {
    const DEPTHS: usize = 4;
    static ENCODINGS: [[u8; 4]; DEPTHS * DEPTHS] = {
        let mut all = [[0; 4]; DEPTHS * DEPTHS];
        let mut pair = 0;
        while pair < all.len() {
            all[pair] = [0x0e, 1, (pair / DEPTHS) as u8, (pair % DEPTHS) as u8];
            pair += 1;
        }
        all
    };
    let bytes = ENCODINGS.iter().find(|bytes| {
        bytes[2..]
            .iter()
            .map(|&depth| u32::from(depth))
            .eq([first, default])
    })?;
    OperatorsReader::new(BinaryReader::new(bytes, 0))
        .read()
        .ok()
}

/// For a function that is called from one place: the call for its body, or one parameter fewer.
/// And an indirect call for a direct one, or a tail call for a plain one.
pub fn calls(bench: &Workbench<'_>) -> Vec<Edit> {
    let mut callers: Vec<Vec<Site>> = vec![Vec::new(); bench.draft.functions.len()];
    let mut edits = Vec::new();
    for site in bench.sites() {
        match *bench.operator(site) {
            Operator::Call { function_index } => {
                if let Some(callee) =
                    function_index.checked_sub(bench.draft.imported(Space::Function))
                {
                    callers[callee as usize].push(site);
                }
            }
            Operator::ReturnCall { function_index } => edits.push(edit(move |bench, patch| {
                let plain = vec![Operator::Call { function_index }, Operator::Return];
                patch.replace(site.function, bench.node(site).code.clone(), plain)
            })),
            Operator::CallIndirect { type_index, .. }
            | Operator::ReturnCallIndirect { type_index, .. } => {
                let fits = |&callee: &usize| bench.draft.functions[callee].ty == type_index;
                let callees = (0..bench.draft.functions.len()).filter(fits);
                edits.extend(callees.take(4).map(|callee| {
                    edit(move |bench, patch| {
                        let function_index = bench.draft.function_index(callee);
                        let direct = match bench.operator(site) {
                            Operator::CallIndirect { .. } => Operator::Call { function_index },
                            _ => Operator::ReturnCall { function_index },
                        };
                        without_index(bench, patch, site, direct)
                    })
                }));
            }
            _ => {}
        }
    }
    for (callee, callers) in callers.into_iter().enumerate() {
        if let [site] = callers[..]
            && site.function != callee
        {
            edits.push(edit(move |bench, patch| inline(bench, patch, site, callee)));
            let params = 0..bench.draft.signature(callee).params().len();
            edits.extend(params.rev().map(|param| {
                edit(move |bench, patch| remove_param(bench, patch, site, callee, param))
            }));
        }
    }
    edits
}

/// Each argument's code goes where its parameter is read, which suits the small functions that are
/// left by now. Where that changes the meaning, the check will say so.
fn inline<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    site: Site,
    callee: usize,
) -> Option<()> {
    let operands = bench.node(site).operands.iter();
    let args = operands.map(|&node| {
        Some(patch.code(
            site.function,
            extent(
                bench,
                Site {
                    node: node?,
                    ..site
                },
            )?,
        ))
    });
    let args: Vec<_> = args.collect::<Option<_>>()?;
    let source = &bench.draft.functions[callee];
    let first_local = bench.draft.signature(site.function).params().len()
        + bench.draft.functions[site.function].locals.len();
    let mut code = Vec::new();
    for operator in &source.body[..source.body.len() - 1] {
        match (
            operator,
            local_of(operator).and_then(|local| args.get(local as usize)),
        ) {
            (Operator::LocalGet { .. }, Some(arg)) => code.extend_from_slice(arg),
            (_, Some(_)) => return None,
            _ => code.push(with_local(operator, |local| {
                local + first_local as u32 - args.len() as u32
            })),
        }
    }
    patch.draft.functions[site.function]
        .locals
        .extend(&source.locals);
    patch.substitute(bench, site, code)
}

/// The parameter becomes a local, and so starts as zero.
fn remove_param<'a>(
    bench: &Workbench<'a>,
    patch: &mut Patch<'a>,
    site: Site,
    callee: usize,
    param: usize,
) -> Option<()> {
    let argument = bench.node(site).operands[param]?;
    patch.discard(bench, site.function, &[Some(argument)]);
    let signature = bench.draft.signature(callee);
    let mut params = signature.params().to_vec();
    let ty = params.remove(param);
    let renumber = |local: u32| match (local as usize).cmp(&param) {
        std::cmp::Ordering::Equal => params.len() as u32,
        std::cmp::Ordering::Greater if local as usize <= params.len() => local - 1,
        _ => local,
    };
    let new_type = patch.draft.add_type(&params, signature.results());
    let function = &mut patch.draft.functions[callee];
    function.ty = new_type;
    function.locals.insert(0, ty);
    function.body = Vec::from_iter(
        function
            .body
            .iter()
            .map(|operator| with_local(operator, renumber)),
    )
    .into();
    Some(())
}
