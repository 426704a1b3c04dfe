//! What a case means: reference evaluators, written to be obviously right.
