//! Hands out numbered tasks to threads or processes that share three counters.
//!
//! Tasks come in phases of equal size, and none starts before the last phase has ended. Any
//! number of workers may take part, and may join at any time.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::time::{Duration, Instant};

use crate::error::{Result, require};

/// The words from one counter to the next, which keeps them on different cache lines.
const SPACING: usize = 16;
pub const WORDS: usize = 3 * SPACING;

/// Most waits are shorter than it takes to wake a thread.
const SPIN: Duration = Duration::from_micros(50);
const YIELD: Duration = Duration::from_millis(2);
/// How long a worker waits before it looks for signals and for dead workers.
const PATIENCE: Duration = Duration::from_millis(20);

/// The counters only rise, so a worker that has slept cannot take a task for an earlier one.
pub struct Tickets<'a> {
    opened: &'a AtomicU64,
    claimed: &'a AtomicU64,
    finished: &'a AtomicU64,
}

impl<'a> Tickets<'a> {
    pub fn new(words: &'a [AtomicU64]) -> Result<Self> {
        require(words.len() == WORDS, "the counters must have their size")?;
        Ok(Self {
            opened: &words[0],
            claimed: &words[SPACING],
            finished: &words[2 * SPACING],
        })
    }

    /// Adds tasks, whose inputs must be written already.
    pub fn open(&self, tasks: u64) {
        self.opened.fetch_add(tasks, Release);
    }

    pub fn finish_one(&self) {
        self.finished.fetch_add(1, Release);
    }

    pub fn all_finished(&self) -> bool {
        self.finished.load(Acquire) == self.opened.load(Acquire)
    }

    /// The next task, once it may start. None if all are finished, or after a long wait.
    pub fn claim(&self, phase_size: u64) -> Option<u64> {
        let started = Instant::now();
        while !self.all_finished() {
            let task = self.claimed.load(Acquire);
            if task < self.opened.load(Acquire)
                && task - task % phase_size <= self.finished.load(Acquire)
            {
                if self
                    .claimed
                    .compare_exchange(task, task + 1, AcqRel, Acquire)
                    .is_ok()
                {
                    return Some(task);
                }
                continue;
            }
            match started.elapsed() {
                waited if waited < SPIN => std::hint::spin_loop(),
                waited if waited < YIELD => std::thread::yield_now(),
                waited if waited < PATIENCE => std::thread::sleep(SPIN),
                _ => break,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn each_task_runs_once_and_after_the_last_phase() {
        let words: Vec<_> = (0..WORDS).map(|_| AtomicU64::new(0)).collect();
        let (tickets, order) = (Tickets::new(&words).unwrap(), Mutex::new(Vec::new()));
        tickets.open(3000);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while !tickets.all_finished() {
                        if let Some(task) = tickets.claim(3) {
                            std::thread::yield_now();
                            order.lock().unwrap().push(task);
                            tickets.finish_one();
                        }
                    }
                });
            }
        });
        let mut order = order.into_inner().unwrap();
        assert!(order.is_sorted_by_key(|task| task / 3));
        order.sort_unstable();
        assert!(order.into_iter().eq(0..3000));
    }
}
