//! The text formats, on the wast crate. A `.wat` file is a `.wast` file of one module.

use super::interface::Interface;
use super::{Binary, Call, Case, FloatFormat, FuncIdx, FuncType, GlobalIdx, InstanceIdx, Link};
use super::{Features, LaneType, ModuleError, Script, Step, ValType, Value, decode};
use crate::observation::{Doubt, Observation, Outcome, Trap};
use std::collections::{HashMap, HashSet};
use wasmparser::ExternalKind;
use wast::core::{
    AbstractHeapType, HeapType, NanPattern, V128Const, V128Pattern, WastArgCore, WastRetCore,
};
use wast::parser::{self, ParseBuffer};
use wast::token::{Id, Span};
use wast::{QuoteWat, Wast, WastArg, WastDirective, WastExecute, WastInvoke, WastRet};

/// The module that scripts may import from without defining it. Its functions are loggers.
const SPECTEST: &str = r#"(module
  (func (export "print") (import "spectest" "print"))
  (func (export "print_i32") (import "spectest" "print_i32") (param i32))
  (func (export "print_i64") (import "spectest" "print_i64") (param i64))
  (func (export "print_f32") (import "spectest" "print_f32") (param f32))
  (func (export "print_f64") (import "spectest" "print_f64") (param f64))
  (func (export "print_i32_f32") (import "spectest" "print_i32_f32") (param i32 f32))
  (func (export "print_f64_f64") (import "spectest" "print_f64_f64") (param f64 f64))
  (global (export "global_i32") i32 (i32.const 666))
  (global (export "global_i64") i64 (i64.const 666))
  (global (export "global_f32") f32 (f32.const 666.6))
  (global (export "global_f64") f64 (f64.const 666.6))
  (table (export "table") 10 20 funcref)
  (memory (export "memory") 1 2))"#;

/// Something that a `.wast` file says must hold.
#[derive(Clone, Debug)]
pub struct Assertion {
    /// Where it says so, from 1.
    pub line: usize,
    /// What it says.
    pub claim: Claim,
}

/// What an assertion says.
#[derive(Clone, Debug)]
pub enum Claim {
    /// The step at this position has this outcome.
    Outcome(usize, Outcome),
    /// A module is malformed, is not valid WebAssembly 2.0 with tail calls, or imports a name that nothing
    /// exports. The reader has settled whether that is so.
    Refused(bool),
}

impl Assertion {
    /// How a run of the file's script fails this assertion, if it does.
    pub fn failure(&self, observation: &Observation) -> Option<String> {
        let line = self.line;
        match &self.claim {
            Claim::Refused(true) => None,
            Claim::Refused(false) => Some(format!("line {line}: the module is not refused")),
            Claim::Outcome(step, expected) => match observation.events.get(*step) {
                Some(event) if expected.permits(&event.outcome) => None,
                Some(event) => Some(format!(
                    "line {line}: expected {expected}, got {}",
                    event.outcome
                )),
                None => Some(format!("line {line}: not reached")),
            },
        }
    }
}

type Result<T> = std::result::Result<T, wast::Error>;

fn error(span: Span, message: impl ToString) -> wast::Error {
    wast::Error::new(span, message.to_string())
}

pub(super) fn read(text: &str) -> std::result::Result<Case, String> {
    parse(text).map_err(|error| {
        let (line, column) = error.span().linecol_in(text);
        let message = error.message();
        format!("line {}, column {}: {message}", line + 1, column + 1)
    })
}

fn parse(text: &str) -> Result<Case> {
    let mut lexer = wast::lexer::Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    let buffer = ParseBuffer::new_with_lexer(lexer)?;
    let mut directives = parser::parse::<Wast<'_>>(&buffer)?.directives;
    if let [WastDirective::Module(module)] = directives.as_mut_slice() {
        let binary = Binary::new(module.encode()?);
        return Case::of_valid_module(binary).map_err(|cause| error(module.span(), cause));
    }
    let mut reader = Reader::default();
    let (mut line, mut counted) = (1, 0);
    for directive in directives {
        let offset = directive.span().offset();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        if let Some(claim) = reader.directive(directive)? {
            reader.assertions.push(Assertion { line, claim });
        }
    }
    Ok(Case {
        script: reader.script,
        lone_module: None,
        assertions: reader.assertions,
    })
}

/// The exports of one instance, by name.
struct Exports {
    names: HashSet<String>,
    functions: HashMap<String, (FuncIdx, FuncType)>,
    globals: HashMap<String, (GlobalIdx, ValType)>,
}

impl Exports {
    fn of(interface: &Interface<'_>) -> Exports {
        let types: HashMap<_, _> = interface.globals().map(|(g, ty, _)| (g.0, ty)).collect();
        let global = |(index, name): (u32, &str)| {
            Some((name.into(), (GlobalIdx(index), *types.get(&index)?)))
        };
        let function = |(name, func, ty): (&str, _, _)| (name.into(), (func, ty));
        let globals = interface.exports_of(ExternalKind::Global);
        Exports {
            names: interface.exports.iter().map(|e| e.name.into()).collect(),
            functions: interface.functions().map(function).collect(),
            globals: globals.filter_map(global).collect(),
        }
    }
}

