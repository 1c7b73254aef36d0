//! Declaring a kernel with the types of its arguments.
//!
//! Each `kernels!` also makes a test, in which the C++ compiler checks the declaration against the
//! kernel's source: the kind and size of each argument, and the name and offset of each field.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::gpu::memory::Address;

const MAX_ARGUMENT_BYTES: usize = 512;

/// A kernel that takes the tuple `A`.
pub(crate) struct Kernel<A> {
    /// In upper case.
    pub name: &'static str,
    pub arguments: PhantomData<fn(A)>,
}

impl<A> Clone for Kernel<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Kernel<A> {}

/// Declares the kernels of one `.cu` file.
macro_rules! kernels {
    ($module:ident: $($name:ident($($argument:ty),*);)*) => {
        $(const $name: $crate::gpu::stream::Kernel<($($argument,)*)> = $crate::gpu::stream::Kernel {
            name: stringify!($name),
            arguments: std::marker::PhantomData,
        };)*

        #[cfg(test)]
        mod $module {
            #[test]
            fn declarations_match_the_source() {
                let checks = [$($crate::gpu::stream::kernel::checks(super::$name)),*];
                simulated_driver::check_source(concat!(stringify!($module), ".cu"), &checks.concat());
            }
        }
    };
}
pub(crate) use kernels;

/// Declares a struct that kernels take, with the fields of its C++ twin.
macro_rules! mirror {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::gpu::stream::Argument for $name {
            #[cfg(test)]
            fn conditions(twin: &str) -> Vec<String> {
                let mut all = vec![format!("sizeof({twin}) == {}", size_of::<Self>())];
                $(
                    let (field, at) = (stringify!($field), std::mem::offset_of!(Self, $field));
                    all.push(format!("__builtin_offsetof({twin}, {field}) == {at}"));
                    all.extend(<$type>::conditions(&format!("decltype({twin}::{field})")));
                )*
                all
            }
        }
    )*};
}
pub(crate) use mirror;

/// A number, an address or a `mirror!`. An enum is a `repr(u32)` one.
pub(crate) trait Argument: Copy {
    /// What must hold, in C++, of the type that the kernel has in this one's place.
    #[cfg(test)]
    fn conditions(twin: &str) -> Vec<String> {
        let kind = format!("(std::is_integral_v<{twin}> || std::is_enum_v<{twin}>)");
        vec![format!("{kind} && sizeof({twin}) == {}", size_of::<Self>())]
    }
}

impl Argument for u32 {}
impl Argument for u64 {}
impl Argument for i64 {}

impl Argument for Address {
    #[cfg(test)]
    fn conditions(twin: &str) -> Vec<String> {
        vec![format!("std::is_pointer_v<{twin}>")]
    }
}

/// Arguments as a kernel takes them: in order, each at its own alignment.
#[repr(C, align(16))]
pub(crate) struct Packed {
    pub(super) bytes: [MaybeUninit<u8>; MAX_ARGUMENT_BYTES],
    pub(super) size: usize,
}

impl Packed {
    fn push<T: Argument>(&mut self, value: T) {
        let at = self.size.next_multiple_of(align_of::<T>());
        self.size = at + size_of::<T>();
        // SAFETY: the slice has exactly the size of a `T`.
        unsafe { self.bytes[at..self.size].as_mut_ptr().cast::<T>().write_unaligned(value) };
    }
}

/// A tuple of arguments.
pub(crate) trait Arguments {
    fn pack(self) -> Packed;

    #[cfg(test)]
    fn conditions(twin: &str) -> Vec<String>;
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Argument),*> Arguments for ($($type,)*) {
            fn pack(self) -> Packed {
                let mut packed = Packed { bytes: [MaybeUninit::uninit(); _], size: 0 };
                $(packed.push(self.$index);)*
                packed
            }

            #[cfg(test)]
            fn conditions(twin: &str) -> Vec<String> {
                let count = vec![format!("std::tuple_size_v<{twin}> == {}", [$($index),*].len())];
                [count, $($type::conditions(&format!("Element<{}, {twin}>", $index))),*].concat()
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}

#[cfg(test)]
pub(crate) fn checks<A: Arguments>(kernel: Kernel<A>) -> String {
    let name = kernel.name.to_ascii_lowercase();
    let conditions = A::conditions(&format!("decltype(parameters({name}))"));
    conditions.iter().map(|holds| format!("static_assert({holds}, {holds:?});\n")).collect()
}
