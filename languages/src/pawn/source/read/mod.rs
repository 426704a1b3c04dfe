//! Reading what the printer writes, whatever its layout and comments.
//!
//! This is also the type checker. It takes only programs that every version of spcomp should accept
//! and give one meaning, and so turns down much that is good SourcePawn.

mod expression;
mod rules;
mod statement;
mod tokens;

use super::print::{EXECUTE, PRINTF, UNLESS_BUILT_IN, declaration, prelude};
use super::{Base, Expr, Function, FunctionId, MAX_RANK, Op, Program, Storage, Struct, Type};
use super::{Usage, Variable, VariableId};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use tokens::{is_in_word, tokens};

const MAX_DEPTH: usize = 100;
const MAX_SCALARS: usize = 1 << 12;
const MAX_STRUCTS: usize = 8;

/// Why a text is not a program that tierdiff compiles by itself.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {why}")]
pub struct ReadError {
    /// Where, from 1.
    pub line: usize,
    why: String,
}

impl ReadError {
    fn at(text: &str, part: &str, why: impl Into<String>) -> ReadError {
        let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
        let (line, why) = (before.matches('\n').count() + 1, why.into());
        ReadError { line, why }
    }
}

type Read<T> = Result<T, ReadError>;

/// Reads and checks a program.
pub fn read(text: &str) -> Result<Program, ReadError> {
    let mut reader = Reader {
        text,
        tokens: tokens(text)?,
        position: 0,
        program: Program::default(),
        names: FxHashMap::default(),
        declared: Vec::new(),
        result: Base::Void.into(),
        depth: 0,
        loops: 0,
    };
    reader.file()?;
    Ok(reader.program)
}

#[derive(Clone, Copy)]
enum Named {
    Struct(usize),
    Variable(VariableId),
    Function(FunctionId),
}

