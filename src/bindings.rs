//! The Python module `walkvec._core`. Only contiguous arrays and scalars cross.

use std::cell::Cell;

use numpy::{
    Element, IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
    PyReadwriteArray3, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::bias::Bias;
use crate::crew::Crew;
use crate::error::{Error, Result, require};
use crate::graph::Graph;
use crate::tally::{Source, Thinning};
use crate::walker::Job;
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
    work: impl FnOnce(&Crew) -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let raised = Cell::new(None);
        let interrupted = || {
            let outcome = Python::try_attach(|py| py.check_signals());
            let error = outcome.and_then(PyResult::err);
            error.map(|error| raised.set(Some(error))).is_some()
        };
        let outcome = work(&Crew {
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

fn to_numpy<T: Element>(py: Python<'_>, values: Vec<T>) -> Vector<'_, T> {
    values.into_pyarray(py)
}

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// Starts, seed, walk length, first walk, stride and total, as in `Job`.
type JobArguments<'py> = (PyReadonlyArray1<'py, i32>, u64, usize, u64, u64, u64);

fn job<'a>(arguments: &'a JobArguments) -> PyResult<Job<'a>> {
    let &(ref starts, seed, length, first, stride, total) = arguments;
    Ok(Job {
        starts: starts.as_slice()?,
        seed,
        length,
        first,
        stride,
        total,
    })
}

#[pyclass(frozen, module = "walkvec._core")]
struct Walker(walker::Walker);

#[pymethods]
impl Walker {
    #[new]
    #[allow(clippy::too_many_arguments)]
    fn new(
        py: Python,
        offsets: PyReadonlyArray1<u32>,
        targets: PyReadonlyArray1<u32>,
        weights: PyReadonlyArray1<f64>,
        p: PyReadonlyArray1<f64>,
        q: PyReadonlyArray1<f64>,
        gamma: Option<f64>,
        restart: f64,
        strategy: &str,
        threads: usize,
    ) -> PyResult<Self> {
        let (offsets, targets) = (offsets.as_slice()?, targets.as_slice()?);
        let (weights, p, q) = (weights.as_slice()?, p.as_slice()?, q.as_slice()?);
        detached(py, threads, |crew| {
            let graph = Graph::new(offsets, targets, weights)?;
            let bias = Bias::new(graph.rows(), p, q, gamma)?;
            walker::Walker::new(graph, bias, restart, strategy, crew).map(Self)
        })
    }

    fn fill(
        &self,
        py: Python,
        job: JobArguments,
        mut walks: PyReadwriteArray2<i32>,
        threads: usize,
    ) -> PyResult<()> {
        let job = self::job(&job)?;
        require(
            row_length(&**walks)? == job.length,
            "each row must hold one walk",
        )?;
        let walks = walks.as_slice_mut()?;
        detached(py, threads, |crew| self.0.fill(job, walks, crew))
    }

    fn fill_wide(
        &self,
        py: Python,
        job: JobArguments,
        mut walks: PyReadwriteArray2<i64>,
        threads: usize,
    ) -> PyResult<()> {
        let job = self::job(&job)?;
        require(
            row_length(&**walks)? == job.length,
            "each row must hold one walk",
        )?;
        let walks = walks.as_slice_mut()?;
        detached(py, threads, |crew| self.0.fill_wide(job, walks, crew))
    }

    fn probabilities<'py>(
        &self,
        py: Python<'py>,
        previous: Option<u32>,
        node: u32,
    ) -> PyResult<Vector<'py, f64>> {
        Ok(to_numpy(py, self.0.probabilities(previous, node)?))
    }
}

#[derive(FromPyObject)]
enum SourceArguments<'py> {
    Given(PyReadonlyArray2<'py, i32>, u64),
    Walked(Bound<'py, Walker>, JobArguments<'py>, usize),
}

impl SourceArguments<'_> {
    fn source(&self) -> PyResult<Source<'_>> {
        Ok(match self {
            Self::Given(walks, first) => Source::Given {
                length: row_length(&**walks)?,
                walks: walks.as_slice()?,
                first: *first,
            },
            Self::Walked(walker, arguments, rows) => Source::Walked {
                walker: &walker.get().0,
                job: job(arguments)?,
                rows: *rows,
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
    detached(py, threads, |crew| {
        source.count_pairs(nodes, window, thinning, counts, crew)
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
    detached(py, threads, |crew| {
        source.census(nodes, window, totals, crew)
    })
}

#[pyfunction]
fn join<'py>(
    py: Python<'py>,
    walks: PyReadonlyArray2<i32>,
    keep: PyReadonlyArray1<f32>,
    seed: u64,
) -> PyResult<(Vector<'py, i32>, Vector<'py, i32>)> {
    let (length, walks, keep) = (row_length(&*walks)?, walks.as_slice()?, keep.as_slice()?);
    let (nodes, rows) = py.detach(|| tally::join(walks, length, Thinning { keep, seed }))?;
    Ok((to_numpy(py, nodes), to_numpy(py, rows)))
}

#[pyfunction]
fn group<'py>(
    py: Python<'py>,
    ids: PyReadonlyArray1<i32>,
) -> PyResult<Vec<(Vector<'py, i64>, Vector<'py, i64>)>> {
    let ids = ids.as_slice()?;
    require(ids.len() < u32::MAX as usize, "too many ids to group")?;
    let buckets = py.detach(|| grouping::group(ids)).into_iter();
    Ok(buckets
        .map(|bucket| (to_numpy(py, bucket.ids), to_numpy(py, bucket.rows)))
        .collect())
}

#[pyfunction]
fn role_distances(
    py: Python,
    offsets: PyReadonlyArray1<u32>,
    targets: PyReadonlyArray1<u32>,
    pairs: PyReadonlyArray2<u32>,
    mut distances: PyReadwriteArray2<f32>,
    threads: usize,
) -> PyResult<()> {
    require(row_length(&*pairs)? == 2, "pairs need two columns")?;
    let graph = Graph::new(offsets.as_slice()?, targets.as_slice()?, &[])?;
    let (pairs, layers) = (pairs.as_slice()?.as_chunks().0, row_length(&**distances)?);
    let distances = distances.as_slice_mut()?;
    detached(py, threads, |crew| {
        roles::distances(graph.rows(), pairs, layers, distances, crew)
    })
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{Walker, census, count_pairs, group, join, role_distances};

    #[pymodule_export]
    const MAX_WALK_LENGTH: usize = crate::walker::MAX_WALK_LENGTH;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
