//! The commands on the language `js`.
