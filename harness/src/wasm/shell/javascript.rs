//! Steps as a script that any shell runs, and that a person can read.

use crate::engine::script::standalone::quote;
use crate::wasm::{imports, probe};
use anyhow::Result;
use std::fmt::Write;
use tierdiff_languages::observation::{Event, HostCall, Outcome, Place};
use tierdiff_languages::wasm::{Binary, Link, Step, ValType, Value};

const BYTES_PER_LINE: usize = 24;

const CHECK: &str = r#"function check(what, actual, expected) {
  const show = (x) => (Object.is(x, -0) ? "-0" : String(x));
  const say = typeof print === "function" ? print : console.log;
  if (Object.is(actual, expected)) return say("ok");
  say(`${what}: expected ${show(expected)}, got ${show(actual)}`);
  throw new Error("wrong result");
}
"#;

const ENDING: &str = r#"function ending(action) {
  try {
    action();
    return "a return";
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) return "a trap";
    if (error instanceof WebAssembly.LinkError) return "a link error";
    throw error;
  }
}
"#;

/// Runs the steps, and checks one place of the last.
pub fn write(title: &str, steps: &[(Step, Event)], place: Option<Place>) -> Result<String> {
    let logs = matches!(place, Some(Place::HostCall(_)));
    // A tier that traps where it should not may do so during the warm-up too.
    let may_trap = place == Some(Place::Outcome);
    let mut body = String::new();
    let mut instances = 0;
    for (position, (step, event)) in steps.iter().enumerate() {
        let place = place.filter(|_| position + 1 == steps.len());
        let action = match step {
            Step::Instantiate { binary, imports } => {
                instances += 1;
                declare(&mut body, instances - 1, binary, imports, logs)?
            }
            Step::Call(call) => {
                let arguments: Vec<_> = call.args.iter().map(|&value| literal(value)).collect();
                let function = export(call.instance.0, &call.export);
                format!("{function}({})", arguments.join(", "))
            }
            Step::ReadGlobal {
                instance,
                export: Some(name),
                ..
            } if place.is_some() => {
                format!("{}.value", export(instance.0, name))
            }
            Step::ReadMemory {
                instance,
                export: Some(name),
            } if place.is_some() => {
                format!("{}.buffer", export(instance.0, name))
            }
            _ => continue,
        };
        let statement = match event.outcome {
            Outcome::Skipped => continue,
            Outcome::Values(_) if !may_trap => format!("{action};"),
            _ => format!("try {{ {action}; }} catch (_) {{}}"),
        };
        let Some(place) = place else {
            writeln!(body, "{statement}")?;
            continue;
        };
        if logs {
            writeln!(body, "log.length = 0;\n{statement}")?;
        }
        let (actual, expected) = comparison(&action, event, place);
        writeln!(
            body,
            "check({}, {actual}, {expected});",
            quote(&format!("{step}{place}"))
        )?;
    }

    let mut script = comment(title) + "\n";
    script.extend(place.map(|_| CHECK));
    script.extend((place == Some(Place::Outcome)).then_some(ENDING));
    script.extend(logs.then_some("const log = [];\n"));
    Ok(script + &body)
}

/// Writes a module's text, bytes and imports, and returns the expression that instantiates it.
fn declare(
    body: &mut String,
    instance: u32,
    binary: &Binary,
    links: &[Link],
    logs: bool,
) -> Result<String> {
    write!(body, "\n{}", comment(&binary.to_text()?))?;
    writeln!(
        body,
        "const module{instance} = new WebAssembly.Module(new Uint8Array(["
    )?;
    for line in binary.bytes().chunks(BYTES_PER_LINE) {
        let line: Vec<_> = line.iter().map(u8::to_string).collect();
        writeln!(body, "  {},", line.join(","))?;
    }
    writeln!(body, "]));\nlet wasm{instance};")?;
    let mut object = String::new();
    for (namespace, names) in imports::by_name(binary) {
        writeln!(object, "  [{}]: {{", quote(namespace))?;
        for (name, position) in names {
            writeln!(
                object,
                "    [{}]: {},",
                quote(name),
                given(&links[position], logs)
            )?;
        }
        writeln!(object, "  }},")?;
    }
    if !object.is_empty() {
        object = format!(", {{\n{object}}}");
    }
    Ok(format!(
        "wasm{instance} = new WebAssembly.Instance(module{instance}{object}).exports"
    ))
}

