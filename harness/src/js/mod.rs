//! The language `js`, with its engines.

use crate::cli::Frontend;

pub(crate) const FRONTEND: Option<&dyn Frontend> = None;

pub(crate) fn serve() {}
