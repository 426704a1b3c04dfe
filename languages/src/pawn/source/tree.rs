//! The tree. All expressions have one layout and all statements another, so that whatever walks or
//! edits a program need not know their kinds.

use super::{Base, Op, Spelling, Struct, Type};
use std::ops::{Index, IndexMut};

/// A position in [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// A position in [`Program::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub usize);

/// A program. Whatever `main` does not reach is neither printed nor compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// Its enum structs.
    pub structs: Vec<Struct>,
    /// Its variables and parameters, of all functions.
    pub variables: Vec<Variable>,
    /// Its functions but for `main`. One may call itself and those before it.
    pub functions: Vec<Function>,
    /// The body of `main`, which returns 0.
    pub main: Block,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// In the data, for all functions.
    Global,
    /// In the data, for one block.
    Static,
    /// In a block.
    Local,
    /// In an argument. An aggregate is not copied.
    Parameter,
    /// Where a scalar argument points.
    Reference,
}

/// A variable or a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Its name, which hides no other.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Where it lives.
    pub storage: Storage,
    /// Whether it is `const`. A global scalar that is stands for a constant.
    pub is_const: bool,
    /// The constant that a global or static starts as, or a parameter's default.
    pub initial: Option<Expr>,
}

impl Variable {
    /// One that is not `const` and has no initial value.
    pub fn new(name: String, ty: Type, storage: Storage) -> Variable {
        Variable {
            name,
            ty,
            storage,
            is_const: false,
            initial: None,
        }
    }

    /// Whether it outlives all calls.
    pub fn is_in_data(&self) -> bool {
        matches!(self.storage, Storage::Global | Storage::Static)
    }
}

/// A function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// What it returns: nothing, a scalar, a struct or an array of one dimension.
    pub result: Type,
    /// Its parameters.
    pub parameters: Vec<VariableId>,
    /// Whether it takes any further arguments, which it cannot read.
    pub is_variadic: bool,
    /// Whether it is marked `stock`. [`lower`](super::lower) then fuses instructions.
    pub is_stock: bool,
    /// Its body, which ends in `return` if it has a result.
    pub body: Block,
}

impl Function {
    /// One with neither parameters nor body.
    pub fn new(name: String, result: Type) -> Function {
        Function {
            name,
            result,
            parameters: Vec::new(),
            is_variadic: false,
            is_stock: false,
            body: Block::new(),
        }
    }
}

/// Statements with a scope of their own.
pub type Block = Vec<Stmt>;

/// A statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    /// What it does.
    pub action: Action,
    /// Its expressions.
    pub exprs: Vec<Expr>,
    /// Its blocks.
    pub blocks: Vec<Block>,
}

/// The kind of a statement, and what its expressions and blocks are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Declares a static, or a local that starts as the expression or else as zeros.
    Declare(VariableId),
    /// Evaluates an expression.
    Evaluate,
    /// A condition and two blocks.
    If,
    /// A condition and a block.
    While,
    /// The same, with the condition tested after the block.
    DoWhile,
    /// A condition and a step; a block of at most one declaration, and the body.
    For,
    /// A subject, and a block for each list of values. An empty list, which is last, is the default.
    Switch(Vec<Vec<i32>>),
    /// A block.
    Block,
    /// Leaves the innermost loop, also from within a switch.
    Break,
    /// Goes on with the next round of that loop.
    Continue,
    /// Returns its expression, if it has one.
    Return,
}

impl Stmt {
    /// A statement of any kind.
    pub fn new(
        action: Action,
        exprs: impl IntoIterator<Item = Expr>,
        blocks: impl IntoIterator<Item = Block>,
    ) -> Stmt {
        Stmt {
            action,
            exprs: Vec::from_iter(exprs),
            blocks: Vec::from_iter(blocks),
        }
    }
}

impl From<Expr> for Stmt {
    fn from(expr: Expr) -> Stmt {
        Stmt::new(Action::Evaluate, [expr], [])
    }
}

