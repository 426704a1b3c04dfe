//! The core's WebAssembly tiers.
