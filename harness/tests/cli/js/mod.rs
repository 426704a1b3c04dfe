//! The commands on the language `js`.

mod real_engines;
mod scripts;
