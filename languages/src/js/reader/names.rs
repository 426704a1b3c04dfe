//! Finds the names that take a script outside the subset although its syntax is inside.

use super::{Cause, Reading};
use crate::js::builtins::{Builtin, Global, Owner};
use crate::js::scope::{BindingKind, ScopeId, resolve};
use crate::js::{Name, Script, Text};
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::LazyLock;

/// The owners that lack each name.
static LACKING: LazyLock<FxHashMap<&str, Vec<Owner>>> = LazyLock::new(|| {
    let mut lacking = FxHashMap::<_, Vec<_>>::default();
    for owner in Owner::all() {
        owner
            .lacks()
            .for_each(|name| lacking.entry(name).or_default().push(owner));
    }
    lacking
});

fn lacks(owner: Owner, name: &str) -> bool {
    LACKING
        .get(name)
        .is_some_and(|owners| owners.contains(&owner))
}

/// A property that is looked up by a name which some built-in lacks.
struct Lookup {
    name: Name,
    offset: u32,
    /// The variable that it is looked up on, if any.
    object: Option<Name>,
    called: bool,
}

/// The names that the reader has met.
#[derive(Default)]
pub(super) struct Names {
    /// The offsets at which each variable's name stands, in order.
    variables: FxHashMap<Name, Vec<u32>>,
    lookups: Vec<Lookup>,
    /// The property names that the script may define itself.
    defined: FxHashSet<Text>,
    /// For each name, its declarations as a function in a block of sloppy code: the block, and
    /// the function around that.
    block_functions: FxHashMap<Name, Vec<(Span, Span)>>,
}

impl Names {
    /// Notes a variable, and shares its name with the other places where it stands.
    pub fn variable(&mut self, name: &str, span: Span) -> Name {
        let known = self.variables.get_key_value(name);
        let name = known.map_or_else(|| name.into(), |(name, _)| name.clone());
        self.variables
            .entry(name.clone())
            .or_default()
            .push(span.start);
        name
    }

    pub fn look_up(&mut self, object: Option<Name>, name: &str, span: Span, called: bool) {
        if LACKING.contains_key(name) {
            self.lookups.push(Lookup {
                name: name.into(),
                offset: span.start,
                object,
                called,
            });
        }
    }

    pub fn define(&mut self, name: &Text) {
        self.defined.insert(name.clone());
    }

    pub fn block_function(&mut self, name: &Name, block: Span, function: Span) {
        self.block_functions
            .entry(name.clone())
            .or_default()
            .push((block, function));
    }

    /// Gives the script back, unless a name takes it outside.
    pub fn check(self, script: Script) -> Reading<Script> {
        let resolved = resolve(script);
        let mut refusals = Vec::new();
        let mut built_ins = FxHashMap::default();
        for &id in &resolved.scope(ScopeId::SCRIPT).bindings {
            let (name, kind) = (&resolved.binding(id).name, resolved.binding(id).kind);
            let first = || self.variables[name][0];
            match (kind, &**name) {
                (BindingKind::Constant, _) => {}
                (_, "undefined" | "NaN" | "Infinity") => {
                    refusals.push((first(), format!("declaring a global `{name}`")));
                }
                (BindingKind::Undeclared, _) if lacks(Owner::Global, name) => {
                    refusals.push((first(), format!("`{name}`")));
                }
                (BindingKind::Undeclared, _) => drop(built_ins.insert(name, Global::named(name))),
                _ => {}
            }
        }
        // Even where it is declared, it starts out as a function's arguments.
        if let Some(offsets) = self.variables.get("arguments") {
            refusals.push((offsets[0], "`arguments`".to_owned()));
        }
        let declared_locally: FxHashSet<_> = (resolved.bindings.iter())
            .filter(|binding| binding.scope != ScopeId::SCRIPT)
            .map(|binding| &binding.name)
            .collect();
        for lookup in &self.lookups {
            let object = lookup
                .object
                .as_ref()
                .filter(|name| !declared_locally.contains(name));
            let global = object.and_then(|name| *built_ins.get(name)?);
            refusals.extend(
                self.missing(lookup, global)
                    .map(|what| (lookup.offset, what)),
            );
        }
        refusals.extend(self.leaking_functions());
        match refusals.into_iter().min() {
            Some((offset, what)) => Err((offset, Cause::Outside(what))),
            None => Ok(resolved.script),
        }
    }

    /// What a lookup is sure to want, if the subset lacks that. The others show when they run.
    fn missing(&self, Lookup { name, called, .. }: &Lookup, on: Option<Global>) -> Option<String> {
        if self.defined.contains(&Text::from(&**name)) {
            return None;
        }
        if let Some(Global::Object(owner)) = on {
            return lacks(owner, name).then(|| format!("`{owner}.{name}`"));
        }
        let is_method = LACKING[&**name]
            .iter()
            .any(|owner| matches!(owner, Owner::Prototype(_)));
        let is_had = Builtin::ALL.iter().any(|builtin| builtin.name() == &**name);
        (*called && is_method && !is_had).then(|| format!("the method `{name}`"))
    }

    /// Sloppy code also sees a block's function from outside the block, by rules of its own.
    fn leaking_functions(&self) -> impl Iterator<Item = (u32, String)> {
        self.block_functions.iter().filter_map(|(name, places)| {
            let offsets = &self.variables[name];
            // How many of the blocks, and of the functions, each use of the name is in.
            let mut changes = vec![[0i32; 2]; offsets.len() + 1];
            for &(block, function) in places {
                for (side, span) in [block, function].into_iter().enumerate() {
                    changes[offsets.partition_point(|&offset| offset < span.start)][side] += 1;
                    changes[offsets.partition_point(|&offset| offset < span.end)][side] -= 1;
                }
            }
            let (mut blocks, mut functions) = (0, 0);
            let (&offset, _) = offsets.iter().zip(changes).find(|(_, change)| {
                (blocks, functions) = (blocks + change[0], functions + change[1]);
                functions > 0 && blocks != 1
            })?;
            Some((
                offset,
                format!("a use of `{name}` beyond the block that declares it"),
            ))
        })
    }
}
