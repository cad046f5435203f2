//! A bound on the work that one input can ask for.
//!
//! Any number of records can point at one long name, and a packed word stands for many rows, so tables can
//! come to the square of their file's size.

use std::cell::Cell;

use elfwright::{Error, ErrorKind, Result};

const FLOOR: u64 = 16 << 20;
const PER_FILE_BYTE: u64 = 128;
/// What a row costs, apart from its text.
pub const ROW: usize = 256;
/// What a byte costs if it stays in memory.
pub const HELD: usize = 4;
/// How many bytes can be searched for the end of a name, at the cost of printing one.
const SEARCHED: usize = 8;
/// What it costs to demangle a byte.
const DEMANGLED: usize = 16;
pub const SPENT: ErrorKind =
    ErrorKind::Malformed("over the limit: its names and rows come to more than 128 times the file");

/// The work that is left, in bytes of printed text. An archive's members share one.
#[derive(Clone)]
pub struct Budget {
    left: Cell<u64>,
    /// The size of the file or member that is being read.
    extent: Cell<usize>,
    demangles: bool,
}

impl Budget {
    pub fn new(file_size: usize, demangles: bool) -> Self {
        let budget = Self { left: FLOOR.into(), extent: file_size.into(), demangles };
        budget.add_file(file_size);
        budget
    }

    /// Adds the share of a file that the input leads to.
    pub fn add_file(&self, size: usize) {
        self.add((size as u64).saturating_mul(PER_FILE_BYTE));
    }

    pub fn add(&self, bytes: u64) {
        self.left.set(self.left.get().saturating_add(bytes));
    }

    /// Says how far a search can go from now on.
    pub fn enter(&self, size: u64) {
        self.extent.set(size.try_into().unwrap_or(usize::MAX));
    }

    #[inline]
    pub fn spend(&self, bytes: usize) {
        self.left.set(self.left.get().saturating_sub(bytes as u64));
    }

    /// Spends, and fails if that leaves nothing.
    #[inline]
    pub fn afford(&self, bytes: usize) -> Result<()> {
        self.spend(bytes);
        if self.left.get() == 0 { Err(SPENT.into()) } else { Ok(()) }
    }

    /// Goes back to an earlier copy, and gives what it had come to.
    pub fn rewind_to(&self, earlier: Self) -> Self {
        self.left.swap(&earlier.left);
        earlier
    }

    pub fn lower_to(&self, other: &Self) {
        self.left.set(self.left.get().min(other.left.get()));
    }

    /// Pays for having found a name. Whoever prints it pays for that.
    #[inline]
    pub fn pay_for_name(&self, name: &[u8]) {
        self.spend(name.len() / SEARCHED);
    }

    #[inline]
    pub fn pay_for_symbol(&self, name: &[u8]) {
        if self.demangles {
            self.spend(name.len().saturating_mul(DEMANGLED))
        } else {
            self.pay_for_name(name)
        }
    }

    /// Pays for a search for the end of a name, which may have crossed the file.
    #[cold]
    pub fn pay_for_error(&self, error: &Error) {
        if let ErrorKind::Malformed(_) = error.kind {
            self.spend(self.extent.get() / SEARCHED);
        }
    }
}
