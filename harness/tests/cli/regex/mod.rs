//! The commands on the language `regex`.
