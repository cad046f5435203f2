//! The hash functions of symbol names.

/// The hash in `.hash` sections and version records (gABI, "Hash Table").
///
/// ```
/// assert_eq!(elfwright::hash::sysv(b"printf"), 0x0779_05a6);
/// ```
pub fn sysv(name: &[u8]) -> u32 {
    let hash = name.iter().fold(0u32, |hash, &byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        hash ^ (hash >> 24) & 0xf0
    });
    hash & 0x0fff_ffff
}

/// The hash in `.gnu.hash` sections.
///
/// ```
/// assert_eq!(elfwright::hash::gnu(b"printf"), 0x156b_2bb8);
/// ```
pub fn gnu(name: &[u8]) -> u32 {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
    // A block's own hash does not wait for those before it.
    let (blocks, rest) = name.as_chunks::<4>();
    let hash = blocks.iter().fold(5381u32, |hash, block| {
        hash.wrapping_mul(33u32.pow(4)).wrapping_add(block.iter().fold(0, step))
    });
    rest.iter().fold(hash, step)
}