/// An expression. Its operands are evaluated from the left, except that arguments are from the right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    /// What it does.
    pub kind: Kind,
    /// Its type.
    pub ty: Type,
    /// Its operands.
    pub operands: Vec<Expr>,
}

/// The kind of an expression, and what its operands are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// These bits. A float is written in decimal.
    Literal(i32),
    /// A string of letters, digits and spaces.
    Text(String),
    /// Literals, strings or lists, for an aggregate. The rest of it is zeros or, if this is true,
    /// goes on as the last two items do.
    List(bool),
    /// The sizes of a new array.
    New,
    /// A variable.
    Variable(VariableId),
    /// An array and an index.
    Index,
    /// A struct, of which this is the position of a field.
    Field(usize),
    /// An array, of which it is the outermost size.
    SizeOf,
    /// A scalar, whose bits it has.
    Cast,
    /// An operator's operands.
    Op(Op),
    /// The operands of two or more comparisons.
    Chain(Vec<Op>),
    /// A condition and two alternatives.
    Conditional,
    /// An expression for its effect, and one for its value.
    Comma,
    /// A place and a value, as in `=` or `+=`.
    Assign(Option<Op>),
    /// A place that gains or loses one, by [`Op::Add`] or [`Op::Sub`]. If this is true, its old
    /// value is the result.
    Step(Op, bool),
    /// The arguments of a function.
    Call(FunctionId),
    /// Calls a function that has no parameters through the host, which reports an error in it and
    /// goes on.
    Execute(FunctionId),
    /// An argument that is left to its default.
    Default,
    /// Integers or truth values, which are printed on a line after this label.
    Print(String),
}

impl Expr {
    /// An expression of any kind.
    pub fn new(kind: Kind, ty: impl Into<Type>, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr {
            kind,
            ty: ty.into(),
            operands: Vec::from_iter(operands),
        }
    }

    /// An integer literal.
    pub fn int(value: i32) -> Expr {
        Expr::new(Kind::Literal(value), Base::Int, [])
    }

    /// A scalar with these bits: a literal if that is easy to read, or else a cast of one.
    pub fn constant(base: Base, bits: i32) -> Expr {
        let magnitude = f32::from_bits(bits as u32).abs();
        let plain = match base {
            Base::Float if magnitude == 0.0 || (1e-4..1e9).contains(&magnitude) => {
                Expr::decimal(bits)
            }
            Base::Float => None,
            Base::Bool => matches!(bits, 0 | 1).then(|| Expr::new(Kind::Literal(bits), base, [])),
            _ => Some(Expr::int(bits)),
        };
        plain.unwrap_or_else(|| Expr::int(bits).cast(base))
    }

    /// A float literal, unless its digits lie so near a tie that a compiler which reads them in
    /// double precision might round either way.
    pub fn decimal(bits: i32) -> Option<Expr> {
        let value = f32::from_bits(bits as u32);
        let digits: f64 = format!("{value:?}").parse().ok()?;
        let is_safe = |error: f64| (digits * (1.0 + error)) as f32 == value;
        (value.is_finite() && is_safe(1e-12) && is_safe(-1e-12))
            .then(|| Expr::new(Kind::Literal(bits), Base::Float, []))
    }

