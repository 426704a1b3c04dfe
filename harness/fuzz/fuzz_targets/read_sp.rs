#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tierdiff::fuzzing::read_sp(bytes));
