//! The language `pawn`.
