//! The steps of a case, which every engine runs alike, giving one event for each.

use super::types::indices;
use super::{Binary, FuncIdx, FuncType, GlobalIdx, ValType, Value};
use serde::{Deserialize, Serialize};
use std::fmt;

indices! {
    /// The instance made by a script's n-th [`Step::Instantiate`], whether or not that succeeds.
    InstanceIdx,
}

/// What to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    /// The steps, in order. A trap ends one step, not the script.
    pub steps: Vec<Step>,
}

/// One thing to do or to look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Link and instantiate a module, and run its start function.
    Instantiate {
        /// The module.
        binary: Binary,
        /// What to give each of its imports, in order.
        imports: Vec<Link>,
    },
    /// Call an exported function.
    Call(Call),
    /// Look at a global.
    ReadGlobal {
        /// Whose.
        instance: InstanceIdx,
        /// Which.
        global: GlobalIdx,
        /// Its type.
        ty: ValType,
        /// Its name, without which a real engine cannot see it.
        export: Option<String>,
    },
    /// Look at a memory.
    ReadMemory {
        /// Whose.
        instance: InstanceIdx,
        /// Its name, without which a real engine cannot see it.
        export: Option<String>,
    },
}

/// A call of an exported function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// Whose.
    pub instance: InstanceIdx,
    /// Its name.
    pub export: String,
    /// Its index in the module.
    pub func: FuncIdx,
    /// Its arguments, which have the right types. A `funcref` among them is null.
    pub args: Vec<Value>,
    /// The types of its results.
    pub results: Vec<ValType>,
}

/// What an import is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// A host function that logs its name and arguments, and returns zeros.
    Logger {
        /// The name in the log.
        name: String,
        /// Its signature.
        ty: FuncType,
    },
    /// An export of an earlier instance. It exists, but may have the wrong type.
    Export {
        /// Whose.
        instance: InstanceIdx,
        /// Its name.
        name: String,
    },
}

impl Script {
    /// The modules, in the order of their instances.
    pub fn binaries(&self) -> impl DoubleEndedIterator<Item = &Binary> {
        self.steps.iter().filter_map(|step| match step {
            Step::Instantiate { binary, .. } => Some(binary),
            _ => None,
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instantiate { .. } => f.write_str("instantiation"),
            Self::Call(call) => write_call(f, &call.export, &call.args),
            Self::ReadGlobal { global, export, .. } => match export {
                Some(name) => write!(f, "global {}", name.escape_debug()),
                None => write!(f, "global {global}"),
            },
            Self::ReadMemory { .. } => f.write_str("memory"),
        }
    }
}

pub(crate) fn write_call(f: &mut fmt::Formatter<'_>, name: &str, args: &[Value]) -> fmt::Result {
    write!(f, "{}(", name.escape_debug())?;
    write_list(f, args)?;
    f.write_str(")")
}

pub(crate) fn write_list(f: &mut fmt::Formatter<'_>, values: &[Value]) -> fmt::Result {
    for (position, value) in values.iter().enumerate() {
        write!(f, "{}{value}", if position == 0 { "" } else { ", " })?;
    }
    Ok(())
}
