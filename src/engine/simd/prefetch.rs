//! Asks for memory before it is needed.

/// In bytes.
const CACHE_LINE: usize = 64;

/// No more of one thing than this is asked for, in bytes. The processor follows a longer list by itself.
const LONGEST: usize = 6144;

// Fewer than these stay in the cache by themselves, and asking for them would only cost time.

/// With their weave, their plates and their contacts.
pub const MANY_FACES: usize = 4096;
/// With their links.
pub const MANY_NODES: usize = 8192;
/// However small.
pub const MANY_COMPONENTS: usize = 128;

/// Starts something on its way into the cache, and does not wait for it. That changes no result.
#[inline(always)]
pub fn prefetch<T: ?Sized>(data: &T) {
    let start: *const u8 = std::ptr::from_ref(data).cast();
    let size = size_of_val(data).min(LONGEST);
    // Counted from its own start, a fixed size needs no loop. Its last byte may then be on a line of its own.
    (0..size.div_ceil(CACHE_LINE)).for_each(|line| prefetch_line(start.wrapping_add(line * CACHE_LINE)));
    if size > 0 {
        prefetch_line(start.wrapping_add(size - 1));
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn prefetch_line(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, which reads nothing and cannot fault at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}

/// Stable Rust has no such instruction for other processors.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn prefetch_line(_: *const u8) {}
