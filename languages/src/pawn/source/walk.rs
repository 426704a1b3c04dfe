//! Going through a program.

use super::{Action, Base, Block, Expr, FunctionId, Kind, Op, Program, Stmt, Type, VariableId};
use std::collections::BTreeSet;

/// Visits each statement of a block, before those inside it.
pub fn each_stmt<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks.iter().for_each(|block| each_stmt(block, visit));
    }
}

/// The same in the same order, to change them.
pub fn each_stmt_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for block in &mut stmt.blocks {
            each_stmt_mut(block, visit);
        }
    }
}

/// Visits each expression of a block, after its operands.
pub fn each_expr<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    each_stmt(block, &mut |stmt| {
        stmt.exprs.iter().for_each(|expr| expr.each(visit));
    });
}

/// The same in the same order, to change them.
pub fn each_expr_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    each_stmt_mut(block, &mut |stmt| {
        stmt.exprs.iter_mut().for_each(|expr| expr.each_mut(visit));
    });
}

impl Expr {
    /// Visits its operands, to any depth, and then itself.
    pub fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.operands.iter().for_each(|it| it.each(visit));
        visit(self);
    }

    /// The same, to change them.
    pub fn each_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.operands.iter_mut().for_each(|it| it.each_mut(visit));
        visit(self);
    }
}

impl Kind {
    fn may_act(&self) -> bool {
        use Kind::{Assign, Call, Execute, Print, Step};
        matches!(self, Assign(_) | Step(..) | Call(_) | Execute(_) | Print(_))
    }

    /// The operators that it applies.
    pub fn ops(&self) -> &[Op] {
        match self {
            Kind::Op(op) | Kind::Step(op, _) => std::slice::from_ref(op),
            Kind::Assign(op) => op.as_slice(),
            Kind::Chain(ops) => ops,
            _ => &[],
        }
    }

    /// The same, to change them.
    pub fn ops_mut(&mut self) -> &mut [Op] {
        match self {
            Kind::Op(op) | Kind::Step(op, _) => std::slice::from_mut(op),
            Kind::Assign(op) => op.as_mut_slice(),
            Kind::Chain(ops) => ops,
            _ => &mut [],
        }
    }

    /// The operators that could stand in the place of one of its own, that one included.
    pub fn substitutes(&self, op: Op) -> impl Iterator<Item = Op> + Clone {
        op.siblings().filter(move |other| match self {
            Kind::Step(..) => matches!(other, Op::Add | Op::Sub),
            Kind::Chain(_) => other.chains(),
            _ => true,
        })
    }
}

/// What some statements need of their program, directly or through calls.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The functions.
    pub functions: BTreeSet<FunctionId>,
    /// Those of them that the host calls.
    pub callbacks: BTreeSet<FunctionId>,
    /// The variables and parameters.
    pub variables: BTreeSet<VariableId>,
    /// The positions of the structs.
    pub structs: BTreeSet<usize>,
    /// The operators.
    pub ops: Vec<Op>,
}

impl Usage {
    /// That of these statements.
    pub fn of(program: &Program, block: &[Stmt]) -> Usage {
        let mut usage = Usage::default();
        usage.add_block(program, block);
        // No function calls a later one, so one pass from the last finds them all.
        let mut done = FunctionId(usize::MAX);
        while let Some(&id) = usage.functions.range(..done).next_back() {
            usage.add_type(program, program[id].result);
            for &parameter in &program[id].parameters {
                usage.add_variable(program, parameter);
            }
            usage.add_block(program, &program[id].body);
            done = id;
        }
        usage
    }

    /// The bodies of the functions, and last the statements themselves.
    pub fn bodies<'a>(
        &'a self,
        program: &'a Program,
        block: &'a [Stmt],
    ) -> impl Iterator<Item = &'a [Stmt]> {
        let functions = self.functions.iter().map(|&id| &program[id].body[..]);
        functions.chain([block])
    }

    fn add_block(&mut self, program: &Program, block: &[Stmt]) {
        each_stmt(block, &mut |stmt| {
            if let Action::Declare(id) = stmt.action {
                self.add_variable(program, id);
            }
            stmt.exprs.iter().for_each(|it| self.add_expr(program, it));
        });
    }

    fn add_expr(&mut self, program: &Program, expr: &Expr) {
        expr.each(&mut |expr| match expr.kind {
            Kind::Variable(id) => self.add_variable(program, id),
            Kind::Call(id) | Kind::Execute(id) => {
                if expr.kind == Kind::Execute(id) {
                    self.callbacks.insert(id);
                }
                self.functions.insert(id);
            }
            _ => {
                for op in expr.kind.ops() {
                    if !self.ops.contains(op) {
                        self.ops.push(*op);
                    }
                }
            }
        });
    }

    fn add_variable(&mut self, program: &Program, id: VariableId) {
        if self.variables.insert(id) {
            self.add_type(program, program[id].ty);
            if let Some(initial) = &program[id].initial {
                self.add_expr(program, initial);
            }
        }
    }

    fn add_type(&mut self, program: &Program, ty: Type) {
        if let Base::Struct(position) = ty.base
            && self.structs.insert(position)
        {
            for &(_, field) in &program.structs[position].fields {
                self.add_type(program, field);
            }
        }
    }
}

impl Program {
    /// Whether evaluating an expression may change a variable or print.
    pub fn has_effect(&self, expr: &Expr) -> bool {
        let mut acts = false;
        expr.each(&mut |expr| match expr.kind {
            Kind::Call(id) => {
                acts |= self[id].body.is_empty();
                each_expr(&self[id].body, &mut |inner| acts |= inner.kind.may_act());
            }
            _ => acts |= expr.kind.may_act(),
        });
        acts
    }

    /// The body of each function, and last that of `main`.
    pub fn bodies(&self) -> impl Iterator<Item = &Block> {
        let functions = self.functions.iter().map(|function| &function.body);
        functions.chain([&self.main])
    }

    /// The same, to change them.
    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let functions = self.functions.iter_mut().map(|function| &mut function.body);
        functions.chain([&mut self.main])
    }

    /// Shows `change` the operator with this number, counting from the function `first` on, and
    /// the expression that it is in. It is replaced by the answer, and returned.
    pub fn swap_op(
        &mut self,
        first: FunctionId,
        mut number: usize,
        mut change: impl FnMut(&Expr, Op) -> Op,
    ) -> Option<Op> {
        let mut old = None;
        for body in self.bodies_mut().skip(first.0) {
            each_expr_mut(body, &mut |expr| match expr.kind.ops().get(number) {
                _ if old.is_some() => {}
                Some(&op) => {
                    old = Some(op);
                    expr.kind.ops_mut()[number] = change(expr, op);
                }
                None => number -= expr.kind.ops().len(),
            });
            if old.is_some() {
                break;
            }
        }
        old
    }
}
