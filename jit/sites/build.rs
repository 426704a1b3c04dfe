//! Finds the emit sites in the compilers' source.
//!
//! It goes by the layout that rustfmt gives, and by the MacroAssembler always being called `masm`.
//! A site that this misses is an error as soon as it emits under `tierdiff mutants`, and one that
//! it imagines shows there as never reached.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use regex_lite::Regex;

const COMPILERS: [&str; 5] = ["js", "optimizer", "pawn", "regex", "wasm"];

struct Function<'a> {
    name: &'a str,
    text: Range<usize>,
    /// Whether what it emits counts as its caller's.
    passes_caller_on: bool,
    is_method: bool,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn functions(source: &str) -> Vec<Function<'_>> {
    let head = pattern(
        r"(?m)^( *)((?:#\[.*\]\n *)*)(?:pub\S* )?(?:const )?fn (\w+)[^(]*\(\s*(&?(?:mut )?self)?",
    );
    let functions = head.captures_iter(source).filter_map(|head| {
        let start = head.get(0)?.start();
        let length = source[start..].find(&format!("\n{}}}", &head[1]))?;
        Some(Function {
            name: head.get(3)?.as_str(),
            text: start..start + length,
            passes_caller_on: head[2].contains("track_caller"),
            is_method: head.get(4).is_some(),
        })
    });
    functions.collect()
}

fn sources(folder: &Path, found: &mut Vec<(PathBuf, String)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            sources(&path, found)?;
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path)?.replace('\r', "");
            found.push((path, source));
        }
    }
    Ok(())
}

/// The call that a text starts with, on one line.
fn call_at(text: &str) -> String {
    let mut depth = 0;
    let end = text.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ')' && depth == 0
    });
    let words = text[..end.map_or(0, |end| end + 1)].split_whitespace();
    Vec::from_iter(words)
        .join(" ")
        .replace("( ", "(")
        .replace(", )", ")")
}

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for folder in COMPILERS.map(|name| format!("../{name}/src")) {
        println!("cargo::rerun-if-changed={folder}");
        sources(folder.as_ref(), &mut files)?;
    }
    files.sort();
    const OPERATIONS: &str = "../masm/src/macro_assembler.rs";
    println!("cargo::rerun-if-changed={OPERATIONS}");
    let operations = fs::read_to_string(OPERATIONS)?.replace('\r', "");
    let silent = functions(&operations)
        .into_iter()
        .filter(|it| !it.passes_caller_on);
    let silent: Vec<_> = silent.map(|it| it.name).collect();
    let declared: Vec<_> = files.iter().map(|(_, source)| functions(source)).collect();

    let call = pattern(r"(?:\b(masm(?:\(\))?|self|frame|this)\s*\.\s*|[^.\w])(\w+)\(");
    let mut table = String::from("&[\n");
    for ((path, source), own) in files.iter().zip(&declared) {
        // A method is shared within its folder, and a plain function stays in its file.
        let is_helper = |name: &str, is_method: bool| {
            let near = files.iter().zip(&declared).filter(|((other, _), _)| {
                other == path || is_method && other.parent() == path.parent()
            });
            let mut near = near.flat_map(|(_, functions)| functions);
            near.any(|it| it.passes_caller_on && (it.name, it.is_method) == (name, is_method))
        };
        let mut searched = 0;
        while let Some(found) = call.captures_at(source, searched) {
            let name = found.get(2).expect("every match has a name");
            // `self.masm().jump(` first matches as a call of `masm`.
            searched = if name.as_str() == "masm" {
                name.start()
            } else {
                name.end()
            };
            let before = &source[..name.start()];
            let emits = match found.get(1).map(|receiver| receiver.as_str()) {
                Some("masm" | "masm()") => !silent.contains(&name.as_str()),
                receiver => {
                    !before.ends_with("fn ") && is_helper(name.as_str(), receiver.is_some())
                }
            };
            let inside = own.iter().rfind(|it| it.text.contains(&name.start()));
            let Some(inside) = inside.filter(|it| emits && !it.passes_caller_on) else {
                continue;
            };
            let (line, start) = (
                before.matches('\n').count() + 1,
                before.rfind('\n').unwrap_or(0),
            );
            table += &format!(
                "Site {{ file: {:?}, line: {line}, column: {}, function: {:?}, call: {:?} }},\n",
                path.to_string_lossy().replacen("..", "jit", 1),
                before[start..].chars().count(),
                inside.name,
                call_at(&source[name.start()..]),
            );
        }
    }
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("sites.rs"), table + "]\n")
}
