//! A program as a `.sp` file that needs no include, in few lines.

use super::ops::RELATIONAL;
use super::{Action, Base, Class, Expr, Function, Kind, Op, Program, Spelling, Stmt};
use super::{Storage, Type, Usage, VariableId};
use std::fmt::{self, Write};

pub(super) const PRINTF: &str = "native void printf(const char[] format, any ...);";
pub(super) const EXECUTE: &str = "native int execute(Function callback, int times);";
/// From 1.13 on the float operators are built in, and may not be defined.
pub(super) const UNLESS_BUILT_IN: [&str; 2] =
    ["#if !defined __sourcepawn_intrinsic_float", "#endif"];

/// The levels of what binds less tightly than any operator, and of what binds more tightly.
const LOOSE: u8 = 0;
const PREFIX: u8 = 11;
const PRIMARY: u8 = 12;

/// The line that declares an operator, if it needs one.
pub(super) fn declaration(op: Op) -> Option<String> {
    let (name, result, ty) = (op.name(), keyword(op.result()), keyword(op.parameters()[0]));
    let parameters = ["x", "y"].map(|name| format!("{ty} {name}"));
    let parameters = parameters[..op.parameters().len()].join(", ");
    let native = format!("native {result} {name}({parameters});");
    let stock = format!("stock {result} operator{}({parameters})", op.token());
    match op.spelling() {
        Spelling::Call => Some(native),
        _ if !op.has_floats() => None,
        Spelling::Infix(..) => Some(format!("{native} {stock} {{ return {name}(x, y); }}")),
        Spelling::Prefix(_) => Some(format!(
            "{stock} {{ return view_as<float>(view_as<int>(x) ^ cellmin); }}"
        )),
    }
}

/// The lines with which a program starts.
pub(super) fn prelude(usage: &Usage) -> Vec<String> {
    let used = Op::ALL.iter().copied().filter(|op| usage.ops.contains(op));
    let (natives, built_in): (Vec<_>, Vec<_>) =
        used.partition(|&op| op.spelling() == Spelling::Call && op != Op::ToFloat);
    let mut lines = vec![PRINTF.to_owned()];
    lines.extend((!usage.callbacks.is_empty()).then(|| EXECUTE.into()));
    lines.extend(natives.into_iter().filter_map(declaration));
    let built_in: Vec<_> = built_in.into_iter().filter_map(declaration).collect();
    if !built_in.is_empty() {
        lines.push(UNLESS_BUILT_IN[0].into());
        lines.extend(built_in);
        lines.push(UNLESS_BUILT_IN[1].into());
    }
    lines
}

/// The format that prints a label and so many values, without its newline.
pub(super) fn format_of(label: &str, values: usize) -> String {
    format!("{label}{}", " %d".repeat(values))
}

fn keyword(base: Base) -> &'static str {
    let named = Base::KEYWORDS.iter().find(|(known, _)| *known == base);
    named.map_or("", |(_, keyword)| keyword)
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            program: self,
            text: String::new(),
            depth: 0,
        };
        printer.program();
        f.write_str(&printer.text)
    }
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    depth: usize,
}

macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        // A string takes whatever is written to it.
        let _ = write!($printer.text, $($format)*);
    }};
}

impl<'a> Printer<'a> {
    fn program(&mut self) {
        let program = self.program;
        let usage = Usage::of(program, &program.main);
        for line in prelude(&usage) {
            put!(self, "{line}\n");
        }
        for &position in &usage.structs {
            put!(self, "enum struct {} {{\n", program.structs[position].name);
            for (name, ty) in &program.structs[position].fields {
                put!(self, "    ");
                self.typed(*ty, name);
                put!(self, ";\n");
            }
            put!(self, "}}\n");
        }
        for &id in &usage.variables {
            if program[id].storage == Storage::Global {
                self.variable(id, None);
                put!(self, ";\n");
            }
        }
        for &id in &usage.functions {
            self.function(&program[id]);
        }
        put!(self, "public void main() ");
        self.block(&program.main);
        put!(self, "\n");
    }

    fn function(&mut self, function: &Function) {
        put!(self, "{}", if function.is_stock { "stock " } else { "" });
        self.typed(function.result.without_sizes(), &function.name);
        put!(self, "(");
        self.separated(&function.parameters, |it, &id| it.variable(id, None));
        if function.is_variadic {
            let comma = if function.parameters.is_empty() {
                ""
            } else {
                ", "
            };
            put!(self, "{comma}any ...");
        }
        put!(self, ") ");
        self.block(&function.body);
        put!(self, "\n");
    }

