//! Generates the signatures that `check abi` tries. Each needs real Rust functions of its type, so
//! they have to exist before the compiler runs.

use std::path::Path;
use std::{env, fs, io};

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const SCALARS: [&str; 4] = ["i64", "f64", "i32", "f32"];
const RESULTS: [&str; 9] = [
    "Pair<i64, i64>",
    "i64",
    "Pair<f64, f64>",
    "f64",
    "Pair<i64, f64>",
    "i32",
    "Pair<f64, i64>",
    "f32",
    "()",
];
/// Enough to run out of both banks of registers at once.
const MOST_PARAMETERS: usize = 20;
const RANDOM_SIGNATURES: usize = 120;

fn main() -> io::Result<()> {
    let mut lists: Vec<Vec<&str>> = Vec::new();
    // Every mix of banks that Microsoft's four registers can hold.
    for length in 0..=4 {
        let mixes = 0..1usize << length;
        lists.extend(mixes.map(|mix| (0..length).map(|at| SCALARS[mix >> at & 1]).collect()));
    }
    // One bank, up to and past its last register, which a hidden pointer may use up.
    for length in 3..=10 {
        for scalar in ["i64", "i64", "f64"] {
            lists.push(vec![scalar; length]);
        }
    }
    let mut random = SplitMix64::seed_from_u64(1);
    for number in 0..RANDOM_SIGNATURES {
        let scalar = |_| SCALARS[random.next_u32() as usize % SCALARS.len()];
        lists.push((0..=number % MOST_PARAMETERS).map(scalar).collect());
    }

    let mut table = String::from("&[\n");
    for (list, result) in lists.iter().zip(RESULTS.iter().cycle()) {
        let parameters = list.iter().enumerate();
        let parameters: Vec<_> = parameters.map(|(at, ty)| format!("p{at}: {ty}")).collect();
        table += &format!("signature!(({}) -> {result}),\n", parameters.join(", "));
    }
    println!("cargo::rerun-if-changed=build.rs");
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("signatures.rs"), table + "]\n")
}