    /// An operator on its operands.
    pub fn op(op: Op, operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Op(op), op.result(), operands)
    }

    /// A line of output.
    pub fn print(label: &str, values: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Print(label.into()), Base::Void, values)
    }

    /// The same bits as another type.
    pub fn cast(self, base: Base) -> Expr {
        Expr::new(Kind::Cast, base, [self])
    }

    /// An element of this array.
    pub fn at(self, index: Expr) -> Expr {
        Expr::new(Kind::Index, self.ty.element(), [self, index])
    }

    /// An assignment to this place. It has no value if the place is a `char`, since the language
    /// does not say whether that would be cut to a byte, or if it is an aggregate.
    pub fn assign(self, op: Option<Op>, value: Expr) -> Expr {
        let has_value = self.ty.scalar() == Some(self.ty.base);
        let base = if has_value { self.ty.base } else { Base::Void };
        Expr::new(Kind::Assign(op), base, [self, value])
    }

    /// Its bits, if it is what [`Self::constant`] makes.
    pub fn bits(&self) -> Option<i32> {
        match self.kind {
            Kind::Literal(bits) => Some(bits),
            Kind::Cast => self.operands[0].bits(),
            _ => None,
        }
    }

    /// The variable of which it is a part, if it is a place.
    pub fn root(&self) -> Option<VariableId> {
        match self.kind {
            Kind::Variable(id) => Some(id),
            Kind::Index | Kind::Field(_) => self.operands[0].root(),
            _ => None,
        }
    }

    /// The values of a list of scalars, up to the last that it gives.
    pub fn items(&self) -> Vec<i32> {
        if let Kind::Text(text) = &self.kind {
            return text.bytes().map(i32::from).collect();
        }
        let mut items: Vec<_> = self.operands.iter().filter_map(Expr::bits).collect();
        while self.kind == Kind::List(true) && items.len() < usize::from(self.ty.sizes()[0]) {
            items.push(match items[..] {
                [.., before, last] => last.wrapping_add(last.wrapping_sub(before)),
                [.., last] => last,
                [] => 0,
            });
        }
        items
    }
}

impl Program {
    /// Adds a variable, and gives the expression for it.
    pub fn add(&mut self, variable: Variable) -> (VariableId, Expr) {
        let id = VariableId(self.variables.len());
        self.variables.push(variable);
        (id, self.variable(id))
    }

    /// The expression for a variable.
    pub fn variable(&self, id: VariableId) -> Expr {
        Expr::new(Kind::Variable(id), self[id].ty, [])
    }

    /// A call.
    pub fn call(&self, id: FunctionId, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::new(Kind::Call(id), self[id].result, arguments)
    }

    /// The fields of a type, which are none unless it is a struct.
    pub fn fields(&self, ty: Type) -> &[(String, Type)] {
        match ty.base {
            Base::Struct(position) if !ty.is_array() => &self.structs[position].fields,
            _ => &[],
        }
    }

    /// A field of a struct.
    pub fn field(&self, of: Expr, position: usize) -> Expr {
        Expr::new(Kind::Field(position), self.fields(of.ty)[position].1, [of])
    }

    /// How many scalars a type of fixed size holds.
    pub fn scalars_in(&self, ty: Type) -> usize {
        let fields = self.fields(ty.base.into()).iter();
        let each = fields.fold(0, |sum, field| self.scalars_in(field.1).saturating_add(sum));
        let sizes = ty.sizes().iter();
        sizes.fold(each.max(1), |all, &size| all.saturating_mul(size.into()))
    }

    /// Whether spcomp takes an expression for an `int`, a `float` or a `bool`, as `?:` needs. An
    /// operator has the type of its first operand, which may be a `char` or a reference.
    pub fn has_plain_type(&self, expr: &Expr) -> bool {
        let is_reference = |it: &Expr| matches!(it.kind, Kind::Variable(id) if self[id].storage == Storage::Reference);
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Assign(_) | Kind::Cast, [first, ..]) if is_reference(first) => false,
            (Kind::Op(op), _) if op.result() == Base::Bool || op.spelling() == Spelling::Call => {
                true
            }
            (Kind::Op(_) | Kind::Step(..) | Kind::Cast, [first, ..])
            | (Kind::Comma, [_, first]) => self.has_plain_type(first),
            _ => expr.ty.base != Base::Char,
        }
    }

    /// Whether spcomp works an expression out while it compiles.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        let of_constants = || expr.operands.iter().all(|it| self.is_constant(it));
        match &expr.kind {
            Kind::Literal(_) | Kind::SizeOf => true,
            &Kind::Variable(id) => {
                self[id].is_const && self[id].is_in_data() && !expr.ty.is_aggregate()
            }
            Kind::Cast => of_constants(),
            Kind::Op(op) => !op.is_native() && of_constants(),
            Kind::Chain(ops) => !ops[0].is_native() && of_constants(),
            _ => false,
        }
    }
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }

        impl IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }
    )*};
}

index_by!(VariableId => variables: Variable, FunctionId => functions: Function);
