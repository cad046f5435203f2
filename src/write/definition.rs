//! How a caller describes a function or a datum.

use alloc::borrow::Cow;

use super::home::Home;
use super::symbol::{Identity, Subject, linkage_methods};
use super::{GroupId, SectionId, SymbolId};
use crate::spec::{STB_WEAK, STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_TLS, SymbolKind};

/// A named piece of code, for [`Object::define`](super::Object::define). It is local unless said otherwise.
///
/// ```
/// use elfwright::write::Function;
/// use elfwright::{Object, Target};
///
/// let mut object = Object::new(Target::X86_64);
/// object.define(Function::new("exported", &[0xc3]).global())?;
/// object.define(Function::new("inline", &[0xc3]).comdat().hidden().align(32))?;
/// # Ok::<(), elfwright::write::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Function<'n, 'a>(Definition<'n, 'a>);

/// A named piece of data, for [`Object::define`](super::Object::define). It is local and writable unless said
/// otherwise, and aligned as a C object of its size would be.
///
/// ```
/// use elfwright::write::Data;
/// use elfwright::{Object, Target};
///
/// let mut object = Object::new(Target::X86_64);
/// object.define(Data::new("counter", &[1, 0, 0, 0]).global())?;
/// object.define(Data::new("table", &[1, 2, 4, 8]).read_only())?;
/// object.define(Data::zeroed("buffer", 1 << 20).thread_local())?;
/// object.define(Data::string("", b"shared with every equal string"))?;
/// # Ok::<(), elfwright::write::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Data<'n, 'a>(Definition<'n, 'a>);

/// A [`Function`] or a [`Data`].
#[derive(Clone, Debug)]
pub struct Definition<'n, 'a> {
    pub(super) identity: Identity<'n>,
    pub(super) kind: SymbolKind,
    pub(super) bytes: Cow<'a, [u8]>,
    /// The size, of which all after `bytes` is zero.
    pub(super) size: u64,
    pub(super) align: Option<u64>,
    pub(super) home: Home,
    pub(super) placement: Placement,
    pub(super) is_retained: bool,
    pub(super) is_thumb: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Placement {
    Shared,
    Own,
    Comdat,
    Group(GroupId),
    Section(SectionId),
}

impl<'n, 'a> Definition<'n, 'a> {
    #[inline]
    fn new(subject: Subject<'n>, kind: SymbolKind, home: Home, bytes: Cow<'a, [u8]>) -> Self {
        Self {
            identity: Identity::new(subject),
            kind,
            size: bytes.len() as u64,
            bytes,
            align: None,
            home,
            placement: Placement::Shared,
            is_retained: false,
            is_thumb: false,
        }
    }
}

macro_rules! definition_builder {
    ($builder:ident) => {
        impl $builder<'_, '_> {
            linkage_methods!(0.identity);

            /// Sets the alignment. It is raised if the machine could not run or reach the result.
            #[inline]
            pub fn align(mut self, align: u64) -> Self {
                self.0.align = Some(align);
                self
            }

            /// Gives it a section of its own, which `--gc-sections` can remove.
            #[inline]
            pub fn own_section(self) -> Self {
                if self.0.placement == Placement::Shared { self.placed(Placement::Own) } else { self }
            }

            /// Keeps it under `--gc-sections` even if nothing refers to it.
            pub fn retain(mut self) -> Self {
                self.0.is_retained = true;
                self.own_section()
            }

            /// Lets many objects define it, and the linker keep one: it gets a section and a COMDAT group of
            /// its own. It is weak unless said otherwise.
            pub fn comdat(mut self) -> Self {
                self.0.identity.binding.get_or_insert(STB_WEAK);
                self.placed(Placement::Comdat)
            }

            /// Gives it a section of its own in an existing group.
            pub fn in_group(self, group: GroupId) -> Self {
                self.placed(Placement::Group(group))
            }

            /// Appends it to a section that the caller chose.
            #[inline]
            pub fn in_section(self, section: SectionId) -> Self {
                self.placed(Placement::Section(section))
            }

            #[inline]
            fn placed(mut self, placement: Placement) -> Self {
                self.0.placement = placement;
                self
            }
        }

        impl<'n, 'a> From<$builder<'n, 'a>> for Definition<'n, 'a> {
            #[inline]
            fn from(builder: $builder<'n, 'a>) -> Self {
                builder.0
            }
        }
    };
}

definition_builder!(Function);
definition_builder!(Data);

impl<'n, 'a> Function<'n, 'a> {
    /// A function with this name and code.
    #[inline]
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized), code: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Definition::new(Subject::Named(name.as_ref()), STT_FUNC, Home::Text, code.into()))
    }

    /// The code of a symbol that was declared before. It keeps the linkage that it was declared with.
    #[inline]
    pub fn declared(symbol: SymbolId, code: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Definition::new(Subject::Declared(symbol), STT_FUNC, Home::Text, code.into()))
    }

    /// Makes it an IFUNC: the loader calls this code, and binds the name to the address that it returns.
    pub fn resolver(mut self) -> Self {
        self.0.kind = STT_GNU_IFUNC;
        self
    }

    /// Says that the code is ARM's Thumb.
    pub fn thumb(mut self) -> Self {
        self.0.is_thumb = true;
        self
    }
}

