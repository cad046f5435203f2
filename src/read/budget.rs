//! Keeping work in proportion to a file, in which any number of entries can point at the same bytes.

use crate::error::{Error, ErrorKind, Result};

/// Names may share their tails, so they can add up to more than the file. Real ones stay far below this factor.
const NAME_BYTES_PER_FILE_BYTE: u64 = 64;

/// A limit on a sum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    what: &'static str,
    limit: u64,
    spent: u64,
}

impl Budget {
    /// `what` names the sum in the error.
    #[inline]
    pub const fn new(what: &'static str, limit: u64) -> Self {
        Self { what, limit, spent: 0 }
    }

    /// For tables that lie within `size` bytes, and so come to more only if they overlap.
    #[inline]
    pub const fn tables(size: u64) -> Self {
        Self::new("the size of all tables of one kind", size)
    }

    /// For the compressed sections of a file. Debug data shrinks to about a tenth at best.
    #[cfg(feature = "compression")]
    pub fn expansion(file_size: u64) -> Self {
        Self::new("the uncompressed size", file_size.saturating_mul(64).max(256 << 20))
    }

    /// What is refused is not spent, so that one large table hides no small ones.
    #[inline]
    pub fn spend(&mut self, size: u64) -> Result<()> {
        let (Self { what, limit, .. }, value) = (*self, self.spent.saturating_add(size));
        if value > limit {
            return Err(ErrorKind::OverLimit { what, value, limit }.into());
        }
        self.spent = value;
        Ok(())
    }
}

/// A limit on the names that are read from a file. Each takes a search for its end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NameBudget {
    budget: Budget,
    file_size: u64,
}

impl NameBudget {
    pub fn new(file_size: u64) -> Self {
        let limit = file_size.saturating_mul(NAME_BYTES_PER_FILE_BYTE);
        Self { budget: Budget::new("the length of all names", limit), file_size }
    }

    /// Pays for a name of this length, or for the failure to find one.
    #[inline]
    pub fn spend(&mut self, length: Result<usize, &Error>) -> Result<()> {
        self.budget.spend(match length {
            Ok(length) => length as u64,
            // The search went to the end of the table.
            Err(Error { kind: ErrorKind::Malformed(_), .. }) => self.file_size / 4,
            Err(_) => 0,
        })
    }

    /// The items, which end in an error once the `length`s of their names pass the limit.
    pub fn limit<T>(
        self,
        mut items: impl Iterator<Item = Result<T>>,
        length: impl Fn(&T) -> usize,
    ) -> impl Iterator<Item = Result<T>> {
        let mut left = Some(self);
        core::iter::from_fn(move || {
            let (budget, item) = (left.as_mut()?, items.next()?);
            let Err(error) = budget.spend(item.as_ref().map(&length)) else { return Some(item) };
            left = None;
            Some(Err(error))
        })
    }
}
