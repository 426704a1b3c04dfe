//! Times emitting and linking a mix of operations, with their sites.

use std::time::{Duration, Instant};

use tierdiff_masm::Gpr::{Rax, Rbp, Rcx, Rdx, Rsi};
use tierdiff_masm::{Address, Condition, Fpr, MacroAssembler, Settings};

fn main() {
    let mut masm = MacroAssembler::new(&Settings::default());
    let (mut best, mut instructions) = (Duration::MAX, 0);
    for _ in 0..500 {
        let start = Instant::now();
        masm.clear();
        for step in 0..1000 {
            let skip = masm.label();
            masm.load32(Rax, Address::new(Rbp, -8 * step));
            masm.add32(Rcx, Rax, step);
            masm.branch32(Condition::Below, Rcx, Rdx, skip);
            masm.xor64(Rsi, Rcx, Rdx);
            masm.mul_double(Fpr::Xmm0, Fpr::Xmm1, Fpr::Xmm2);
            masm.bind(skip);
            masm.store64(Address::new(Rbp, -8), Rsi);
        }
        let linked = masm.link();
        best = start.elapsed().min(best);
        instructions = linked.sites().count();
    }
    println!(
        "{:.1} million instructions a second",
        instructions as f64 / best.as_secs_f64() / 1e6
    );
}
