//! The records of a campaign, and the forms in which people read them.
//!
//! A campaign's [`Manifest`] and its journal of [`Entry`] lines are the only records. [`Totals`]
//! is a fold over the journal, and every table derives from that.

#![forbid(unsafe_code)]

mod case_set;
mod folder;
mod journal;
mod manifest;
mod markdown;
mod tables;
mod verdict;

pub use case_set::CaseSet;
pub use folder::{Folder, FolderError};
pub use journal::{Batch, Entry, Finding, FunctionCounts, Status, TierTotals, Totals};
pub use manifest::{EngineRecord, FORMAT_VERSION, Manifest, TierRecord};
pub use markdown::{Group, Report};
pub use tables::{table as csv_table, text as csv_text};
pub use verdict::{Counts, Verdict};