#[derive(Default)]
struct Reader<'a> {
    script: Script,
    assertions: Vec<Assertion>,
    instances: Vec<Exports>,
    current: Option<InstanceIdx>,
    named: HashMap<&'a str, InstanceIdx>,
    registered: HashMap<&'a str, InstanceIdx>,
}

impl<'a> Reader<'a> {
    fn directive(&mut self, directive: WastDirective<'a>) -> Result<Option<Claim>> {
        let span = directive.span();
        let expected = match directive {
            WastDirective::Module(module) => {
                let name = module.name();
                let instance = self.instantiate(module)?.map_err(|e| error(span, e))?;
                self.current = Some(instance);
                self.named.extend(name.map(|id| (id.name(), instance)));
                Outcome::Values(Vec::new())
            }
            WastDirective::Register { name, module, .. } => {
                self.registered.insert(name, self.instance(module, span)?);
                return Ok(None);
            }
            WastDirective::Invoke(invoke) => return self.invoke(invoke).map(|()| None),
            WastDirective::AssertReturn { exec, results, .. } => {
                self.execute(exec)?;
                let values: Option<_> = results.iter().map(result).collect();
                Outcome::Values(values.ok_or_else(|| error(span, "unsupported kind of result"))?)
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                self.execute(exec)?;
                Outcome::Trap(Trap::from_message(message))
            }
            WastDirective::AssertExhaustion { call, .. } => {
                self.invoke(call)?;
                Outcome::Inconclusive(Doubt::StackExhausted)
            }
            WastDirective::AssertUnlinkable { module, .. } => {
                if self.instantiate(QuoteWat::Wat(module))?.is_err() {
                    return Ok(Some(Claim::Refused(true)));
                }
                Outcome::Unlinkable
            }
            WastDirective::AssertMalformed { mut module, .. }
            | WastDirective::AssertInvalid { mut module, .. } => {
                let valid = |bytes: Vec<u8>| {
                    decode::validate(&bytes, Features::ALL.to_wasmparser()).is_ok()
                };
                return Ok(Some(Claim::Refused(!module.encode().is_ok_and(valid))));
            }
            _ => return Err(error(span, "this directive is not in WebAssembly 2.0")),
        };
        Ok(Some(Claim::Outcome(self.script.steps.len() - 1, expected)))
    }

    fn instance(&self, name: Option<Id<'a>>, span: Span) -> Result<InstanceIdx> {
        let instance = name.map_or(self.current, |id| self.named.get(id.name()).copied());
        instance.ok_or_else(|| error(span, "no such module has been defined"))
    }

    /// The inner error names an import that nothing exports.
    fn instantiate(
        &mut self,
        mut module: QuoteWat<'_>,
    ) -> Result<std::result::Result<InstanceIdx, String>> {
        let binary = Binary::new(module.encode()?);
        let invalid = |cause: ModuleError| error(module.span(), cause);
        binary.validate().map_err(invalid)?;
        let interface = Interface::read(&binary).map_err(invalid)?;
        let mut imports = Vec::new();
        for import in &interface.imports {
            if import.module == "spectest" && !self.registered.contains_key("spectest") {
                self.register_spectest().map_err(invalid)?;
            }
            let name = import.name.to_owned();
            match self.registered.get(import.module) {
                Some(&instance) if self.instances[instance.index()].names.contains(&name) => {
                    imports.push(Link::Export { instance, name });
                }
                _ => return Ok(Err(format!("unknown import {:?} {name:?}", import.module))),
            }
        }
        let binary = binary.clone();
        let step = Step::Instantiate { binary, imports };
        Ok(Ok(self.add_instance(step, &interface)))
    }

    fn add_instance(&mut self, step: Step, interface: &Interface<'_>) -> InstanceIdx {
        self.script.steps.push(step);
        self.instances.push(Exports::of(interface));
        InstanceIdx(self.instances.len() as u32 - 1)
    }

    fn register_spectest(&mut self) -> std::result::Result<(), ModuleError> {
        let mut steps = read(SPECTEST).map_err(ModuleError::Invalid)?.script.steps;
        let step = steps.swap_remove(0);
        if let Step::Instantiate { binary, .. } = &step {
            let instance = self.add_instance(step.clone(), &Interface::read(binary)?);
            self.registered.insert("spectest", instance);
        }
        Ok(())
    }

    fn execute(&mut self, execute: WastExecute<'a>) -> Result<()> {
        let span = execute.span();
        match execute {
            WastExecute::Invoke(invoke) => self.invoke(invoke),
            WastExecute::Wat(module) => {
                let instance = self.instantiate(QuoteWat::Wat(module))?;
                instance.map(drop).map_err(|cause| error(span, cause))
            }
            WastExecute::Get {
                module,
                global: name,
                ..
            } => {
                let instance = self.instance(module, span)?;
                let Some(&(global, ty)) = self.instances[instance.index()].globals.get(name) else {
                    return Err(error(span, format!("no readable global is named {name:?}")));
                };
                self.script.steps.push(Step::ReadGlobal {
                    instance,
                    global,
                    ty,
                    export: Some(name.into()),
                });
                Ok(())
            }
        }
    }

