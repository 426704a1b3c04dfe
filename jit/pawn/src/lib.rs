//! The core's Pawn tiers.
