//! Large arrays that fail softly and are quick to read at random.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// A zeroed array. Large ones ask for huge pages, which saves most page faults
/// while they are filled and most TLB misses while they are read.
pub enum Buffer<T> {
    Heap(Vec<T>),
    Mapped { map: MmapMut, len: usize },
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::mapped_from(HUGE_PAGE, len)
    }

    /// For an array that takes about as long to fill as it is then used. Up to 16 MB the
    /// allocator reuses memory that is mapped already, which matters more than huge pages.
    pub fn short_lived(len: usize) -> Result<Self> {
        Self::mapped_from(8 * HUGE_PAGE, len)
    }

    fn mapped_from(smallest: usize, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let refused = Error::OutOfMemory(bytes);
        if bytes < smallest {
            let values = bytemuck::try_zeroed_vec(len).or(Err(refused))?;
            return Ok(Self::Heap(values));
        }
        let map = bytes
            .checked_next_multiple_of(HUGE_PAGE)
            .and_then(|rounded| MmapMut::map_anon(rounded).ok())
            .ok_or(refused)?;
        // Only advice: a kernel without huge pages declines, and the map still works.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped { map, len })
    }

    pub fn copied(values: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(values.len())?;
        buffer.copy_from_slice(values);
        Ok(buffer)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped { map, len } => bytemuck::cast_slice(&map[..len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped { map, len } => {
                bytemuck::cast_slice_mut(&mut map[..*len * size_of::<T>()])
            }
        }
    }
}

/// Starts loading `values[index]` into the cache.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and
    // SSE is part of every x86-64 processor.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    // Elsewhere the processor's own look-ahead overlaps the loads of the lanes.
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        let refused = Buffer::<u64>::zeroed(usize::MAX / 2).err();
        assert_eq!(refused, Some(Error::OutOfMemory(usize::MAX)));
    }

    #[test]
    fn a_mapped_buffer_has_the_length_asked_for() {
        let values: Vec<u32> = (0..700_001).collect();
        assert_eq!(*Buffer::copied(&values).unwrap(), *values);
    }
}
