//! A module's imports, whichever features it needs.

use std::collections::BTreeMap;
use tierdiff_languages::wasm::Binary;
use wasmparser::{Import, Parser, Payload};

pub fn imports(binary: &Binary) -> Vec<Import<'_>> {
    let mut payloads = Parser::new(0).parse_all(binary.bytes()).flatten();
    let section = payloads.find_map(|payload| match payload {
        Payload::ImportSection(section) => Some(section.into_imports().flatten()),
        _ => None,
    });
    section.into_iter().flatten().collect()
}

/// By first and second name, the position of the first import that has them.
pub fn by_name(binary: &Binary) -> BTreeMap<&str, BTreeMap<&str, usize>> {
    let mut namespaces = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (position, import) in imports(binary).into_iter().enumerate() {
        let namespace = namespaces.entry(import.module).or_default();
        namespace.entry(import.name).or_insert(position);
    }
    namespaces
}
