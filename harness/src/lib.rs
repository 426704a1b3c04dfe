//! Finds wrong answers in JITs.
