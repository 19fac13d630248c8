//! Threads for one call, which the caller can interrupt.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Keeps a thread's state off the cache lines that other threads read.
#[repr(align(128))]
struct OwnLines<S>(S);

/// The calling thread and its helpers.
///
/// The helpers live for one call and rayon's global pool is never touched, so a
/// forked child inherits no dead threads.
pub struct Pool<'a> {
    pub threads: usize,
    /// Polled between tasks, on the calling thread alone.
    pub interrupted: &'a dyn Fn() -> bool,
}

impl Pool<'_> {
    pub fn uninterrupted(threads: usize) -> Self {
        Pool {
            threads,
            interrupted: &|| false,
        }
    }

    /// Runs every task, giving each thread a default scratch value.
    pub fn run<S: Default + Send, T>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run_with(std::iter::repeat_with(S::default), tasks, work)
    }

    /// Runs every task on at most one thread for each of `states`.
    pub fn run_with<S: Send, T>(
        &self,
        states: impl Iterator<Item = S>,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(&mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.threads.max(1).min(tasks.len());
        let mut states: Vec<_> = states.take(threads).map(OwnLines).collect();
        let Some((own, helpers)) = states.split_first_mut() else {
            return Ok(());
        };
        let queue = Mutex::new(tasks);
        let failure = OnceLock::new();
        let drain = |OwnLines(state): &mut OwnLines<S>, poll: &mut dyn FnMut() -> Result<()>| {
            while failure.get().is_none() {
                let Some(task) = queue.lock().ok().and_then(|mut queue| queue.next()) else {
                    break;
                };
                if let Err(error) = work(state, task).and_then(|()| poll()) {
                    let _ = failure.set(error);
                }
            }
        };
        let mut polled = Instant::now();
        let mut poll = || {
            if polled.elapsed() > POLL_INTERVAL {
                polled = Instant::now();
                if (self.interrupted)() {
                    return Err(Error::Interrupted);
                }
            }
            Ok(())
        };
        if !helpers.is_empty() {
            // If the system refuses threads, the drain below does all the work.
            let _ = ThreadPoolBuilder::new()
                .num_threads(helpers.len())
                .build_scoped(ThreadBuilder::run, |threads| {
                    threads.in_place_scope(|scope| {
                        for state in helpers {
                            scope.spawn(|_| drain(state, &mut || Ok(())));
                        }
                        drain(own, &mut poll);
                    });
                });
        }
        drain(own, &mut poll);
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// Cuts `values` into tasks of whole items, where item `i` owns
/// `values[offset(i)..offset(i + 1)]`.
pub fn portions<T>(
    mut values: &mut [T],
    items: usize,
    offset: impl Fn(usize) -> usize,
) -> std::vec::IntoIter<(Range<usize>, &mut [T])> {
    const PORTION: usize = 1 << 15;
    let mut tasks = Vec::new();
    let mut first = 0;
    for end in 1..=items {
        let size = offset(end) - offset(first);
        if size >= PORTION || end == items {
            let (portion, rest) = values.split_at_mut(size);
            tasks.push((first..end, portion));
            (first, values) = (end, rest);
        }
    }
    tasks.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once() {
        let mut values = vec![0; 1000];
        let add = |_: &mut (), value: &mut i32| {
            *value += 1;
            Ok(())
        };
        Pool::uninterrupted(4).run(values.iter_mut(), add).unwrap();
        assert_eq!(values, [1; 1000]);
    }

    #[test]
    fn an_interrupt_stops_endless_work() {
        let pool = Pool {
            threads: 2,
            interrupted: &|| true,
        };
        let outcome = pool.run(0..usize::MAX, |_: &mut (), _| Ok(()));
        assert_eq!(outcome, Err(Error::Interrupted));
    }
}
