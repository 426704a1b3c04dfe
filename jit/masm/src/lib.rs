//! The x86_64 MacroAssembler that every tier of the core emits through.
