//! The commands on the language `js`.

#[cfg(feature = "core")]
mod core;
mod real_engines;
mod scripts;
