//! The module that carries out a plan. It has an export for each form.

use super::form::Source;
use super::plan::{Plan, TABLE, TAIL};
use super::{Operator, kernel};
use tierdiff_languages::wasm::Instr::{self, *};
use tierdiff_languages::wasm::ValType::{self, *};
use tierdiff_languages::wasm::{Class, ConstExpr, Data, Export, FuncIdx, FuncType, Function, Item};
use tierdiff_languages::wasm::{Limits, LocalIdx, MemArg, Module, NumOp, PAGE_SIZE, TypeIdx};

pub fn build(plan: &Plan) -> Module {
    let mut builder = Builder(Module {
        memory: Some(Limits {
            min: plan.pages,
            max: Some(plan.pages),
        }),
        data: vec![Data {
            offset: Some(ConstExpr::Const(I32, TABLE.into())),
            bytes: plan.table.clone(),
        }],
        ..Module::default()
    });
    let operator = plan.operator;
    for batches in plan.batches.chunk_by(|a, b| a.form == b.form) {
        let form = plan.forms[batches[0].form];
        let is_shared = !form.sources.contains(&Source::Constant);
        let mut shared = None;
        let mut body = vec![Const(I64, 0)];
        for batch in batches {
            let kernel = shared.unwrap_or_else(|| {
                let (locals, body) = (
                    kernel::locals(operator),
                    kernel::body(operator, form, batch),
                );
                builder.function(&kernel::PARAMETERS, &[I64], locals, body)
            });
            shared = is_shared.then_some(kernel);
            let end = batch.values_at + 8 * batch.values.len() as u32;
            let arguments = [batch.fixed_at, batch.values_at, end, batch.results_at];
            body.extend(arguments.map(Instr::i32_const));
            body.extend([Call(kernel), Num(NumOp::I64Add)]);
        }
        builder.exported(&form.name(operator), &[], &[I64], body);
    }
    builder.add_exports_that_may_trap(plan);
    builder.export("results", Item::Memory);
    builder.0
}

struct Builder(Module);

impl Builder {
    /// The loops leave out operands that trap. These exports get boundary values, a call for each.
    fn add_exports_that_may_trap(&mut self, plan: &Plan) {
        let [first, second] = [0, 1].map(|at| LocalGet(LocalIdx(at)));
        let result = plan.operator.result();
        let at_the_end = MemArg {
            offset: plan.pages * PAGE_SIZE as u32 - TAIL,
            align: 0,
        };
        match plan.operator {
            Operator::Num(op) => {
                let operands = [first.clone(), second].into_iter().take(op.params().len());
                let body = operands.chain([Num(op)]).collect();
                self.exported("parameters", op.params(), &[result], body);
                for divisor in [0, -1i64]
                    .into_iter()
                    .filter(|_| op.class() == Class::Division)
                {
                    let constant = Const(result, divisor as u64 & result.mask());
                    let body = vec![first.clone(), constant, Num(op)];
                    self.exported(&format!("by {divisor}"), &[result], &[result], body);
                }
            }
            Operator::Load(op) => {
                let body = vec![first, Load(op, at_the_end)];
                self.exported("near the end of memory", &[I32], &[result], body);
            }
            Operator::Store(op) => {
                let body = vec![first, Const(result, 0x1234_5678), Store(op, at_the_end)];
                self.exported("near the end of memory", &[I32], &[], body);
            }
        }
    }

    fn function(
        &mut self,
        params: &[ValType],
        results: &[ValType],
        locals: Vec<ValType>,
        body: Vec<Instr>,
    ) -> FuncIdx {
        let (params, results, types) = (params.into(), results.into(), &mut self.0.types);
        let signature = FuncType { params, results };
        let known = types.iter().position(|known| *known == signature);
        let ty = TypeIdx(known.unwrap_or(types.len()) as u32);
        types.extend(known.is_none().then_some(signature));
        self.0.functions.push(Function { ty, locals, body });
        FuncIdx(self.0.functions.len() as u32 - 1)
    }

    fn exported(
        &mut self,
        name: &str,
        params: &[ValType],
        results: &[ValType],
        mut body: Vec<Instr>,
    ) {
        body.push(End);
        let function = self.function(params, results, Vec::new(), body);
        self.export(name, Item::Func(function));
    }

    fn export(&mut self, name: &str, item: Item) {
        let name = name.into();
        self.0.exports.push(Export { name, item });
    }
}