impl<'n, 'a> Data<'n, 'a> {
    /// Data with this name and these first contents.
    #[inline]
    pub fn new(name: &'n (impl AsRef<[u8]> + ?Sized), bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Definition::new(Subject::Named(name.as_ref()), STT_OBJECT, Home::Data, bytes.into()))
    }

    /// The contents of a symbol that was declared before. It keeps the linkage that it was declared with.
    #[inline]
    pub fn declared(symbol: SymbolId, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self(Definition::new(Subject::Declared(symbol), STT_OBJECT, Home::Data, bytes.into()))
    }

    /// Zeros that take no room in the file. They cannot be relocated: give pointers to [`new`](Self::new).
    pub fn zeroed(name: &'n (impl AsRef<[u8]> + ?Sized), size: u64) -> Self {
        Self::new(name, &[]).followed_by_zeros(size)
    }

    /// A read-only string, to which a NUL is added. The linker merges it with equal ones.
    pub fn string(name: &'n (impl AsRef<[u8]> + ?Sized), text: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::new(name, text).followed_by_zeros(1).at_home(Home::Strings { align: 1 })
    }

    /// A read-only constant. The linker merges it with equal ones if it is of 4, 8, 16 or
    /// 32 bytes.
    pub fn constant(name: &'n (impl AsRef<[u8]> + ?Sized), bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::new(name, bytes).at_home(Home::Constants { size: 0 })
    }

    /// Adds zeros at the end. Writable data that has nothing else takes no room in the file.
    pub fn followed_by_zeros(mut self, count: u64) -> Self {
        self.0.size = self.0.size.saturating_add(count);
        self
    }

    /// Makes it read-only. If a pointer is later relocated in it, its section becomes `.data.rel.ro`, which the
    /// loader protects after relocating it.
    #[inline]
    pub fn read_only(self) -> Self {
        if self.0.home == Home::Data { self.at_home(Home::ReadOnly) } else { self }
    }

    /// Makes it read-only once the loader has relocated the pointers in it. Saying so here keeps other
    /// read-only data out of `.data.rel.ro`.
    pub fn read_only_with_pointers(self) -> Self {
        self.at_home(Home::RelocatedReadOnly)
    }

    /// Gives each thread its own copy.
    pub fn thread_local(mut self) -> Self {
        self.0.kind = STT_TLS;
        self
    }

    #[inline]
    fn at_home(mut self, home: Home) -> Self {
        self.0.home = home;
        self
    }
}
