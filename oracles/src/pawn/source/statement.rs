//! Running statements.

use super::{Evaluator, Stop};
use tierdiff_languages::pawn::source::{Action, Expr, Stmt};

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Onward,
    Break,
    Continue,
    /// With a scalar, or with where an aggregate starts.
    Return(i32),
}

impl Evaluator<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> Result<Flow, Stop> {
        for stmt in block {
            match self.statement(stmt)? {
                Flow::Onward => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Onward)
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<Flow, Stop> {
        let Stmt { exprs, blocks, .. } = stmt;
        match &stmt.action {
            &Action::Declare(id) if self.program[id].is_in_data() => Ok(Flow::Onward),
            &Action::Declare(id) => {
                let place = self.create(self.program[id].ty, exprs.first())?;
                self.bind(id, place);
                Ok(Flow::Onward)
            }
            Action::Evaluate => self.value(&exprs[0]).map(|_| Flow::Onward),
            Action::Block => self.block(&blocks[0]),
            Action::If => {
                let holds = self.holds(&exprs[0])?;
                self.block(&blocks[usize::from(!holds)])
            }
            Action::While => self.repeat(&exprs[0], None, &blocks[0], true),
            Action::DoWhile => self.repeat(&exprs[0], None, &blocks[0], false),
            Action::For => {
                self.block(&blocks[0])?;
                self.repeat(&exprs[0], exprs.get(1), &blocks[1], true)
            }
            Action::Switch(lists) => {
                let subject = self.value(&exprs[0])?;
                let arm = lists
                    .iter()
                    .position(|it| it.is_empty() || it.contains(&subject));
                arm.map_or(Ok(Flow::Onward), |arm| self.block(&blocks[arm]))
            }
            Action::Break => Ok(Flow::Break),
            Action::Continue => Ok(Flow::Continue),
            Action::Return => exprs
                .first()
                .map_or(Ok(0), |it| self.result(it))
                .map(Flow::Return),
        }
    }

    fn result(&mut self, value: &Expr) -> Result<i32, Stop> {
        if !value.ty.is_aggregate() {
            return self.value(value);
        }
        let (from, count) = (
            self.place(value)?.start as usize,
            self.program.scalars_in(value.ty),
        );
        self.spend(count)?;
        self.cells.extend_from_within(from..from + count);
        Ok((self.cells.len() - count) as i32)
    }

    fn repeat(
        &mut self,
        test: &Expr,
        step: Option<&Expr>,
        body: &[Stmt],
        tests_first: bool,
    ) -> Result<Flow, Stop> {
        let mut goes_on = !tests_first || self.holds(test)?;
        while goes_on {
            match self.block(body)? {
                Flow::Break => break,
                Flow::Onward | Flow::Continue => {}
                flow => return Ok(flow),
            }
            if let Some(step) = step {
                self.value(step)?;
            }
            goes_on = self.holds(test)?;
        }
        Ok(Flow::Onward)
    }
}
