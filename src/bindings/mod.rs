//! The Python module `walkvec._core`. Only contiguous arrays and scalars cross, in structs whose
//! fields are read by name from those of `walkvec.walks`.

mod neighbours;

use std::cell::Cell;
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;

use numpy::ndarray::Array2;
use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyReadwriteArray2, PyReadwriteArray3, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result, require};
use crate::graph::Graph;
use crate::pool::Pool;
use crate::sampler::States;
use crate::tally::{Source, Thinning};
use crate::walker::{Job, Model, SamplerKind};
use crate::{grouping, roles, tickets, walker};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(rule) => PyValueError::new_err(rule),
            Error::OutOfMemory(bytes) => {
                PyMemoryError::new_err(format!("could not allocate {} MB", bytes / 1_000_000))
            }
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        }
    }
}

/// Runs `work` without the GIL, and raises what a signal handler raises meanwhile.
fn detached<T: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce(&Pool) -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let raised = Cell::new(None);
        let interrupted = || {
            let outcome = Python::try_attach(|py| py.check_signals());
            let error = outcome.and_then(PyResult::err);
            error.map(|error| raised.set(Some(error))).is_some()
        };
        let outcome = work(&Pool {
            threads,
            interrupted: &interrupted,
        });
        raised.take().map_or_else(|| Ok(outcome?), Err)
    })
}

/// `as_slice` also accepts Fortran order, which would be read transposed.
fn row_length<'py>(array: &impl PyUntypedArrayMethods<'py>) -> Result<usize> {
    require(array.is_c_contiguous(), "arrays must be C-contiguous")?;
    Ok(array.shape().last().copied().unwrap_or(0))
}

#[derive(FromPyObject)]
struct Adjacency<'py> {
    offsets: PyReadonlyArray1<'py, u32>,
    targets: PyReadonlyArray1<'py, u32>,
    weights: PyReadonlyArray1<'py, f64>,
}

impl Adjacency<'_> {
    /// Copies and checks the arrays without the GIL.
    fn graph(&self, py: Python) -> PyResult<Graph> {
        let (offsets, targets) = (self.offsets.as_slice()?, self.targets.as_slice()?);
        let weights = self.weights.as_slice()?;
        Ok(py.detach(|| Graph::new(offsets, targets, weights))?)
    }
}

#[derive(FromPyObject)]
struct StateLinks<'py> {
    entries: PyReadonlyArray1<'py, u32>,
    arrivals: PyReadonlyArray1<'py, u32>,
    first_choice: u32,
}

impl StateLinks<'_> {
    fn states(&self, graph: &Graph) -> PyResult<States> {
        let (entries, arrivals) = (self.entries.as_slice()?, self.arrivals.as_slice()?);
        Ok(States::new(
            graph.rows(),
            entries,
            arrivals,
            self.first_choice,
        )?)
    }
}

#[derive(FromPyObject)]
enum PerNode<'py> {
    Each(PyReadonlyArray1<'py, f64>),
    All(f64),
}

impl PerNode<'_> {
    fn as_slice(&self) -> PyResult<&[f64]> {
        Ok(match self {
            Self::Each(values) => values.as_slice()?,
            Self::All(value) => std::slice::from_ref(value),
        })
    }
}

#[derive(FromPyObject)]
struct WalkModel<'py> {
    p: PerNode<'py>,
    q: PerNode<'py>,
    extended: bool,
    gamma: f64,
    restart: f64,
}

#[pyclass(frozen, module = "walkvec._core")]
enum Sampler {
    FirstOrder,
    Alias,
    Rejection,
}

#[pyclass(frozen, module = "walkvec._core")]
struct Walker(walker::Walker);

#[pymethods]
impl Walker {
    #[new]
    fn new(
        py: Python,
        graph: Adjacency,
        links: Option<StateLinks>,
        model: WalkModel,
        sampler: &Sampler,
        threads: usize,
    ) -> PyResult<Self> {
        let graph = graph.graph(py)?;
        let states = links.map(|links| links.states(&graph)).transpose()?;
        let model = Model {
            p: model.p.as_slice()?,
            q: model.q.as_slice()?,
            gamma: model.extended.then_some(model.gamma),
            restart: model.restart,
        };
        let sampler = match sampler {
            Sampler::FirstOrder => SamplerKind::FirstOrder,
            Sampler::Alias => SamplerKind::Alias,
            Sampler::Rejection => SamplerKind::Rejection,
        };
        detached(py, threads, |pool| {
            walker::Walker::new(graph, states, model, sampler, pool).map(Self)
        })
    }

