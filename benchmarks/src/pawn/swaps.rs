//! The swap test on both Pawn generators, and how many live operators they check in a CPU-second.

use crate::tally::{Power, Rate, is_seen};
use anyhow::Result;
use arbitrary::Unstructured;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::time::Duration;
use tierdiff::pawn::Pawn;
use tierdiff::{Setup, Tester};
use tierdiff_generators::{choices, pawn as generators};
use tierdiff_languages::observation::{Comparison, Doubt, Observation};
use tierdiff_languages::pawn::source::{
    self, Expr, FunctionId, Kind, Program, Storage, each_expr, lower,
};
use tierdiff_languages::pawn::{Class, Instr, Native, Op, Plugin};

const SWAPS_PER_CASE: usize = 16;
/// Several times what any case takes.
const STEPS: u64 = 3_000_000;

/// What to measure.
#[derive(clap::Args)]
pub struct Arguments {
    /// How many cases of each generator to swap operators in
    #[arg(long, default_value_t = 200)]
    cases: u64,
    /// That of the cases and of the swaps
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The engine whose campaign is timed
    #[arg(long, default_value = "core")]
    engine: String,
    /// For how many seconds
    #[arg(long, default_value_t = 10)]
    seconds: u64,
}

/// The form of an operand in source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Constant,
    Local,
    Global,
    Reference,
    Element,
    Call,
    Computed,
}

fn form(program: &Program, operand: &Expr) -> Form {
    match operand.kind {
        _ if program.is_constant(operand) => Form::Constant,
        Kind::Variable(id) => match program[id].storage {
            Storage::Local | Storage::Parameter => Form::Local,
            Storage::Global | Storage::Static => Form::Global,
            Storage::Reference => Form::Reference,
        },
        Kind::Index | Kind::Field(_) => Form::Element,
        Kind::Call(_) | Kind::Op(source::Op::Identity) => Form::Call,
        _ => Form::Computed,
    }
}

fn pick<T>(random: &mut impl Rng, items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = Vec::from_iter(items);
    let position = (random.next_u64() as usize).checked_rem(items.len())?;
    Some(items.swap_remove(position))
}

fn observe(plugin: Plugin) -> Result<Observation> {
    Ok(tierdiff_oracles::pawn::run(&plugin.verify()?, STEPS)
        .run
        .observation())
}

fn swap_source(
    program: &Program,
    random: &mut impl Rng,
    power: &mut Power<source::Class, Form>,
) -> Result<()> {
    let (first, mut ops) = (
        FunctionId(generators::source::SCAFFOLDING.0 + 1),
        Vec::<source::Op>::new(),
    );
    for body in program.bodies().skip(first.0) {
        each_expr(body, &mut |expr| ops.extend(expr.kind.ops()));
    }
    let sites = Vec::from_iter((0..ops.len()).filter(|&at| ops[at].siblings().count() > 1));
    power.cases += 1;
    power.operators += sites.len() as u64;
    let before = observe(lower(program))?;
    for _ in 0..SWAPS_PER_CASE {
        let Some(&site) = pick(random, &sites) else {
            break;
        };
        let (mut swapped, mut forms) = (program.clone(), Vec::new());
        swapped.swap_op(first, site, |expr, op| {
            forms.extend(expr.operands.iter().map(|it| form(program, it)));
            pick(
                random,
                expr.kind.substitutes(op).filter(|&other| other != op),
            )
            .unwrap_or(op)
        });
        forms.dedup();
        power.count(
            ops[site].class(),
            forms,
            is_seen(&before, &observe(lower(&swapped))?),
        );
    }
    Ok(())
}

/// The class of an instruction that computes or decides, and what could stand in its place.
fn substitutes(plugin: &mut Plugin, instr: Instr) -> (&'static str, Vec<Instr>) {
    if instr.op == Op::SysreqN {
        let native =
            Native::named(&plugin.natives[instr.cells[0] as usize]).filter(|it| it.is_float());
        let siblings = native.into_iter().flat_map(Native::siblings);
        let call = |native: Native| {
            Instr::new(
                instr.op,
                &[plugin.native(native.names()[0]), instr.cells[1]],
            )
        };
        return ("float native", siblings.map(call).collect());
    }
    let class = match instr.op.class() {
        Class::Binary if instr.op != Op::Idxaddr => "binary",
        Class::Divide => "divide",
        Class::Compare => "compare",
        Class::Unary => "unary",
        Class::Branch => "branch",
        _ => return ("", Vec::new()),
    };
    (
        class,
        instr
            .op
            .siblings()
            .map(|op| Instr { op, ..instr })
            .collect(),
    )
}

fn swap_bytecode(
    mut plugin: Plugin,
    interpreter: &Tester<Pawn>,
    random: &mut impl Rng,
    power: &mut Power<&'static str, Form>,
) -> Result<()> {
    let mut sites = Vec::new();
    for function in 0..plugin.functions.len() {
        for (position, instr) in plugin.functions[function]
            .body
            .clone()
            .into_iter()
            .enumerate()
        {
            let (class, others) = substitutes(&mut plugin, instr);
            sites.extend(pick(random, others).map(|other| (function, position, class, other)));
        }
    }
    power.cases += 1;
    power.operators += sites.len() as u64;
    let before = observe(plugin.clone())?;
    for _ in 0..SWAPS_PER_CASE {
        let Some(&(function, position, class, other)) = pick(random, &sites) else {
            break;
        };
        let mut swapped = plugin.clone();
        swapped.functions[function].body[position] = other;
        let mut after = observe(swapped.clone())?;
        // The oracle gives a wrong address no meaning, but an engine that computed one would go on.
        if let Comparison::Inconclusive(Doubt::Undefined) = before.compare(&after) {
            let program = tierdiff::pawn::Program::of(swapped.verify()?.encode());
            let run = interpreter.run(&program, interpreter.tiers()[0], Duration::from_secs(1))?;
            after = run.ending.observation().cloned().unwrap_or(after);
        }
        power.count(class, [], is_seen(&before, &after));
    }
    Ok(())
}

/// Prints the figures.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(arguments.seed);
    let (mut source, mut bytecode) = (Power::default(), Power::default());
    let interpreter = Tester::open(&"core:interp".parse()?, setup)?;
    for case in 0..arguments.cases {
        let choices = choices(arguments.seed, case);
        let program = generators::source::generate(&mut Unstructured::new(&choices));
        swap_source(&program, &mut random, &mut source)?;
        let plugin = generators::bytecode::generate(&mut Unstructured::new(&choices));
        swap_bytecode(plugin, &interpreter, &mut random, &mut bytecode)?;
    }
    println!("| generator | swaps seen | live operators in a case |\n|---|--:|--:|");
    println!(
        "| source | {} | {:.0} |",
        source.seen,
        source.live_per_case()
    );
    println!(
        "| bytecode | {} | {:.0} |",
        bytecode.seen,
        bytecode.live_per_case()
    );
    source.print_breakdown();
    bytecode.print_breakdown();

    let time = Duration::from_secs(arguments.seconds);
    let rate = Rate::of_campaign::<Pawn>(&arguments.engine, arguments.seed, time, setup)?;
    // A campaign takes as many cases from one generator as from the other.
    let live = rate.cases * (source.live_per_case() + bytecode.live_per_case()) / 2.0;
    println!(
        "\nOn {}: {:.0} cases and {live:.0} live operators per CPU-second, {:.0}% of it in the tiers.",
        arguments.engine,
        rate.cases,
        100.0 * rate.engine_share
    );
    Ok(())
}
