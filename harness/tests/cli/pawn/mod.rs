//! The commands on the language `pawn`.
