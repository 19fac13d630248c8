//! The machine's limit for a walker: interleaved, dependent random reads.
//!
//! `cargo bench --bench random_reads -- THREADS BYTES...` prints, for each working
//! set, its size and the nanoseconds per read with and without prefetching.

use std::hint::black_box;
use std::time::Instant;

use walkvec::memory::{Buffer, prefetch};
use walkvec::random::Stream;
use walkvec::sampler::LANES;

const ROUNDS: usize = 200_000;

fn chase<const PREFETCH: bool>(next: &[u32], seed: u64) {
    let mut stream = Stream::for_walk(seed, 0, 0);
    let mut places: [u32; LANES] =
        std::array::from_fn(|_| stream.index_and_coin(next.len() as u32).0);
    for _ in 0..ROUNDS {
        for place in &mut places {
            *place = next[*place as usize];
            if PREFETCH {
                prefetch(next, *place as usize);
            }
        }
    }
    black_box(places);
}

fn nanoseconds_per_read(next: &[u32], threads: u64, chase: fn(&[u32], u64)) -> f64 {
    let mut runs = [0.0; 5].map(|_| {
        let started = Instant::now();
        std::thread::scope(|scope| {
            for seed in 0..threads {
                scope.spawn(move || chase(next, seed));
            }
        });
        started.elapsed().as_secs_f64() * 1e9 / (threads as usize * ROUNDS * LANES) as f64
    });
    runs.sort_by(f64::total_cmp);
    runs[2]
}

fn main() {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let threads = numbers.next().unwrap_or(1);
    for bytes in numbers {
        // Sattolo's shuffle makes one cycle, so no lane falls into a short, cached loop.
        let mut next = Buffer::<u32>::zeroed(bytes as usize / 4).expect("not enough memory");
        let mut stream = Stream::for_walk(1, 0, 0);
        for index in 1..next.len() {
            next[index] = index as u32;
            next.swap(index, stream.index_and_coin(index as u32).0 as usize);
        }
        let with = nanoseconds_per_read(&next, threads, chase::<true>);
        let without = nanoseconds_per_read(&next, threads, chase::<false>);
        println!("{bytes} {with:.3} {without:.3}");
    }
}
