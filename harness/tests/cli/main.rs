//! The `tierdiff` command, as a user runs it.

#[cfg(feature = "core")]
mod campaigns;
#[cfg(feature = "core")]
mod checks;
#[cfg(feature = "core")]
mod files;
mod profiles;
mod real_engines;
mod sandbox;
mod standalone;
mod wast;
