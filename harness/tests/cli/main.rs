//! The `tierdiff` command, as a user runs it.

#[cfg(feature = "core")]
mod campaigns;
#[cfg(feature = "core")]
mod checks;
#[cfg(feature = "core")]
mod corpora;
#[cfg(feature = "core")]
mod files;
mod js;
#[cfg(feature = "core")]
mod minimize;
#[cfg(feature = "core")]
mod mutants;
#[cfg(feature = "core")]
mod nightly;
mod pawn;
mod profiles;
mod real_engines;
mod regex;
mod sandbox;
#[cfg(feature = "core")]
mod settings;
mod standalone;
mod wast;
