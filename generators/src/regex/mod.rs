//! The language `regex`.
