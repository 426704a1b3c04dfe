//! What typed source means, worked out on its tree.
//!
//! The generator learns its values here, and the reducer what it may put in an expression's place.
//! It also knows what the bytecode oracle cannot: that an index has left an array of unknown size,
//! or that spcomp would refuse a constant.

mod expression;
mod statement;

use super::{binary, divide, float, unary};
use std::sync::LazyLock;
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::source::{Base, Class, Expr, Kind, MAX_RANK, Op, Program, Stmt};
use tierdiff_languages::pawn::source::{Type, VariableId, each_expr};
use tierdiff_languages::pawn::{End, Native, Op as Code, Run, RunError};

/// Deeper calls, or a larger dynamic array, might not fit in the memory that spcomp provides.
const MAX_CALL_DEPTH: usize = 48;
const MAX_DYNAMIC_SCALARS: usize = 1024;

/// Why evaluation ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// By an error that every machine raises.
    Error(RunError),
    /// The rest has no one meaning.
    Doubt(Doubt),
}

/// The result of an operator, which ignores `y` if it has one operand.
#[inline]
pub fn apply(op: Op, x: i32, y: i32) -> Result<i32, Stop> {
    static NATIVES: LazyLock<Vec<Option<Native>>> =
        LazyLock::new(|| Op::ALL.iter().map(|op| Native::named(op.name())).collect());
    Ok(match op {
        Op::Identity => x,
        Op::AndThen => (x != 0 && y != 0).into(),
        Op::OrElse => (x != 0 || y != 0).into(),
        Op::FloatNeg => binary(Code::Xor, x, i32::MIN),
        Op::Not | Op::Neg | Op::Invert => unary(op.opcode(), x, 0),
        Op::Div => divide(x, y).map_err(Stop::Error)?.0,
        Op::Rem => divide(x, y).map_err(Stop::Error)?.1,
        _ if op.is_native() => {
            let result = NATIVES[op as usize].and_then(|native| float(native, x, y));
            result.ok_or(Stop::Doubt(Doubt::OpenBits))?
        }
        _ => binary(op.opcode(), x, y),
    })
}

/// Where a value lies. Each scalar takes one cell, and an array's rows follow one another.
#[derive(Clone, Copy, Default)]
struct Place {
    /// 0 for a variable that has none yet.
    start: u32,
    /// Its real sizes, whether or not its type tells them, and then zeros.
    sizes: [u16; MAX_RANK],
}

impl Place {
    fn new(start: u32, sizes: &[u16]) -> Place {
        let sizes = std::array::from_fn(|at| sizes.get(at).copied().unwrap_or(0));
        Place { start, sizes }
    }
}

/// Told of a scalar expression and a value that it has had.
pub type Watcher<'a> = &'a mut dyn FnMut(&Expr, i32);

/// A program's state.
pub struct Evaluator<'a> {
    program: &'a Program,
    cells: Vec<i32>,
    places: Vec<Place>,
    /// The places that variables had before the calls under way declared them again.
    hidden: Vec<(VariableId, Place)>,
    /// The places of the arguments of calls that are being prepared.
    arguments: Vec<Place>,
    depth: usize,
    steps_left: u64,
    /// What has been printed.
    pub output: Vec<u8>,
    /// What is told of every value.
    pub watcher: Option<Watcher<'a>>,
}

impl<'a> Evaluator<'a> {
    /// One that gives up after so many steps, of which an expression takes one.
    pub fn new(program: &'a Program, max_steps: u64) -> Self {
        Evaluator {
            program,
            cells: vec![0],
            places: vec![Place::default(); program.variables.len()],
            hidden: Vec::new(),
            arguments: Vec::new(),
            depth: 0,
            steps_left: max_steps,
            output: Vec::new(),
            watcher: None,
        }
    }

    /// Runs statements as if they were all of `main`.
    pub fn run(mut self, statements: &[Stmt]) -> Run {
        let end = match self.block(statements) {
            Ok(_) => End::Returned(0),
            Err(Stop::Error(error)) => error.into(),
            Err(Stop::Doubt(doubt)) => End::Inconclusive(doubt),
        };
        let output = self.output;
        Run { output, end }
    }

