//! The macro that declares a record.

/// Declares a record by a table of typed offset/size descriptors.
///
/// A row is `DESCRIPTOR field: Type = (ELF32 place) (ELF64 place);`. A place is one of:
///
/// | place | meaning |
/// |---|---|
/// | `(offset, size)` | whole bytes |
/// | `(offset, size, low..high)` | bits of that integer |
/// | `(offset, size, low..high, unshifted)` | the same, with the value left where it stands |
/// | `()` | the class has no such field |
///
/// A record that is the same in both classes gives one size and one place a row. A row that ends in `, hex`
/// prints in hexadecimal.
///
/// ```
/// use elfwright::field::{Encoding, Record};
///
/// elfwright::record! {
///     /// An entry of a runtime's method table.
///     Method as "method", size (8, 12) {
///         /// Where the code starts.
///         M_ENTRY entry: u64  = (0, 4)         (0, 8), hex;
///         /// The number of arguments.
///         M_ARITY arity: u32  = (4, 4, 0..31)  (8, 4, 0..31);
///         /// Whether it takes more.
///         M_REST  rest:  bool = (4, 4, 31..32) (8, 4, 31..32);
///     }
/// }
///
/// let method = Method::decode(&[0, 0, 0x10, 0, 0x80, 0, 0, 2], Encoding::Be32)?;
/// assert_eq!(method, Method { entry: 0x1000, arity: 2, rest: true });
/// # Ok::<(), elfwright::Error>(())
/// ```
///
/// A gap does not compile:
///
/// ```compile_fail,E0080
/// elfwright::record! { Gap as "gap", size 8 { A a: u32 = (0, 4); B b: u16 = (6, 2); } }
/// ```
///
/// Nor does an overlap:
///
/// ```compile_fail,E0080
/// elfwright::record! { Overlap as "overlap", size 8 { A a: u32 = (0, 4); B b: u32 = (2, 4); } }
/// ```
///
/// Nor a type too narrow for its place:
///
/// ```compile_fail,E0080
/// elfwright::record! { Narrow as "narrow", size 8 { A a: u32 = (0, 8); } }
/// ```
#[macro_export]
macro_rules! record {
    (
        $(#[$meta:meta])*
        $record:ident as $noun:literal, size ($size32:expr, $size64:expr) {$(
            $(#[doc = $doc:literal])*
            $descriptor:ident $field:ident: $type:ty = $place32:tt $place64:tt $(, $notation:ident)?;
        )*}
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $record {$(
            $(#[doc = $doc])*
            pub $field: $type,
        )*}

        impl $record {$(
            $(#[doc = $doc])*
            pub const $descriptor: $crate::field::Field<Self, $type> = $crate::field::Field::new(
                $crate::field::text(&const {
                    $crate::field::lowercase::<{ stringify!($descriptor).len() }>(stringify!($descriptor))
                }),
                [$crate::record!(@slot $place32), $crate::record!(@slot $place64)],
            );
        )*}

        impl $crate::field::Record for $record {
            const NOUN: &'static str = $noun;
            const SIZES: [usize; 2] = [$size32, $size64];
            const INFO: &'static $crate::field::RecordInfo = &$crate::field::RecordInfo::new(
                stringify!($record),
                Self::NOUN,
                Self::SIZES,
                &[$(Self::$descriptor.reflect(concat!($($doc),*)) $(.$notation())?),*],
            );

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn check(&self, class: $crate::field::Class) -> $crate::Result<()> {
                $(Self::$descriptor.check(self.$field, class)?;)*
                Ok(())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn load(record: &[u8], encoding: $crate::field::Encoding) -> Self {
                Self { $($field: Self::$descriptor.load(record, encoding)),* }
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn store(&self, record: &mut [u8], encoding: $crate::field::Encoding) {
                $(Self::$descriptor.store(record, encoding, self.$field);)*
            }
        }

        /// The record whose bytes are all zero.
        impl Default for $record {
            #[inline]
            fn default() -> Self {
                <Self as $crate::field::Record>::load(&[0; $size64], $crate::field::Encoding::Le64)
            }
        }

        // Checks the table even if nothing uses it.
        const _: &$crate::field::RecordInfo = <$record as $crate::field::Record>::INFO;
    };
    (
        $(#[$meta:meta])*
        $record:ident as $noun:literal, size $size:literal {$(
            $(#[doc = $doc:literal])*
            $descriptor:ident $field:ident: $type:ty = $place:tt $(, $notation:ident)?;
        )*}
    ) => {
        $crate::record! {
            $(#[$meta])*
            $record as $noun, size ($size, $size) {$(
                $(#[doc = $doc])*
                $descriptor $field: $type = $place $place $(, $notation)?;
            )*}
        }
    };
    (@slot ()) => { $crate::field::Slot::ABSENT };
    (@slot ($offset:expr, $size:expr $(, $bits:expr $(, $unshifted:ident)?)?)) => {
        $crate::field::Slot::bytes($offset, $size) $(.bits($bits) $(.$unshifted())?)?
    };
}

/// Spells a descriptor as its specification spells the field.
pub const fn lowercase<const N: usize>(name: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(name.as_bytes());
    let mut index = 0;
    while index < N {
        bytes[index].make_ascii_lowercase();
        index += 1;
    }
    bytes
}

/// Bytes that were made at compile time, as a string.
pub const fn text(bytes: &'static [u8]) -> &'static str {
    match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) => panic!("the bytes are UTF-8"),
    }
}
