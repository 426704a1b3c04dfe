//! The `tierdiff` command, as a user runs it.

#[cfg(feature = "core")]
mod campaigns;
#[cfg(feature = "core")]
mod checks;
#[cfg(feature = "core")]
mod corpora;
#[cfg(feature = "core")]
mod files;
#[cfg(feature = "core")]
mod minimize;
mod profiles;
mod real_engines;
mod sandbox;
#[cfg(feature = "core")]
mod settings;
mod standalone;
mod wast;