    fn note_edges(&self, py: Python, threads: usize) -> PyResult<()> {
        detached(py, threads, |pool| self.0.note_edges(pool))
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        previous: Option<u32>,
        node: u32,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.probabilities(previous, node)?.into_pyarray(py))
    }
}

#[derive(FromPyObject)]
struct WalkJob<'py> {
    walker: Bound<'py, Walker>,
    starts: PyReadonlyArray1<'py, i32>,
    n_walks: u64,
    length: usize,
    seed: u64,
}

#[derive(FromPyObject)]
struct PlannedWalks<'py> {
    job: WalkJob<'py>,
    first: u64,
    size: usize,
    stride: u64,
}

impl PlannedWalks<'_> {
    fn walker(&self) -> &walker::Walker {
        &self.job.walker.get().0
    }

    fn job(&self) -> PyResult<Job<'_>> {
        Ok(Job {
            starts: self.job.starts.as_slice()?,
            seed: self.job.seed,
            length: self.job.length,
            first: self.first,
            stride: self.stride,
            total: self.job.n_walks,
        })
    }

    fn fill<T: Element + Send>(
        &self,
        py: Python,
        mut walks: PyReadwriteArray2<T>,
        threads: usize,
        fill: fn(&walker::Walker, Job, &mut [T], &Pool) -> Result<()>,
    ) -> PyResult<()> {
        require(
            (walks.shape()[0], row_length(&**walks)?) == (self.size, self.job.length),
            "the array must have the shape of the planned walks",
        )?;
        let (walker, job, walks) = (self.walker(), self.job()?, walks.as_slice_mut()?);
        detached(py, threads, |pool| fill(walker, job, walks, pool))
    }
}

#[pyfunction]
fn fill(
    py: Python,
    planned: PlannedWalks,
    walks: PyReadwriteArray2<i32>,
    threads: usize,
) -> PyResult<()> {
    planned.fill(py, walks, threads, walker::Walker::fill)
}

#[pyfunction]
fn fill_wide(
    py: Python,
    planned: PlannedWalks,
    walks: PyReadwriteArray2<i64>,
    threads: usize,
) -> PyResult<()> {
    planned.fill(py, walks, threads, walker::Walker::fill_wide)
}

#[derive(FromPyObject)]
enum SourceArguments<'py> {
    Planned(PlannedWalks<'py>),
    Stored {
        walks: PyReadonlyArray2<'py, i32>,
        first: u64,
    },
}

impl SourceArguments<'_> {
    fn source(&self) -> PyResult<Source<'_>> {
        Ok(match self {
            Self::Stored { walks, first } => Source::Given {
                length: row_length(&**walks)?,
                walks: walks.as_slice()?,
                first: *first,
            },
            Self::Planned(planned) => Source::Walked {
                walker: planned.walker(),
                job: planned.job()?,
                count: planned.size,
            },
        })
    }
}

#[pyfunction]
fn count_pairs(
    py: Python,
    source: SourceArguments,
    window: u32,
    keep: Option<PyReadonlyArray1<f32>>,
    seed: u64,
    mut counts: PyReadwriteArray3<u32>,
    threads: usize,
) -> PyResult<u64> {
    let (source, nodes) = (source.source()?, row_length(&**counts)?);
    let keep = keep.as_ref().map(|keep| keep.as_slice()).transpose()?;
    let thinning = keep.map(|keep| Thinning { keep, seed });
    let counts = counts.as_slice_mut()?;
    detached(py, threads, |pool| {
        source.count_pairs(nodes, window, thinning, counts, pool)
    })
}

#[pyfunction]
fn census(
    py: Python,
    source: SourceArguments,
    window: u32,
    mut totals: PyReadwriteArray3<u64>,
    threads: usize,
) -> PyResult<u64> {
    require(row_length(&**totals)? == 3, "totals need three columns")?;
    let (source, nodes) = (source.source()?, totals.shape()[1]);
    let totals = totals.as_slice_mut()?.as_chunks_mut().0;
    detached(py, threads, |pool| {
        source.census(nodes, window, totals, pool)
    })
}

#[pyclass(frozen, get_all, module = "walkvec._core")]
struct Tokens {
    nodes: Py<PyArray1<i32>>,
    walks: Py<PyArray1<i32>>,
}