struct Reader<'a> {
    text: &'a str,
    tokens: Vec<&'a str>,
    position: usize,
    program: Program,
    names: FxHashMap<&'a str, Named>,
    /// The names in `names`, in the order of their declarations.
    declared: Vec<&'a str>,
    /// That of the function being read.
    result: Type,
    depth: usize,
    loops: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> &'a str {
        let end = &self.text[self.text.len()..];
        self.tokens.get(self.position).unwrap_or(&end)
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    fn fail<T>(&self, why: impl Into<String>) -> Read<T> {
        Err(ReadError::at(self.text, self.peek(), why))
    }

    fn require(&self, holds: bool, why: &str) -> Read<()> {
        if holds { Ok(()) } else { self.fail(why) }
    }

    /// Passes tokens, which are given with spaces between them.
    fn expect(&mut self, tokens: &str) -> Read<()> {
        match tokens.split(' ').find(|token| !self.take(token)) {
            Some(token) => self.fail(format!("`{token}` is expected, not `{}`", self.peek())),
            None => Ok(()),
        }
    }

    fn descend(&mut self) -> Read<()> {
        self.depth += 1;
        self.require(self.depth <= MAX_DEPTH, "this is nested too deeply")
    }

    /// Reads something whose names and depth end with it.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let (depth, declared) = (self.depth, self.declared.len());
        self.descend()?;
        let result = read(self)?;
        for name in self.declared.drain(declared..) {
            self.names.remove(name);
        }
        self.depth = depth;
        Ok(result)
    }

    /// Reads items with commas between them, and the token after them.
    fn until<T>(&mut self, end: &str, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Read<&'a str> {
        let is_name = self
            .peek()
            .starts_with(|c| is_in_word(c) && !c.is_numeric());
        self.require(is_name, "a name is expected")?;
        Ok(self.next())
    }

    fn declare(&mut self, name: &'a str, named: Named) -> Read<()> {
        self.declared.push(name);
        let is_new = self.names.insert(name, named).is_none();
        self.require(is_new, "this name hides another")
    }

    fn base_ahead(&self) -> Option<Base> {
        let keyword = Base::KEYWORDS.iter().find(|(_, word)| *word == self.peek());
        match self.names.get(self.peek()) {
            Some(&Named::Struct(position)) => Some(Base::Struct(position)),
            _ => keyword.map(|&(base, _)| base),
        }
    }

    fn base(&mut self) -> Read<Base> {
        let Some(base) = self.base_ahead() else {
            return self.fail(format!("`{}` is not a type that it knows", self.peek()));
        };
        self.next();
        Ok(base)
    }

    /// A type and a name, and whether it is a reference.
    fn typed_name(&mut self) -> Read<(Type, &'a str, bool)> {
        let base = self.base()?;
        let mut sizes = Vec::new();
        while self.take("[") {
            self.expect("]")?;
            sizes.push(0);
        }
        let (is_fixed, is_reference, name) = (sizes.is_empty(), self.take("&"), self.name()?);
        while is_fixed && self.take("[") {
            let size = self.next().parse().unwrap_or(0);
            self.require(size > 0, "a size must be a small positive number")?;
            self.expect("]")?;
            sizes.push(size);
        }
        self.require(sizes.len() <= MAX_RANK, "this has too many dimensions")?;
        let ty = Type::array(base, &sizes);
        self.require(
            self.program.scalars_in(ty) <= MAX_SCALARS,
            "this is too large",
        )?;
        self.require(ty != Base::Char.into(), "a char must be in an array")?;
        Ok((ty, name, is_reference))
    }

    /// A declaration. Only a local's value is returned, since that is not constant.
    fn variable(&mut self, storage: Storage) -> Read<(VariableId, Option<Expr>)> {
        let is_const = self.take("const");
        let (ty, name, is_reference) = self.typed_name()?;
        let mut variable = Variable::new(name.into(), ty, storage);
        variable.is_const = is_const;
        if is_reference {
            let may_be = storage == Storage::Parameter && !ty.is_aggregate();
            self.require(may_be, "only a scalar parameter can be a reference")?;
            variable.storage = Storage::Reference;
        }
        let mut value = self.take("=").then(|| self.value_for(ty)).transpose()?;
        let is_valid = rules::allows_variable(&self.program, &variable, value.as_ref());
        self.require(is_valid, "this variable cannot start so")?;
        variable.initial = value.take_if(|_| storage != Storage::Local);
        let (id, _) = self.program.add(variable);
        self.declare(name, Named::Variable(id))?;
        Ok((id, value))
    }

    fn file(&mut self) -> Read<()> {
        let given = self.prelude()?;
        while !self.take("public") {
            let rest = &self.tokens[self.position.min(self.tokens.len())..];
            let sign = rest
                .iter()
                .copied()
                .find(|token| ["(", "=", ";"].contains(token));
            if self.take("enum") {
                self.enum_struct()?;
            } else if sign == Some("(") {
                self.function()?;
            } else {
                self.variable(Storage::Global)?;
                self.expect(";")?;
            }
        }
        self.expect("void main ( )")?;
        self.result = Base::Void.into();
        self.program.main = self.block()?;
        self.require(self.peek().is_empty(), "main must come last")?;
        // Without its definition, a float operator means something else to spcomp 1.12.
        let needed = prelude(&Usage::of(&self.program, &self.program.main));
        match needed.iter().find(|line| !given.contains(&line.as_str())) {
            Some(line) => Err(ReadError::at(
                self.text,
                self.text,
                format!("it lacks `{line}`"),
            )),
            None => Ok(()),
        }
    }

    /// Passes the lines that declare natives and float operators, and returns them.
    fn prelude(&mut self) -> Read<Vec<&'static str>> {
        static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
            let others = UNLESS_BUILT_IN
                .into_iter()
                .chain([PRINTF, EXECUTE])
                .map(String::from);
            let declarations = Op::ALL.iter().copied().filter_map(declaration);
            declarations.chain(others).collect()
        });
        static TOKENS: LazyLock<Vec<Vec<&str>>> =
            LazyLock::new(|| LINES.iter().flat_map(|line| tokens(line)).collect());
        let mut given = Vec::new();
        while let Some(at) =
            (TOKENS.iter()).position(|it| self.tokens[self.position..].starts_with(it))
        {
            self.position += TOKENS[at].len();
            given.push(LINES[at].as_str());
        }
        let is_known = !["native", "#"].contains(&self.peek());
        self.require(is_known, "it does not know this native or directive")?;
        Ok(given)
    }

    fn enum_struct(&mut self) -> Read<()> {
        self.expect("struct")?;
        let name = self.name()?;
        self.expect("{")?;
        let mut fields = Vec::new();
        while fields.is_empty() || !self.take("}") {
            let (ty, name, is_reference) = self.typed_name()?;
            self.require(
                rules::allows_field(ty) && !is_reference,
                "a field cannot be so",
            )?;
            self.expect(";")?;
            fields.push((name.to_owned(), ty));
        }
        let position = self.program.structs.len();
        self.require(position < MAX_STRUCTS, "there are too many structs")?;
        self.program.structs.push(Struct {
            name: name.into(),
            fields,
        });
        self.declare(name, Named::Struct(position))
    }

    fn function(&mut self) -> Read<()> {
        let is_stock = self.take("stock");
        let (result, name, _) = self.typed_name()?;
        self.require(
            result.sizes().len() <= 1,
            "this result has too many dimensions",
        )?;
        let id = FunctionId(self.program.functions.len());
        self.program.functions.push(Function {
            is_stock,
            ..Function::new(name.into(), result)
        });
        self.declare(name, Named::Function(id))?;
        self.result = result;
        self.expect("(")?;
        self.nested(|it| {
            it.until(")", |it| {
                it.require(!it.program[id].is_variadic, "`...` must come last")?;
                if it.take("any") {
                    it.program[id].is_variadic = true;
                    return it.expect("...");
                }
                let (parameter, _) = it.variable(Storage::Parameter)?;
                it.program[id].parameters.push(parameter);
                Ok(())
            })?;
            it.program[id].body = it.block()?;
            Ok(())
        })?;
        self.program[id].result = self.result;
        let returns = rules::returns(&self.program[id]);
        self.require(returns, "the function must end in `return`")
    }
}
