//! The swap test for wasm.

use crate::tally::is_seen;
use anyhow::Result;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::wasm::{Machine, Patience, Tracer, Visit, expect_with};

const PATIENCE: Patience = Patience {
    per_case: 2_000_000,
    per_invented_call: 500_000,
};

/// A family of operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Swapped for another with the same signature.
    Numeric(Class),
    /// Swapped for another load of the same type.
    Load,
    /// Swapped for another store of the same type.
    Store,
    /// `memory.copy` and `memory.init` are swapped for `memory.fill`, and that for `memory.copy`.
    Bulk,
    /// Its condition is inverted.
    Select,
    /// The condition of `if` and `br_if` is inverted; the targets of `br_table` are rotated.
    Branch,
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Literal,
    /// Two operands, both literal.
    BothLiteral,
    Parameter,
    Local,
    Global,
    Load,
    Computed,
}

/// What the swap test found of a wasm generator.
pub type Power = crate::tally::Power<Kind, Form>;

struct Site {
    function: usize,
    position: usize,
    kind: Kind,
    forms: Vec<Form>,
}

#[derive(Clone)]
struct Coverage(Vec<Vec<bool>>);

impl Tracer for Coverage {
    fn visit(&mut self, visit: Visit<'_>) {
        self.0[visit.function][visit.position] = true;
    }
}

impl Power {
    /// Swaps one in `rarity` of the operators of a lone module, each by itself.
    pub fn measure(
        &mut self,
        case: &Case,
        is_scaffolding: impl Fn(usize, usize) -> bool,
        rarity: u64,
    ) -> Result<()> {
        let binary = case.script.binaries().next_back();
        let module = binary
            .ok_or_else(|| anyhow::anyhow!("a case has a module"))?
            .module()?;
        let unvisited = module.functions.iter().map(|f| vec![false; f.body.len()]);
        let mut machine = Machine::traced(0, Coverage(unvisited.collect()));
        let expected = expect_with(case, PATIENCE, &mut machine)?;
        self.cases += 1;
        for (function, visited) in module.functions.iter().zip(&machine.tracer.0) {
            // `else` and `end` only mark places.
            let instrs = function.body.iter().zip(visited);
            let instrs = instrs.filter(|(instr, _)| !matches!(instr, Instr::Else | Instr::End));
            instrs.for_each(|(_, &ran)| self.executed.count(ran));
        }

        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.cases);
        for site in sites(module)
            .into_iter()
            .filter(|s| !is_scaffolding(s.function, s.position))
        {
            self.operators += 1;
            if random.next_u64() % rarity != 0 {
                continue;
            }
            let mut mutant = Module::clone(module);
            swap(
                &mut mutant.functions[site.function].body,
                site.position,
                random.next_u32() as usize,
            );
            let mut script = expected.script.clone();
            if let Some(Step::Instantiate { binary, .. }) = script.steps.first_mut() {
                *binary = Binary::from_module(mutant);
            }
            let observed = script.run(&mut Machine::new(4 * PATIENCE.per_case))?;
            self.count(
                site.kind,
                site.forms,
                is_seen(&expected.observation, &observed),
            );
        }
        Ok(())
    }
}

/// The other operators that could stand in the place of `instr`.
fn substitutes(instr: &Instr) -> Vec<Instr> {
    let mut all: Vec<_> = match *instr {
        Instr::Num(op) => {
            let alike =
                |other: &&NumOp| (other.params(), other.result()) == (op.params(), op.result());
            NumOp::ALL
                .iter()
                .filter(alike)
                .map(|&op| Instr::Num(op))
                .collect()
        }
        Instr::Load(op, arg) => {
            let alike = LoadOp::ALL
                .iter()
                .filter(|other| other.ty() == op.ty() && **other != op);
            alike
                .map(|&op| Instr::Load(op, MemArg { align: 0, ..arg }))
                .collect()
        }
        Instr::Store(op, arg) => {
            let alike = StoreOp::ALL
                .iter()
                .filter(|other| other.ty() == op.ty() && **other != op);
            alike
                .map(|&op| Instr::Store(op, MemArg { align: 0, ..arg }))
                .collect()
        }
        Instr::MemoryCopy | Instr::MemoryInit(_) => vec![Instr::MemoryFill],
        Instr::MemoryFill => vec![Instr::MemoryCopy],
        Instr::BrTable(ref table) => {
            let mut table = table.clone();
            table.targets.push(table.default);
            table.default = table.targets.remove(0);
            vec![Instr::BrTable(table)]
        }
        _ => Vec::new(),
    };
    all.retain(|other| other != instr);
    all
}

fn takes_condition(instr: &Instr) -> bool {
    matches!(instr, Instr::Select(_) | Instr::If(_) | Instr::BrIf(_))
}

fn swap(body: &mut Vec<Instr>, position: usize, random: usize) {
    if takes_condition(&body[position]) {
        body.insert(position, Instr::Num(NumOp::I32Eqz));
    } else {
        let mut others = substitutes(&body[position]);
        body[position] = others.swap_remove(random % others.len());
    }
}

fn sites(module: &Module) -> Vec<Site> {
    let mut sites = Vec::new();
    for (function, code) in module.functions.iter().enumerate() {
        let params = module.types[code.ty.index()].params.len();
        // The forms of the values on top of the stack, since the last block boundary or call.
        let mut stack = Vec::new();
        for (position, instr) in code.body.iter().enumerate() {
            let (kind, operands, result) = match *instr {
                Instr::Const(..) => (None, 0, Some(Form::Literal)),
                Instr::LocalGet(local) if local.index() < params => {
                    (None, 0, Some(Form::Parameter))
                }
                Instr::LocalGet(_) => (None, 0, Some(Form::Local)),
                Instr::LocalTee(_) => (None, 1, Some(Form::Local)),
                Instr::GlobalGet(_) => (None, 0, Some(Form::Global)),
                Instr::LocalSet(_) | Instr::GlobalSet(_) | Instr::Drop => (None, 1, None),
                Instr::Num(op) => (
                    Some(Kind::Numeric(op.class())),
                    op.params().len(),
                    Some(Form::Computed),
                ),
                Instr::Load(..) => (Some(Kind::Load), 1, Some(Form::Load)),
                Instr::Store(..) => (Some(Kind::Store), 2, None),
                Instr::MemoryCopy | Instr::MemoryFill | Instr::MemoryInit(_) => {
                    (Some(Kind::Bulk), 3, None)
                }
                Instr::Select(_) => (Some(Kind::Select), 3, Some(Form::Computed)),
                Instr::If(_) | Instr::BrIf(_) | Instr::BrTable(_) => (Some(Kind::Branch), 1, None),
                _ => {
                    stack.clear();
                    continue;
                }
            };
            let mut forms: Vec<_> = (0..operands)
                .map(|_| stack.pop().unwrap_or(Form::Computed))
                .collect();
            stack.extend(result);
            if forms == [Form::Literal; 2] {
                forms = vec![Form::BothLiteral];
            }
            forms.sort();
            forms.dedup();
            if let Some(kind) = kind
                && (takes_condition(instr) || !substitutes(instr).is_empty())
            {
                sites.push(Site {
                    function,
                    position,
                    kind,
                    forms,
                });
            }
        }
    }
    sites
}
