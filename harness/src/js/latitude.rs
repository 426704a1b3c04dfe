//! What lets two correct tiers differ on a script that the oracle does not cover.

use super::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Edit, NodeId, edited};
use oxc_ast::AstType;
use tierdiff_languages::observation::Difference;

/// Names whose results the specification leaves open, or which look at the engine itself.
const OPEN_NAMES: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow \
    sin sinh tan tanh random Date Temporal performance hrtime uptime memoryUsage cpuUsage pid argv \
    execArgv env crypto preciseTime dateNow monotonicNow WeakRef FinalizationRegistry gc fullGC \
    edenGC stack captureStackTrace prepareStackTrace caller setTimeout setInterval Worker \
    SharedArrayBuffer $vm $262 numberOfDFGCompiles reoptimizationRetryCount isFinalTier describe \
    describeArray jscOptions inIon inJit getJitCompilerOptions";
/// Names by which the bits of a float can be seen.
const VIEWS: [&str; 4] = ["buffer", "ArrayBuffer", "DataView", "Buffer"];

/// Whether a script has anything that could explain a difference.
pub fn allows(syntax: &Syntax<'_>, difference: &Difference) -> bool {
    let has = |wanted: &dyn Fn(&str) -> bool| names(syntax).any(wanted);
    let is_open = |id: NodeId| {
        matches!(syntax.nodes[id].kind.operator, "**" | "**=")
            || syntax.ty(id) == AstType::V8IntrinsicExpression && asks_the_engine(syntax, id)
            || syntax.ty(id) == AstType::ForInStatement && changes_keys(syntax, id)
            // `Math[name]` may be any function.
            || syntax.ty(id) == AstType::IdentifierReference
                && syntax.source(id) == "Math"
                && syntax.ty(syntax.parent(id)) != AstType::StaticMemberExpression
    };
    let sees_nan_bits = has(&|name| VIEWS.contains(&name))
        && has(&|name| name.contains("Float") || name.contains("Double"))
        && !are_different_doubles(difference);
    sees_nan_bits
        || are_messages(syntax, difference)
        || has(&|name| OPEN_NAMES.split(' ').any(|open| open == name))
        || syntax.ids().any(is_open)
}

/// The names that a script mentions, also in strings that it may evaluate or index with.
fn names<'a>(syntax: &Syntax<'a>) -> impl Iterator<Item = &'a str> {
    let evaluates = ["eval", "Function"]
        .iter()
        .any(|name| syntax.text.contains(name));
    let mentions = syntax.ids().filter(move |&id| {
        let parent = syntax.parent(id);
        match syntax.ty(id) {
            AstType::IdentifierName => syntax.source(parent) != "console.log",
            // A script's own `log` or `stack` is nothing open.
            AstType::IdentifierReference => {
                !syntax.source(id).bytes().all(|b| b.is_ascii_lowercase())
                    || matches!(
                        syntax.source(id),
                        "gc" | "performance" | "crypto" | "describe"
                    )
            }
            AstType::StringLiteral | AstType::TemplateElement => {
                evaluates || syntax.ty(parent) == AstType::ComputedMemberExpression
            }
            _ => false,
        }
    });
    let is_in_word = |c: char| c.is_alphanumeric() || c == '$' || c == '_';
    mentions.flat_map(move |id| syntax.source(id).split(move |c| !is_in_word(c)))
}

/// An intrinsic whose result is thrown away only steers the engine.
fn asks_the_engine(syntax: &Syntax<'_>, intrinsic: NodeId) -> bool {
    syntax.ty(syntax.parent(intrinsic)) != AstType::ExpressionStatement
}

/// Whether the body of a `for`-`in` loop could add or delete a key while it runs.
fn changes_keys(syntax: &Syntax<'_>, statement: NodeId) -> bool {
    let object = syntax.source(syntax.children(statement)[1]);
    let is_store = |id: NodeId| {
        let target = syntax
            .children(id)
            .first()
            .filter(|_| syntax.nodes[id].kind.is_target);
        target.is_some_and(|&it| syntax.source(it) == object)
    };
    syntax.subtree(statement).any(is_store)
        || syntax.nodes.iter().any(|it| it.kind.operator == "delete")
}

/// Whether a script can catch an error, and both lines may have the engine's words for it.
fn are_messages(syntax: &Syntax<'_>, difference: &Difference) -> bool {
    let is_prose = |line: &str| {
        let words = line
            .split(' ')
            .filter(|word| word.starts_with(char::is_alphabetic));
        words.count() > 2
    };
    syntax.text.contains("catch")
        && (names(syntax).any(|name| name == "message")
            || is_prose(&difference.expected) && is_prose(&difference.actual))
}

/// Whether two lines differ in 16 hexadecimal digits that cannot be the bits of two NaNs.
fn are_different_doubles(difference: &Difference) -> bool {
    let doubles = |line: &str| {
        let words = line.split(|c: char| !c.is_ascii_hexdigit());
        let bits = words
            .filter(|word| word.len() == 16)
            .map(|word| u64::from_str_radix(word, 16));
        Vec::from_iter(bits.flatten())
    };
    // Whichever half or byte comes first.
    let may_be_nan = |bits: u64| {
        let orders = [bits, bits.rotate_left(32), bits.swap_bytes()];
        orders
            .into_iter()
            .any(|bits| f64::from_bits(bits).is_nan() || f32::from_bits(bits as u32).is_nan())
    };
    let pairs = doubles(&difference.expected)
        .into_iter()
        .zip(doubles(&difference.actual));
    pairs
        .into_iter()
        .any(|(a, b)| a != b && !(may_be_nan(a) && may_be_nan(b)))
}

/// A copy that notes every error that leaves a `try` block or an `async` function, if the script
/// has either. Tiers use different amounts of stack, and a script that survives running out of it
/// can show that. The notes take no call, for which there might be no room.
pub fn watch(syntax: &Syntax<'_>) -> Option<String> {
    let is_async = |body| {
        let function = syntax.parent(body);
        [function, syntax.parent(function)]
            .iter()
            .any(|&it| syntax.source(it).starts_with("async"))
    };
    let blocks = syntax
        .all(PROGRAM, AstType::TryStatement)
        .map(|it| syntax.children(it)[0]);
    let bodies = syntax
        .all(PROGRAM, AstType::FunctionBody)
        .filter(|&body| is_async(body));
    let mut edits = Vec::new();
    for block in blocks.chain(bodies) {
        edits.push(Edit::insert(syntax.after_directives(block), ";try {"));
        edits.push(Edit::insert(
            syntax.span(block).end - 1,
            "\n} catch ($error) { $tierdiffCaught[$error && $error.message] = 1; throw $error; }",
        ));
    }
    let declaration = ";Function(\"return this\")().$tierdiffCaught = {};";
    let declaration = Edit::insert(syntax.after_directives(PROGRAM), declaration);
    (!edits.is_empty()).then(|| edited(syntax.text, std::iter::once(&declaration).chain(&edits)))
}
