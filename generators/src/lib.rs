//! Turns a string of choices into a case that is likely to expose a wrong result.
