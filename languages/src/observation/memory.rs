//! The contents of a linear memory, small when most of it is zero.

use serde::{Deserialize, Serialize};
use std::fmt;

const BLOCK: usize = MemoryImage::BLOCK_BYTES;
const ZEROS: [u8; BLOCK] = [0; BLOCK];

/// A memory, kept as the blocks of it that are not all zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MemoryImage {
    size: u64,
    /// The address of each block in `bytes`, ascending.
    addresses: Vec<u64>,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// Addresses, ascending, with the bits there that may be anything.
    open: Vec<(u32, u8)>,
}

impl MemoryImage {
    /// The unit in which zeros are left out.
    pub const BLOCK_BYTES: usize = 256;

    /// The image of a whole memory.
    pub fn new(memory: &[u8]) -> MemoryImage {
        Self::from_runs(memory.len() as u64, [(0, memory)])
    }

    /// The image of `size` bytes that are zero outside `runs`. Those are addresses with bytes, in
    /// ascending order, and each starts at a multiple of [`Self::BLOCK_BYTES`].
    pub fn from_runs<'a>(size: u64, runs: impl IntoIterator<Item = (u64, &'a [u8])>) -> Self {
        let (mut addresses, mut bytes) = (Vec::new(), Vec::new());
        for (start, run) in runs {
            for (address, block) in (start..).step_by(BLOCK).zip(run.chunks(BLOCK)) {
                if block != &ZEROS[..block.len()] {
                    addresses.push(address);
                    bytes.extend_from_slice(block);
                    bytes.resize(addresses.len() * BLOCK, 0);
                }
            }
        }
        MemoryImage {
            size,
            addresses,
            bytes,
            open: Vec::new(),
        }
    }

    /// Marks bits that may be anything, given by ascending address.
    pub fn with_open_bits(self, open: Vec<(u32, u8)>) -> MemoryImage {
        MemoryImage { open, ..self }
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The eight bytes at `address`, which is a multiple of eight.
    pub fn word(&self, address: u64) -> u64 {
        let within = address as usize % BLOCK;
        let (words, _) = self.block(address - within as u64).as_chunks();
        u64::from_le_bytes(words[within / 8])
    }

    /// The bits of [`Self::word`] that may be anything.
    pub fn open_in_word(&self, address: u64) -> u64 {
        let offset = |at: u32| u64::from(at).wrapping_sub(address);
        let first = self
            .open
            .partition_point(|&(at, _)| u64::from(at) < address);
        let inside = self.open[first..].iter().take_while(|b| offset(b.0) < 8);
        inside.fold(0, |open, &(at, bits)| {
            open | u64::from(bits) << (8 * offset(at))
        })
    }

    /// The address of each aligned word in which the two images certainly differ, ascending.
    pub fn differing_words(&self, other: &MemoryImage) -> impl Iterator<Item = u64> {
        let mut blocks = [&self.addresses[..], &other.addresses[..]].concat();
        blocks.sort();
        blocks.dedup();
        blocks
            .into_iter()
            .filter(move |&block| self.block(block) != other.block(block))
            .flat_map(|block| (block..block + BLOCK as u64).step_by(8))
            .filter(move |&at| {
                let open = self.open_in_word(at) | other.open_in_word(at);
                (self.word(at) ^ other.word(at)) & !open != 0
            })
    }

    fn block(&self, address: u64) -> &[u8] {
        match self.addresses.binary_search(&address) {
            Ok(position) => &self.bytes[position * BLOCK..][..BLOCK],
            Err(_) => &ZEROS,
        }
    }
}

/// The size, and a hash of the bits that are not open.
impl fmt::Display for MemoryImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FNV_PRIME: u64 = 0x0100_0000_01b3;
        let words = self.addresses.iter();
        let words = words.flat_map(|&block| (block..block + BLOCK as u64).step_by(8));
        let hash = words
            .map(|at| (at, self.word(at) & !self.open_in_word(at)))
            .filter(|&(_, word)| word != 0)
            .flat_map(|(at, word)| [at, word])
            .flat_map(u64::to_le_bytes)
            .fold(0, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME)
            });
        write!(f, "{} bytes, hash {hash:016x}", self.size)
    }
}
