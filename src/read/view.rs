//! What the views of all fixed-size tables have in common.

/// Declares the entry and the iterator of `$owner`, a `Copy` struct with a [`Table`](crate::field::Table) of
/// `$record` named `table`, and gives all three their common methods.
macro_rules! views {
    ($(#[$meta:meta])* $view:ident($record:ident) in $owner:ident, by $iter:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub struct $view<'a> {
            record: $record,
            index: u32,
            owner: $owner<'a>,
        }

        impl $view<'_> {
            /// Its index in its table.
            #[inline]
            pub fn index(&self) -> u32 {
                self.index
            }

            /// The file offset of its record.
            #[inline]
            pub fn record_offset(&self) -> u64 {
                self.owner.table.offset_of(self.index as usize)
            }

            /// Places `cause` in a field of its record.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn blame<T: $crate::field::Value>(
                &self,
                field: $crate::field::Field<$record, T>,
                cause: impl Into<$crate::Error>,
            ) -> $crate::Error {
                // Lending a copy lets the view itself stay in registers.
                { self.owner.table }.blame(self.index as usize, field, cause)
            }
        }

        impl core::ops::Deref for $view<'_> {
            type Target = $record;

            #[inline]
            fn deref(&self) -> &$record {
                &self.record
            }
        }

        impl core::fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_tuple(stringify!($view)).field(&self.index).field(&self.record).finish()
            }
        }

        impl<'a> $owner<'a> {
            /// The number of entries.
            #[inline]
            pub fn len(&self) -> usize {
                self.table.len()
            }

            /// Whether there are no entries.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.table.is_empty()
            }

            /// The entry at `index`.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn get(&self, index: u32) -> $crate::Result<$view<'a>> {
                Ok($view { record: self.table.get(index as usize)?, index, owner: *self })
            }

            /// The entries in order, from entry 0.
            #[inline]
            pub fn iter(&self) -> $iter<'a> {
                $iter { records: self.table.iter(), index: 0, owner: *self }
            }

            /// The plain records, with their bytes and file offsets.
            #[inline]
            pub fn table(&self) -> $crate::field::Table<'a, $record> {
                self.table
            }
        }

        impl core::fmt::Debug for $owner<'_> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.table.fmt(f)
            }
        }

        impl<'a> IntoIterator for $owner<'a> {
            type Item = $view<'a>;
            type IntoIter = $iter<'a>;

            #[inline]
            fn into_iter(self) -> $iter<'a> {
                self.iter()
            }
        }

        impl<'a> IntoIterator for &$owner<'a> {
            type Item = $view<'a>;
            type IntoIter = $iter<'a>;

            #[inline]
            fn into_iter(self) -> $iter<'a> {
                self.iter()
            }
        }

        #[doc = concat!("An iterator over [`", stringify!($owner), "`].")]
        #[derive(Clone, Debug)]
        pub struct $iter<'a> {
            records: $crate::field::Records<'a, $record>,
            index: u32,
            owner: $owner<'a>,
        }

        impl<'a> $iter<'a> {
            /// The next entry whose `field` passes `test`. No other field of those before it is decoded.
            #[allow(dead_code)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub(super) fn next_where<T: $crate::field::Value>(
                &mut self,
                field: $crate::field::Field<$record, T>,
                test: impl FnMut(T) -> bool,
            ) -> Option<$view<'a>> {
                self.index = self.index.wrapping_add(self.records.seek(field, test)? as u32);
                self.next()
            }
        }

        impl<'a> Iterator for $iter<'a> {
            type Item = $view<'a>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn next(&mut self) -> Option<$view<'a>> {
                let view = $view { record: self.records.next()?, index: self.index, owner: self.owner };
                self.index = self.index.wrapping_add(1);
                Some(view)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.records.size_hint()
            }

            // A view that passes through an `Option` is copied whole for each entry.
            #[inline]
            fn fold<B, F: FnMut(B, $view<'a>) -> B>(self, mut result: B, mut step: F) -> B {
                let Self { records, mut index, owner } = self;
                for record in records {
                    result = step(result, $view { record, index, owner });
                    index = index.wrapping_add(1);
                }
                result
            }
        }

        impl ExactSizeIterator for $iter<'_> {}
        impl core::iter::FusedIterator for $iter<'_> {}
    };
}
pub(super) use views;