fn given(link: &Link, logs: bool) -> String {
    let (name, ty) = match link {
        Link::Export { instance, name } => return export(instance.0, name),
        Link::Logger { name, ty } => (name, ty),
    };
    let zeros: Vec<_> = ty
        .results
        .iter()
        .map(|&ty| literal(Value::zero(ty)))
        .collect();
    let result = match &zeros[..] {
        [one] => one.clone(),
        _ => format!("[{}]", zeros.join(", ")),
    };
    match logs && !probe::is_hidden(name) {
        true => format!(
            "(...args) => (log.push([{}, ...args]), {result})",
            quote(name)
        ),
        false => format!("() => {result}"),
    }
}

/// Two expressions that must have the same value.
fn comparison(action: &str, event: &Event, place: Place) -> (String, String) {
    match (&event.outcome, place) {
        (_, Place::HostCall(position)) => {
            let expected = event.host_calls.get(position);
            let each = r#"(x) => (Object.is(x, -0) ? "-0" : typeof x === "function" || x)"#;
            let show = |list: String| format!("({list}).map({each}).join()");
            (
                show(format!("log[{position}] || []")),
                show(host_call(expected)),
            )
        }
        (Outcome::Values(values), Place::Result(position)) => match values.len() {
            1 => masked(action.into(), values[0]),
            _ => masked(format!("{action}[{position}]"), values[position]),
        },
        (Outcome::Memory(image), Place::Word(address)) => {
            let word = Value::with_open(
                ValType::I64,
                image.word(address),
                image.open_in_word(address),
            );
            masked(
                format!("new DataView({action}).getBigInt64({address}, true)"),
                word,
            )
        }
        (Outcome::Memory(image), _) => (format!("{action}.byteLength"), image.size().to_string()),
        (outcome, _) => {
            let expected = match outcome {
                Outcome::Trap(_) => "a trap",
                Outcome::Unlinkable => "a link error",
                _ => "a return",
            };
            (format!("ending(() => {action})"), quote(expected))
        }
    }
}

fn host_call(call: Option<&HostCall>) -> String {
    let name = call.map(|call| quote(&call.name));
    let arguments = call
        .iter()
        .flat_map(|call| &call.args)
        .map(|&value| literal(value));
    format!(
        "[{}]",
        name.into_iter()
            .chain(arguments)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

/// Leaves out of a comparison the bits of an integer that may be anything.
fn masked(actual: String, expected: Value) -> (String, String) {
    let Value { ty, bits, open, .. } = expected;
    if ty == ValType::FuncRef {
        return (format!("{actual} !== null"), (bits != 0).to_string());
    }
    if open == 0 || !ty.is_int() {
        return (actual, literal(expected));
    }
    let [mask, rest] = [!open, bits & !open].map(|bits| literal(Value::new(ty, bits)));
    (format!("{actual} & {mask}"), rest)
}

fn literal(Value { ty, bits, .. }: Value) -> String {
    let float = |number: f64| format!("{number:?}").replace("inf", "Infinity");
    match ty {
        ValType::I32 => (bits as i32).to_string(),
        ValType::I64 => format!("{}n", bits as i64),
        ValType::F32 => float(f32::from_bits(bits as u32).into()),
        ValType::F64 => float(f64::from_bits(bits)),
        // JavaScript has no such value, and the script that needs one shows no failure.
        ValType::V128 => "undefined".into(),
        _ if bits == 0 => "null".into(),
        ValType::FuncRef => "true".into(),
        ValType::ExternRef => (bits - 1).to_string(),
    }
}

fn export(instance: u32, name: &str) -> String {
    let identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match identifier {
        true => format!("wasm{instance}.{name}"),
        false => format!("wasm{instance}[{}]", quote(name)),
    }
}

/// JavaScript ends a comment at any of four characters.
fn comment(text: &str) -> String {
    let lines = text.trim_end().split(['\n', '\r', '\u{2028}', '\u{2029}']);
    lines.map(|line| format!("// {line}\n")).collect()
}
