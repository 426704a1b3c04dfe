//! Reading statements.

use super::{Read, Reader, rules};
use crate::pawn::source::{Action, Base, Block, Expr, Stmt, Storage};
use std::collections::BTreeSet;

impl Reader<'_> {
    /// Statements in braces, or one without.
    pub(super) fn block(&mut self) -> Read<Block> {
        self.nested(|it| {
            if !it.take("{") {
                return Ok(vec![it.statement()?]);
            }
            let mut block = Block::new();
            while !it.take("}") {
                block.push(it.statement()?);
            }
            Ok(block)
        })
    }

    fn statement(&mut self) -> Read<Stmt> {
        let keyword = self.peek();
        let read: fn(&mut Self) -> Read<Stmt> = match keyword {
            "{" => return Ok(Stmt::new(Action::Block, [], [self.block()?])),
            "if" => Self::if_statement,
            "while" => |it| {
                Ok(Stmt::new(
                    Action::While,
                    [it.condition()?],
                    [it.loop_body()?],
                ))
            },
            "do" => Self::do_statement,
            "for" => |it| it.nested(Self::for_statement),
            "switch" => Self::switch_statement,
            "break" => |it| it.jump(Action::Break),
            "continue" => |it| it.jump(Action::Continue),
            "return" => Self::return_statement,
            "static" => |it| it.declaration(Storage::Static),
            _ if self.base_ahead().is_some() => return self.declaration(Storage::Local),
            _ => {
                let expr = self.effect()?;
                self.expect(";")?;
                return Ok(expr.into());
            }
        };
        self.next();
        read(self)
    }

    fn declaration(&mut self, storage: Storage) -> Read<Stmt> {
        let (id, value) = self.variable(storage)?;
        self.expect(";")?;
        Ok(Stmt::new(Action::Declare(id), value, []))
    }

    fn effect(&mut self) -> Read<Expr> {
        let expr = self.expression()?;
        self.require(!expr.ty.is_aggregate(), "this has no effect")?;
        Ok(expr)
    }

    fn test(&mut self, end: &str) -> Read<Expr> {
        let test = self.expression()?;
        self.require(rules::is_condition(&test), "this is no condition")?;
        self.expect(end)?;
        Ok(test)
    }

    fn condition(&mut self) -> Read<Expr> {
        self.expect("(")?;
        self.test(")")
    }

    fn loop_body(&mut self) -> Read<Block> {
        self.loops += 1;
        let body = self.block();
        self.loops -= 1;
        body
    }

    fn jump(&mut self, action: Action) -> Read<Stmt> {
        self.require(self.loops > 0, "this is not in a loop")?;
        self.expect(";")?;
        Ok(Stmt::new(action, [], []))
    }

    fn if_statement(&mut self) -> Read<Stmt> {
        let (condition, then) = (self.condition()?, self.block()?);
        let otherwise = self.take("else").then(|| self.block()).transpose()?;
        let blocks = [then, otherwise.unwrap_or_default()];
        Ok(Stmt::new(Action::If, [condition], blocks))
    }

    fn do_statement(&mut self) -> Read<Stmt> {
        let body = self.loop_body()?;
        self.expect("while (")?;
        Ok(Stmt::new(Action::DoWhile, [self.test(") ;")?], [body]))
    }

    fn for_statement(&mut self) -> Read<Stmt> {
        self.expect("(")?;
        let start = (!self.take(";")).then(|| self.declaration(Storage::Local));
        let start = Vec::from_iter(start.transpose()?);
        let exprs = [self.test(";")?, self.effect()?];
        self.expect(")")?;
        Ok(Stmt::new(Action::For, exprs, [start, self.loop_body()?]))
    }

    fn switch_statement(&mut self) -> Read<Stmt> {
        let subject = self.condition()?;
        self.expect("{")?;
        let (mut lists, mut blocks, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        while lists.is_empty() || !self.take("}") {
            self.require(
                lists.last() != Some(&Vec::new()),
                "the default must come last",
            )?;
            let is_default = self.take("default");
            if !is_default {
                self.expect("case")?;
            }
            let values = self.until(":", |it| match it.unary()? {
                value if value.ty != Base::Int.into() => it.fail("a case must be an integer"),
                value => match value.bits().filter(|&value| seen.insert(value)) {
                    Some(value) => Ok(value),
                    None => it.fail("a case must be a literal, and no other case's"),
                },
            })?;
            self.require(values.is_empty() == is_default, "a case needs a value")?;
            lists.push(values);
            blocks.push(self.block()?);
        }
        Ok(Stmt::new(Action::Switch(lists), [subject], blocks))
    }

    fn return_statement(&mut self) -> Read<Stmt> {
        let has_result = self.result.base != Base::Void;
        let value = has_result.then(|| self.expression()).transpose()?;
        if let Some(value) = &value {
            let fits = self.result.accepts(value.ty) && value.ty.is_fixed();
            self.require(fits, "the function does not return this type")?;
            // The first array that a function returns gives the size of its result.
            if value.ty.is_array() {
                self.result = value.ty;
            }
        }
        self.expect(";")?;
        Ok(Stmt::new(Action::Return, value, []))
    }
}