    fn base(&self, base: Base) -> &'a str {
        match base {
            Base::Struct(position) => &self.program.structs[position].name,
            _ => keyword(base),
        }
    }

    fn typed(&mut self, ty: Type, name: &str) {
        let base = self.base(ty.base);
        if ty.is_fixed() {
            put!(self, "{base} {name}");
            ty.sizes().iter().for_each(|size| put!(self, "[{size}]"));
        } else {
            put!(self, "{base}{} {name}", "[]".repeat(ty.sizes().len()));
        }
    }

    fn variable(&mut self, id: VariableId, value: Option<&Expr>) {
        let variable = &self.program[id];
        if variable.storage == Storage::Static {
            put!(self, "static ");
        }
        if variable.is_const {
            put!(self, "const ");
        }
        match variable.storage {
            Storage::Reference => self.typed(variable.ty, &format!("&{}", variable.name)),
            _ => self.typed(variable.ty, &variable.name),
        }
        if let Some(value) = value.or(variable.initial.as_ref()) {
            put!(self, " = ");
            self.expr(value);
        }
    }

    fn separated<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T)) {
        for (position, item) in items.iter().enumerate() {
            put!(self, "{}", if position > 0 { ", " } else { "" });
            print(self, item);
        }
    }

    fn new_line(&mut self) {
        put!(self, "\n{:1$}", "", 4 * self.depth);
    }

    fn block(&mut self, block: &[Stmt]) {
        match block {
            [] => put!(self, "{{}}"),
            [stmt] if stmt.blocks.is_empty() => {
                put!(self, "{{ ");
                self.stmt(stmt);
                put!(self, " }}");
            }
            _ => self.lines(block, Self::stmt),
        }
    }

    fn lines<T>(&mut self, items: impl IntoIterator<Item = T>, print: fn(&mut Self, T)) {
        put!(self, "{{");
        self.depth += 1;
        for item in items {
            self.new_line();
            print(self, item);
        }
        self.depth -= 1;
        self.new_line();
        put!(self, "}}");
    }

    fn heading(&mut self, keyword: &str, subject: &Expr) {
        put!(self, "{keyword} (");
        self.expr(subject);
        put!(self, ")");
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let Stmt { exprs, blocks, .. } = stmt;
        match &stmt.action {
            &Action::Declare(id) => self.variable(id, exprs.first()),
            Action::Evaluate => self.expr(&exprs[0]),
            Action::Break => put!(self, "break"),
            Action::Continue => put!(self, "continue"),
            Action::Return => {
                put!(self, "return{}", if exprs.is_empty() { "" } else { " " });
                exprs.iter().for_each(|value| self.expr(value));
            }
            Action::DoWhile => {
                put!(self, "do ");
                self.block(&blocks[0]);
                self.heading(" while", &exprs[0]);
            }
            Action::Block => return self.block(&blocks[0]),
            Action::If | Action::While => {
                let is_if = stmt.action == Action::If;
                self.heading(if is_if { "if" } else { "while" }, &exprs[0]);
                put!(self, " ");
                self.block(&blocks[0]);
                if is_if && !blocks[1].is_empty() {
                    put!(self, " else ");
                    self.block(&blocks[1]);
                }
                return;
            }
            Action::For => {
                put!(self, "for ({}", if blocks[0].is_empty() { ";" } else { "" });
                blocks[0].iter().for_each(|start| self.stmt(start));
                for (expr, end) in exprs.iter().zip([";", ") "]) {
                    put!(self, " ");
                    self.expr(expr);
                    put!(self, "{end}");
                }
                return self.block(&blocks[1]);
            }
            Action::Switch(values) => {
                self.heading("switch", &exprs[0]);
                put!(self, " ");
                return self.lines(values.iter().zip(blocks), |it, (values, block)| {
                    put!(
                        it,
                        "{}",
                        if values.is_empty() {
                            "default"
                        } else {
                            "case "
                        }
                    );
                    it.separated(values, |it, value| put!(it, "{value}"));
                    put!(it, ": ");
                    it.block(block);
                });
            }
        }
        put!(self, ";");
    }

    fn operand(&mut self, expr: &Expr, is_bare: bool) {
        put!(self, "{}", if is_bare { "" } else { "(" });
        self.expr(expr);
        put!(self, "{}", if is_bare { "" } else { ")" });
    }

    /// Pawn ranks the bit operators otherwise than C does, so they always get parentheses.
    fn infix(&mut self, ops: &[Op], operands: &[Expr]) {
        let own = op_level(ops[0]);
        for (position, operand) in operands.iter().enumerate() {
            if position > 0 {
                put!(self, " {} ", ops[position - 1].token());
            }
            let level = level(operand);
            let is_plain = match ops[0].class() {
                Class::Logical => (3..=RELATIONAL).contains(&level),
                Class::Shift | Class::Bitwise => false,
                _ => level > own && level >= op_level(Op::Add),
            };
            let continues = position == 0 && level == own && !(3..=RELATIONAL).contains(&own);
            self.operand(operand, level >= PREFIX || is_plain || continues);
        }
    }

    fn arguments(&mut self, name: &str, arguments: &[Expr]) {
        put!(self, "{name}(");
        self.separated(arguments, Self::expr);
        put!(self, ")");
    }

    fn expr(&mut self, expr: &Expr) {
        let operands = &expr.operands[..];
        match &expr.kind {
            &Kind::Literal(bits) => self.literal(expr.ty.base, bits),
            Kind::Text(text) => put!(self, "\"{text}\""),
            &Kind::List(goes_on) => {
                put!(self, "{{");
                self.separated(operands, Self::expr);
                put!(self, "{}}}", if goes_on { ", ..." } else { "" });
            }
            Kind::New => {
                let base = self.base(expr.ty.base);
                put!(self, "new {base}");
                operands.iter().for_each(|size| self.subscript(size));
            }
            &Kind::Variable(id) => self.text += &self.program[id].name,
            Kind::Index => {
                self.expr(&operands[0]);
                self.subscript(&operands[1]);
            }
            &Kind::Field(position) => {
                self.expr(&operands[0]);
                let (name, _) = &self.program.fields(operands[0].ty)[position];
                put!(self, ".{name}");
            }
            Kind::SizeOf => self.arguments("sizeof", operands),
            Kind::Cast => match (expr.ty.base, &operands[0].kind, operands[0].ty.base) {
                (Base::Float, Kind::Literal(bits), Base::Int) => {
                    put!(self, "view_as<float>({bits:#010x})");
                }
                (base, ..) => self.arguments(&format!("view_as<{}>", keyword(base)), operands),
            },
            &Kind::Op(op) => match op.spelling() {
                Spelling::Infix(..) => self.infix(&[op], operands),
                Spelling::Call => self.arguments(op.name(), operands),
                Spelling::Prefix(token) => {
                    put!(self, "{token}");
                    let is_literal = matches!(operands[0].kind, Kind::Literal(_));
                    self.operand(&operands[0], level(&operands[0]) == PRIMARY && !is_literal);
                }
            },
            Kind::Chain(ops) => self.infix(ops, operands),
            Kind::Conditional => {
                for (operand, after) in operands.iter().zip([" ? ", " : ", ""]) {
                    self.operand(operand, level(operand) > LOOSE);
                    put!(self, "{after}");
                }
            }
            Kind::Comma => self.arguments("", operands),
            Kind::Assign(op) => {
                self.expr(&operands[0]);
                put!(self, " {}= ", op.map_or("", Op::token));
                self.expr(&operands[1]);
            }
            &Kind::Step(op, is_postfix) => {
                let token = if op == Op::Add { "++" } else { "--" };
                put!(self, "{}", if is_postfix { "" } else { token });
                self.expr(&operands[0]);
                put!(self, "{}", if is_postfix { token } else { "" });
            }
            &Kind::Call(id) => {
                let given = operands.iter().rposition(|it| it.kind != Kind::Default);
                let given = &operands[..given.map_or(0, |last| last + 1)];
                self.arguments(&self.program[id].name, given);
            }
            &Kind::Execute(id) => self.text += &format!("execute({}, 1)", self.program[id].name),
            Kind::Default => put!(self, "_"),
            Kind::Print(label) => {
                put!(self, "printf(\"{}\\n\"", format_of(label, operands.len()));
                for value in operands {
                    put!(self, ", ");
                    self.expr(value);
                }
                put!(self, ")");
            }
        }
    }

    fn subscript(&mut self, index: &Expr) {
        put!(self, "[");
        self.expr(index);
        put!(self, "]");
    }

    fn literal(&mut self, base: Base, bits: i32) {
        match base {
            Base::Bool => put!(self, "{}", bits != 0),
            Base::Float => match format!("{:?}", f32::from_bits(bits as u32)) {
                digits if digits.contains('.') => put!(self, "{digits}"),
                digits => put!(self, "{}", digits.replace('e', ".0e")),
            },
            _ => put!(self, "{bits}"),
        }
    }
}

fn op_level(op: Op) -> u8 {
    match op.spelling() {
        Spelling::Infix(_, level) => level,
        Spelling::Prefix(_) => PREFIX,
        Spelling::Call => PRIMARY,
    }
}

fn level(expr: &Expr) -> u8 {
    match expr.kind {
        Kind::Op(op) => op_level(op),
        Kind::Chain(_) => RELATIONAL,
        Kind::Conditional | Kind::Assign(_) => LOOSE,
        Kind::Step(..) => PREFIX,
        _ => PRIMARY,
    }
}
