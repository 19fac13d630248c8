//! The second-order rule: how the previous node changes the odds of the next.

use std::hint::select_unpredictable as select;

use crate::error::{Result, require};
use crate::graph::Rows;
use crate::memory::Buffer;

/// The factors for going back, to a neighbour of the previous node, and further out.
/// They are scaled so that the larger of `near` and `far` is 1.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Factors {
    pub back: f64,
    pub near: f64,
    pub far: f64,
    /// The smaller of `near` and `far`.
    pub onward: f64,
}

impl Factors {
    #[inline(always)]
    pub fn of(&self, returns: bool, near: bool) -> f64 {
        *select(returns, &self.back, select(near, &self.near, &self.far))
    }
}

pub struct Bias {
    /// One entry for all nodes, or one for each.
    factors: Buffer<Factors>,
    /// node2vec+: the weight under which an edge of each node counts as noise. Else empty.
    noise: Buffer<f64>,
}

impl Bias {
    /// `p` and `q` each hold one value, or one for each node. `gamma` turns on node2vec+.
    pub fn new(rows: Rows, p: &[f64], q: &[f64], gamma: Option<f64>) -> Result<Self> {
        require(
            [p, q]
                .iter()
                .all(|x| x.len() == 1 || x.len() == rows.nodes()),
            "p and q need one value, or one for each node",
        )?;
        require(
            p.iter().chain(q).all(|x| (1e-100..=1e100).contains(x)),
            "p and q must be positive, between 1e-100 and 1e100",
        )?;
        require(gamma.is_none_or(f64::is_finite), "gamma must be finite")?;
        let mut factors = Buffer::zeroed(p.len().max(q.len()))?;
        for (factors, (p, q)) in factors
            .iter_mut()
            .zip(p.iter().cycle().zip(q.iter().cycle()))
        {
            let near = q.min(1.0);
            *factors = Factors {
                back: near / p,
                near,
                far: near / q,
                onward: near.min(near / q),
            };
        }
        // With equal weights no edge is noise, and node2vec+ is node2vec.
        let gamma = gamma.filter(|_| rows.weighted());
        let mut noise = Buffer::zeroed(gamma.map_or(0, |_| rows.nodes()))?;
        for (node, threshold) in (0..).zip(noise.iter_mut()) {
            *threshold = noise_threshold(rows, node, gamma.unwrap_or_default());
        }
        Ok(Self { factors, noise })
    }

    #[inline]
    pub fn rule(&self) -> Rule<'_> {
        Rule {
            factors: &self.factors,
            node_mask: if self.factors.len() == 1 { 0 } else { u32::MAX },
            noise: &self.noise,
        }
    }
}

/// The mean of a node's weights, plus `gamma` standard deviations.
fn noise_threshold(rows: Rows, node: u32, gamma: f64) -> f64 {
    let weights = &rows.weights[rows.edges(node)];
    if weights.is_empty() {
        return 0.0;
    }
    let [peak, total] = rows.scale(node);
    let mean = total / weights.len() as f64;
    let deviations = weights.iter().map(|weight| weight / peak - mean);
    let variance = deviations.map(|d| d * d).sum::<f64>() / weights.len() as f64;
    // An edge that weighs exactly the mean is not noise, however the sum was rounded.
    (mean + gamma * variance.sqrt()).max(0.0) * (1.0 - 1e-12) * peak
}

/// A borrowed `Bias`, cheap to use in a hot loop.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    factors: &'a [Factors],
    node_mask: u32,
    noise: &'a [f64],
}

impl Rule<'_> {
    #[inline(always)]
    pub fn at(&self, node: u32) -> &Factors {
        &self.factors[(node & self.node_mask) as usize]
    }

    #[inline]
    pub fn extended(&self) -> bool {
        !self.noise.is_empty()
    }

    /// Whether the bias ever depends on the neighbours of the previous node.
    pub fn needs_neighbours(&self) -> bool {
        self.factors.iter().any(|f| f.near != f.far)
    }

    /// Whether going back is ever the likeliest kind of step.
    pub fn favours_return(&self) -> bool {
        self.factors.iter().any(|f| f.back > 1.0)
    }

    pub fn smallest(&self) -> f64 {
        let least = self.factors.iter().map(|f| f.back.min(f.onward));
        least.fold(1.0, f64::min)
    }

    pub fn is_neutral(&self) -> bool {
        !self.favours_return() && self.smallest() == 1.0
    }

    /// The bias of a step from `node` along `edge`, after `previous`. `link` is the
    /// weight of the edge from `previous` to the step's target, or 0 without one.
    #[inline(always)]
    pub fn of(&self, rows: Rows, previous: u32, node: u32, edge: usize, link: f64) -> f64 {
        let &Factors {
            back,
            near,
            far,
            onward,
        } = self.at(node);
        let target = rows.targets[edge];
        let onward = if !self.extended() {
            select(link > 0.0, near, far)
        } else if link > 0.0 && link >= self.noise[target as usize] {
            near
        } else if rows.weights[edge] < self.noise[node as usize] {
            onward
        } else if link > 0.0 {
            far + (near - far) * (link / self.noise[target as usize])
        } else {
            far
        };
        select(target == previous, back, onward)
    }

    /// The unnormalised probability of a step from `node` along `edge`, after `previous`.
    pub fn mass(&self, rows: Rows, previous: u32, node: u32, edge: usize) -> f64 {
        let link = rows.weight_between(previous, rows.targets[edge]);
        rows.share(node, rows.weight(edge)) * self.of(rows, previous, node, edge, link)
    }
}