    /// Whether spcomp accepts the constants in some statements, including those that never run.
    pub fn accepts_constants(&mut self, statements: &[Stmt]) -> bool {
        let mut accepts = true;
        each_expr(statements, &mut |expr| accepts &= self.accepts(expr));
        accepts
    }

    /// Whether it can work out the initial value of a variable.
    pub fn accepts_initial(&mut self, initial: &Expr) -> bool {
        initial.ty.is_aggregate() || self.value(initial).is_ok()
    }

    fn accepts(&mut self, expr: &Expr) -> bool {
        let program = self.program;
        let mut constant = |expr| program.is_constant(expr).then(|| self.value(expr).ok())?;
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Index, [array, index]) => constant(index).is_none_or(|index| {
                let size = array.ty.sizes()[0];
                index >= 0 && (size == 0 || index < i32::from(size))
            }),
            (Kind::New, sizes) => sizes.iter().filter_map(constant).all(|size| size > 0),
            (Kind::Op(op), [left, right]) if op.class() == Class::Division => {
                constant(left).is_none() || constant(right) != Some(0)
            }
            _ => true,
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        let left = self.steps_left.checked_sub(steps as u64);
        self.steps_left = left.ok_or(Stop::Doubt(Doubt::StepLimit))?;
        Ok(())
    }

    fn scalars(&self, base: Base, sizes: &[u16]) -> usize {
        let known = sizes.iter().take_while(|&&size| size > 0).count();
        self.program.scalars_in(Type::array(base, &sizes[..known]))
    }

    fn allocate(&mut self, base: Base, sizes: &[u16]) -> Result<Place, Stop> {
        let (start, count) = (self.cells.len(), self.scalars(base, sizes));
        self.spend(count)?;
        self.cells.resize(start + count, 0);
        Ok(Place::new(start as u32, sizes))
    }

    /// A new place with a value in it, or else zeros.
    fn create(&mut self, ty: Type, value: Option<&Expr>) -> Result<Place, Stop> {
        match value {
            Some(new) if new.kind == Kind::New => self.create_dynamic(new),
            Some(value) if !ty.is_aggregate() => {
                let value = self.value(value)?;
                self.spend(1)?;
                self.cells.push(value);
                Ok(Place::new(self.cells.len() as u32 - 1, &[]))
            }
            _ => {
                let place = self.allocate(ty.base, ty.sizes())?;
                value.inspect(|list| self.fill(place.start as usize, list));
                Ok(place)
            }
        }
    }

    fn create_dynamic(&mut self, new: &Expr) -> Result<Place, Stop> {
        let sizes = new.operands.iter().map(|size| self.value(size));
        let sizes = sizes.collect::<Result<Vec<_>, _>>()?;
        // How a compiler counts chars and structs decides what an empty array of them raises.
        let has_cells = matches!(new.ty.base, Base::Int | Base::Float | Base::Bool);
        let count = sizes.iter().map(|&size| size.max(0) as usize);
        let count = count.fold(self.scalars(new.ty.base, &[]), usize::saturating_mul);
        match (count, &sizes[..]) {
            (0, [0]) if has_cells => Err(Stop::Error(RunError::InvalidArraySize)),
            (0, [_, _, ..]) if has_cells => Err(Stop::Error(RunError::ArrayTooBig)),
            (1..=MAX_DYNAMIC_SCALARS, _) => self.allocate(
                new.ty.base,
                &Vec::from_iter(sizes.iter().map(|&it| it as u16)),
            ),
            _ => Err(Stop::Doubt(Doubt::OutOfMemory)),
        }
    }

    fn fill(&mut self, mut start: usize, list: &Expr) {
        if !list.ty.is_aggregate() {
            self.cells[start] = list.bits().unwrap_or(0);
        } else if list.ty.element().is_aggregate() {
            for item in &list.operands {
                self.fill(start, item);
                start += self.program.scalars_in(item.ty);
            }
        } else {
            let items = list.items();
            self.cells[start..][..items.len()].copy_from_slice(&items);
        }
    }

    fn bind(&mut self, id: VariableId, place: Place) {
        let hidden = std::mem::replace(&mut self.places[id.0], place);
        self.hidden.push((id, hidden));
    }
}
