//! The source language.