#[pyfunction]
fn segments(
    py: Python,
    walks: PyReadonlyArray2<i32>,
    keep: PyReadonlyArray1<f32>,
    seed: u64,
    segment: u32,
) -> PyResult<Tokens> {
    let (length, walks, keep) = (row_length(&*walks)?, walks.as_slice()?, keep.as_slice()?);
    let tokens =
        py.detach(|| crate::segments::segments(walks, length, Thinning { keep, seed }, segment))?;
    Ok(Tokens {
        nodes: tokens.nodes.into_pyarray(py).unbind(),
        walks: tokens.walks.into_pyarray(py).unbind(),
    })
}

#[pyclass(frozen, get_all, module = "walkvec._core")]
struct Groups {
    ids: Py<PyArray1<i64>>,
    places: Py<PyArray1<i64>>,
    buckets: Py<PyArray2<i64>>,
    starts: Py<PyArray2<i64>>,
}

fn to_matrix<const N: usize>(py: Python, rows: Vec<[i64; N]>) -> Py<PyArray2<i64>> {
    Array2::from(rows).into_pyarray(py).unbind()
}

#[pyfunction]
fn group(py: Python, ids: PyReadonlyArray1<i32>, parts: usize) -> PyResult<Groups> {
    let ids = ids.as_slice()?;
    require(
        ids.len() < 1 << 31 && (1..1 << 20).contains(&parts),
        "there must be under 2^31 ids, in under 2^20 parts",
    )?;
    let groups = py.detach(|| grouping::group(ids, parts));
    Ok(Groups {
        ids: groups.ids.into_pyarray(py).unbind(),
        places: groups.places.into_pyarray(py).unbind(),
        buckets: to_matrix(py, groups.buckets),
        starts: to_matrix(py, groups.starts),
    })
}

/// A worker's view of the counters in a shared array, which nothing else may touch.
#[pyclass(frozen, module = "walkvec._core")]
struct Tickets {
    counters: Py<PyArray1<u64>>,
    phase_size: NonZeroU64,
}

impl Tickets {
    fn shared(&self, py: Python) -> Result<tickets::Tickets<'_>> {
        let array = self.counters.bind(py);
        let words = array.data().cast::<AtomicU64>();
        require(
            array.is_c_contiguous() && words.is_aligned(),
            "the counters must be contiguous and aligned",
        )?;
        // SAFETY: the array is contiguous and aligned, `self` keeps it alive, and every access to
        // it is atomic, as all go through this class. Safe Rust cannot view memory that other
        // processes share as atomics. Suite `threads` shows what they gain.
        tickets::Tickets::new(unsafe { std::slice::from_raw_parts(words, array.len()) })
    }
}

#[pymethods]
impl Tickets {
    #[classattr]
    const WORDS: usize = tickets::WORDS;

    #[new]
    fn new(counters: Py<PyArray1<u64>>, phase_size: NonZeroU64) -> Self {
        Self {
            counters,
            phase_size,
        }
    }

    fn open(&self, py: Python, phases: u32) -> PyResult<()> {
        let tasks = self.phase_size.get().saturating_mul(phases.into());
        self.shared(py)?.open(tasks);
        Ok(())
    }

    fn all_finished(&self, py: Python) -> PyResult<bool> {
        Ok(self.shared(py)?.all_finished())
    }

    /// Reports the caller's last task as finished if it had one, and waits for its next.
    fn claim(&self, py: Python, had_task: bool) -> PyResult<Option<u64>> {
        let tickets = self.shared(py)?;
        if had_task {
            tickets.finish_one();
        }
        Ok(py.detach(|| tickets.claim(self.phase_size.get())))
    }
}

#[pyfunction]
fn role_distances(
    py: Python,
    graph: Adjacency,
    pairs: PyReadonlyArray2<u32>,
    mut distances: PyReadwriteArray2<f32>,
    threads: usize,
) -> PyResult<()> {
    require(row_length(&*pairs)? == 2, "pairs need two columns")?;
    let graph = graph.graph(py)?;
    let (pairs, layers) = (pairs.as_slice()?.as_chunks().0, row_length(&**distances)?);
    let distances = distances.as_slice_mut()?;
    detached(py, threads, |pool| {
        roles::distances(graph.rows(), pairs, layers, distances, pool)
    })
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        Groups, Sampler, Tickets, Tokens, Walker, census, count_pairs, fill, fill_wide, group,
        role_distances, segments,
    };

    #[pymodule_export]
    use super::neighbours::{NeighbourSampler, Sample};

    #[pymodule_export]
    const MAX_WALK_LENGTH: usize = crate::walker::MAX_WALK_LENGTH;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
