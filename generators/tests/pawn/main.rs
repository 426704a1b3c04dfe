//! What every generated Pawn case promises.

mod source;
