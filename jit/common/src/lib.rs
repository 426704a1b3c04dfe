//! What the runtimes of the core's languages share: their settings, and memory from the system.

mod os;
mod settings;

pub use os::Pages;
pub use settings::{BadSetting, Convention, Settings, Thresholds};
pub use tierdiff_optimizer::Rewrite;
