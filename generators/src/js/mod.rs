//! The language `js`.
