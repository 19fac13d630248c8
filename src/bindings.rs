//! The Python module `walkvec._core`. Only contiguous arrays and scalars cross, in structs whose
//! fields are read by name from those of `walkvec.walks`.

use std::cell::Cell;

use numpy::{
    Element, IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
    PyReadwriteArray3, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result, require};
use crate::graph::Graph;
use crate::pool::Pool;
use crate::tally::{Source, Thinning};
use crate::walker::{Job, Model, SamplerKind};
use crate::{grouping, roles, tally, walker};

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
        model: WalkModel,
        sampler: &Sampler,
        threads: usize,
    ) -> PyResult<Self> {
        let graph = graph.graph(py)?;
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
            walker::Walker::new(graph, model, sampler, pool).map(Self)
        })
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
fn join(
    py: Python,
    walks: PyReadonlyArray2<i32>,
    keep: PyReadonlyArray1<f32>,
    seed: u64,
) -> PyResult<Tokens> {
    let (length, walks, keep) = (row_length(&*walks)?, walks.as_slice()?, keep.as_slice()?);
    let tokens = py.detach(|| tally::join(walks, length, Thinning { keep, seed }))?;
    Ok(Tokens {
        nodes: tokens.nodes.into_pyarray(py).unbind(),
        walks: tokens.walks.into_pyarray(py).unbind(),
    })
}

#[pyclass(frozen, get_all, module = "walkvec._core")]
struct Bucket {
    ids: Py<PyArray1<i64>>,
    places: Py<PyArray1<i64>>,
}

#[pyfunction]
fn group(py: Python, ids: PyReadonlyArray1<i32>) -> PyResult<Vec<Bucket>> {
    let ids = ids.as_slice()?;
    require(ids.len() < u32::MAX as usize, "too many ids to group")?;
    let buckets = py.detach(|| grouping::group(ids)).into_iter();
    Ok(buckets
        .map(|bucket| Bucket {
            ids: bucket.ids.into_pyarray(py).unbind(),
            places: bucket.places.into_pyarray(py).unbind(),
        })
        .collect())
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
        Bucket, Sampler, Tokens, Walker, census, count_pairs, fill, fill_wide, group, join,
        role_distances,
    };

    #[pymodule_export]
    const MAX_WALK_LENGTH: usize = crate::walker::MAX_WALK_LENGTH;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