    fn invoke(&mut self, invoke: WastInvoke<'a>) -> Result<()> {
        let WastInvoke { span, name, .. } = invoke;
        let instance = self.instance(invoke.module, span)?;
        let Some((func, ty)) = self.instances[instance.index()].functions.get(name) else {
            let cause = format!(
                "no function is exported as {name:?}, or it takes or returns a typed reference, which a script cannot pass"
            );
            return Err(error(span, cause));
        };
        let args: Option<Vec<Value>> = invoke.args.iter().map(argument).collect();
        let args = args
            .filter(|args| args.iter().map(|arg| &arg.ty).eq(&ty.params))
            .ok_or_else(|| error(span, format!("the arguments do not fit {name:?}")))?;
        self.script.steps.push(Step::Call(Call {
            instance,
            export: name.into(),
            func: *func,
            args,
            results: ty.results.clone(),
        }));
        Ok(())
    }
}

fn null(heap: &HeapType<'_>) -> Option<Value> {
    match heap {
        HeapType::Abstract { ty, shared: false } => match ty {
            AbstractHeapType::Func => Some(Value::zero(ValType::FuncRef)),
            AbstractHeapType::Extern => Some(Value::zero(ValType::ExternRef)),
            _ => None,
        },
        _ => None,
    }
}

fn host_reference(id: u32) -> Value {
    Value::new(ValType::ExternRef, u64::from(id) + 1)
}

fn argument(arg: &WastArg<'_>) -> Option<Value> {
    let WastArg::Core(arg) = arg else { return None };
    Some(match arg {
        WastArgCore::I32(value) => Value::new(ValType::I32, *value as u64),
        WastArgCore::I64(value) => Value::new(ValType::I64, *value as u64),
        WastArgCore::F32(value) => Value::new(ValType::F32, value.bits.into()),
        WastArgCore::F64(value) => Value::new(ValType::F64, value.bits),
        WastArgCore::V128(lanes) => vector(lanes),
        WastArgCore::RefNull(heap) => null(heap)?,
        WastArgCore::RefExtern(id) => host_reference(*id),
        _ => return None,
    })
}

fn result(result: &WastRet<'_>) -> Option<Value> {
    let WastRet::Core(result) = result else {
        return None;
    };
    Some(match result {
        WastRetCore::I32(value) => Value::new(ValType::I32, *value as u64),
        WastRetCore::I64(value) => Value::new(ValType::I64, *value as u64),
        WastRetCore::F32(pattern) => narrow_float(pattern),
        WastRetCore::F64(pattern) => wide_float(pattern),
        WastRetCore::V128(pattern) => match pattern {
            V128Pattern::I8x16(lanes) => vector(&V128Const::I8x16(*lanes)),
            V128Pattern::I16x8(lanes) => vector(&V128Const::I16x8(*lanes)),
            V128Pattern::I32x4(lanes) => vector(&V128Const::I32x4(*lanes)),
            V128Pattern::I64x2(lanes) => vector(&V128Const::I64x2(*lanes)),
            V128Pattern::F32x4(lanes) => floats(&lanes.each_ref().map(narrow_float)),
            V128Pattern::F64x2(lanes) => floats(&lanes.each_ref().map(wide_float)),
        },
        WastRetCore::RefNull(heap) => null(heap.as_ref()?)?,
        WastRetCore::RefExtern(id) => host_reference((*id)?),
        WastRetCore::RefFunc(_) => Value::new(ValType::FuncRef, 1),
        _ => return None,
    })
}

fn vector(lanes: &V128Const) -> Value {
    Value::of_bits(ValType::V128, u128::from_le_bytes(lanes.to_le_bytes()))
}

fn floats(lanes: &[Value]) -> Value {
    let pack = |part: fn(&Value) -> u64| LaneType::of(lanes[0].ty).pack(lanes.iter().map(part));
    Value::wide(ValType::V128, pack(|it| it.bits), pack(|it| it.open))
}

fn narrow_float(pattern: &NanPattern<wast::token::F32>) -> Value {
    float(ValType::F32, pattern, |value| value.bits.into())
}

fn wide_float(pattern: &NanPattern<wast::token::F64>) -> Value {
    float(ValType::F64, pattern, |value| value.bits)
}

fn float<T>(ty: ValType, pattern: &NanPattern<T>, bits: fn(&T) -> u64) -> Value {
    let format = FloatFormat::of(ty);
    let (bits, open) = match pattern {
        NanPattern::Value(value) => (bits(value), 0),
        NanPattern::CanonicalNan => (format.canonical_nan(), format.sign),
        NanPattern::ArithmeticNan => (format.canonical_nan(), format.sign | (format.quiet - 1)),
    };
    Value::with_open(ty, bits, open)
}
