//! Reads a script, or says where it leaves the subset.

mod expression;
mod names;
mod statement;

use super::{MAX_NESTING, Script};
use names::Names;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::{SourceType, Span};

/// The longest script that is read.
pub const MAX_BYTES: usize = 2 << 20;

/// Brackets this deep are refused before the parser sees them.
const MAX_BRACKETS: usize = 10_000;

/// The parser recurses without a limit, and any byte can take it a level deeper. Only the part of
/// this stack that is used takes memory.
const STACK_PER_BYTE: usize = 768;
const STACK_PER_BRACKET: usize = 4096;
const LEAST_STACK: usize = 4 << 20;

/// Why a text is no script of the subset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ReadError {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// What is there.
    pub cause: Cause,
}

/// What is wrong with a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// It is no JavaScript.
    #[error("syntax error: {0}")]
    Syntax(String),
    /// It uses this.
    #[error("{0} is outside the subset")]
    Outside(String),
    /// It is too long or too deep.
    #[error("{0}")]
    Limit(String),
}

/// A cause, and the byte at which it starts.
type Refusal = (u32, Cause);
type Reading<T> = Result<T, Refusal>;

fn outside<T>(span: Span, what: &str) -> Reading<T> {
    Err((span.start, Cause::Outside(what.to_owned())))
}

fn too_deep(offset: u32) -> Refusal {
    let message = format!("it nests more than {MAX_NESTING} deep");
    (offset, Cause::Limit(message))
}

fn locate(source: &str, (offset, cause): Refusal) -> ReadError {
    let before = &source[..source.floor_char_boundary(offset as usize)];
    let before = before.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut lines = before.split(['\n', '\r']);
    ReadError {
        line: lines.clone().count(),
        column: lines.next_back().map_or(0, |line| line.chars().count()) + 1,
        cause,
    }
}

/// Reads a script. Its early errors are syntax errors.
pub fn read(source: &str) -> Result<Script, ReadError> {
    let read = with_parsed(source, |program| {
        let mut reader = Reader::default();
        // This comes first so that the checker only sees trees that are known to be shallow.
        let script = reader.script(program)?;
        let checked = SemanticBuilder::new()
            .with_check_syntax_error(true)
            .build(program);
        if let Some(error) = checked.diagnostics.errors().next() {
            let offset = error.labels.iter().map(|label| label.offset()).max();
            return Err((offset.unwrap_or(0), Cause::Syntax(error.to_string())));
        }
        reader.names.check(script)
    });
    read?.map_err(|refusal| locate(source, refusal))
}

/// Looks at the parser's tree, which has no nodes for parentheses.
fn with_parsed<T: Send>(
    source: &str,
    inspect: impl FnOnce(&Program) -> T + Send,
) -> Result<T, ReadError> {
    let parse = || {
        let allocator = Allocator::default();
        let options = ParseOptions {
            preserve_parens: false,
            ..ParseOptions::default()
        };
        let parser = Parser::new(&allocator, source, SourceType::script());
        let parsed = parser.with_options(options).parse();
        match parsed.diagnostics.errors().next() {
            None => Ok(inspect(&parsed.program)),
            Some(error) => {
                let offset = error.labels.first().map_or(0, |label| label.offset());
                Err((offset, Cause::Syntax(error.to_string())))
            }
        }
    };
    on_deep_stack(source, parse)?.map_err(|refusal| locate(source, refusal))
}

/// Does some work on a stack that is deep enough to parse this text, unless the text is past a limit.
pub fn on_deep_stack<T: Send>(
    source: &str,
    work: impl FnOnce() -> T + Send,
) -> Result<T, ReadError> {
    let no_room = |error| (0, Cause::Limit(format!("no room to read it: {error}")));
    let done = stack_for(source).and_then(|bytes| with_stack(bytes, work).map_err(no_room));
    done.map_err(|refusal| locate(source, refusal))
}

/// Does some work on a stack of this size, if the system has room for one.
pub fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(bytes)
            .spawn_scoped(scope, work)?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn stack_for(source: &str) -> Reading<usize> {
    if source.len() > MAX_BYTES {
        return Err((
            0,
            Cause::Limit(format!("it is longer than {} MiB", MAX_BYTES >> 20)),
        ));
    }
    let (mut depth, mut deepest) = (0usize, 0);
    for (offset, byte) in source.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' if depth == MAX_BRACKETS => return Err(too_deep(offset as u32)),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    Ok(LEAST_STACK + source.len() * STACK_PER_BYTE + deepest * STACK_PER_BRACKET)
}

/// Turns the parser's tree into the subset's.
#[derive(Default)]
struct Reader {
    depth: usize,
    strict: bool,
    /// Whether a function that has a `this` is being read.
    has_this: bool,
    /// The function or script that is being read.
    function: Span,
    names: Names,
}

impl Reader {
    fn nested<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Reading<T>) -> Reading<T> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(span.start));
        }
        self.depth += 1;
        let node = read(self);
        self.depth -= 1;
        node
    }

    fn script(&mut self, program: &Program) -> Reading<Script> {
        self.strict = program.has_use_strict_directive();
        self.function = program.span;
        Ok(Script {
            strict: self.strict,
            body: self.statements(&program.body, None)?,
        })
    }
}
