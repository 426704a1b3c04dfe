//! The records of a campaign, and the forms in which people read them.
//!
//! A campaign's [`Manifest`] and its journal of [`Entry`] lines are the only records. [`Totals`]
//! is a fold over the journal, and every table derives from that.

#![forbid(unsafe_code)]

mod case_set;
mod corpus;
mod files;
mod folder;
mod journal;
mod known;
mod manifest;
mod markdown;
mod merge;
mod page;
mod shard;
mod sheet;
mod tables;
mod verdict;

pub use case_set::CaseSet;
pub use corpus::{Check, Corpus, Exhibit, OUTPUT_EXTENSION, Outcome as CheckOutcome, junit};
pub use files::{FileError, write_new};
pub use folder::Folder;
pub use journal::{
    Batch, Entry, Fate, Finding, FunctionCounts, Replay, Sample, Status, TierTotals, Totals,
};
pub use known::KnownBug;
pub use manifest::{EngineRecord, FORMAT_VERSION, Manifest, Merged, TierRecord};
pub use markdown::{Group, Report, quotable};
pub use merge::merge;
pub use shard::{BadShard, Shard};
pub use sheet::{Row, Sheet};
pub use tables::{table as csv_table, text as csv_text};
pub use verdict::{Counts, Verdict};
