//! Indices and the tables that they index, which keep their buffers from function to function.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

use rustc_hash::FxHashMap;

pub trait Key: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! keys {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $crate::arena::Key for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}
pub(crate) use keys;

/// A `V` for each `K`.
pub struct Table<K, V>(Vec<V>, PhantomData<K>);

impl<K: Key, V> Table<K, V> {
    #[inline]
    pub fn add(&mut self, value: V) -> K {
        self.0.push(value);
        K::new(self.0.len() - 1)
    }

    pub fn reset(&mut self, len: usize, value: V)
    where
        V: Clone,
    {
        self.0.clear();
        self.0.resize(len, value);
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = Vec<V>;

    #[inline]
    fn deref(&self) -> &Vec<V> {
        &self.0
    }
}

impl<K, V> DerefMut for Table<K, V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<V> {
        &mut self.0
    }
}

impl<K: Key, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Key, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}

/// A run of items in a pool that many lists share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// What has been added to `pool` since it had `start` items.
    #[inline]
    pub fn since<T>(start: usize, pool: &[T]) -> Self {
        Self {
            start: start as u32,
            len: (pool.len() - start) as u32,
        }
    }

    #[inline]
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self::since(start, pool)
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Empties a map. That takes time in proportion to its capacity, so one large function must not
/// leave a large map to all the small ones after it.
pub fn clear_map<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
    let wanted = (4 * map.len()).max(1024);
    map.clear();
    map.shrink_to(wanted);
}
