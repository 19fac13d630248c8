//! Index arrays that let numpy sum gradient rows by node with dense operations alone.

/// Updating a node's vectors costs about as much as gathering and adding this many gradients.
const UPDATE_COST: usize = 4;

/// The distinct ids, in buckets of those that occur about equally often.
#[derive(Default)]
pub struct Groups {
    pub ids: Vec<i64>,
    /// For each bucket a `depth` x `count` matrix, whose column j lists where the bucket's j-th
    /// id occurs, filled up with the blank place.
    pub places: Vec<i64>,
    /// The `depth` and `count` of each bucket.
    pub buckets: Vec<[i64; 2]>,
    /// Where each part starts in `buckets`, `ids` and `places`, and where the last one ends.
    pub starts: Vec<[i64; 3]>,
}

impl Groups {
    fn add_bucket(&mut self, depth: usize, runs: &[&[(u32, u32)]], blank: usize) {
        let first = self.places.len();
        self.places.resize(first + depth * runs.len(), blank as i64);
        for (column, run) in runs.iter().enumerate() {
            self.ids.push(i64::from(run[0].0));
            for (level, pair) in run.iter().enumerate() {
                self.places[first + level * runs.len() + column] = i64::from(pair.1);
            }
        }
        self.buckets.push([depth as i64, runs.len() as i64]);
    }

    fn start_part(&mut self) {
        let lengths = [self.buckets.len(), self.ids.len(), self.places.len()];
        self.starts.push(lengths.map(|len| len as i64));
    }
}

/// Rounds up to 1, 2, 3, 4, 6, 8, 12, ...: few depths, and little padding.
fn depth_for(occurrences: usize) -> usize {
    let power = occurrences.next_power_of_two();
    if power >= 4 && occurrences <= power / 4 * 3 {
        power / 4 * 3
    } else {
        power
    }
}

/// `(id, place)` for each non-negative id, sorted by a stable radix sort.
fn sorted_places(ids: &[i32]) -> Vec<(u32, u32)> {
    const BITS: u32 = 11;
    let mut pairs: Vec<_> = ids
        .iter()
        .zip(0..)
        .filter(|(id, _)| **id >= 0)
        .map(|(&id, place)| (id as u32, place))
        .collect();
    let largest = pairs.iter().map(|pair| pair.0).max().unwrap_or(0);
    let mut sorted = pairs.clone();
    for shift in (0..u32::BITS - largest.leading_zeros()).step_by(BITS as usize) {
        let digit = |id: u32| (id >> shift) as usize % (1 << BITS);
        let mut next = [0; 1 << BITS];
        for pair in &pairs {
            next[digit(pair.0)] += 1;
        }
        let mut start = 0;
        for count in &mut next {
            start += std::mem::replace(count, start);
        }
        for &pair in &pairs {
            sorted[next[digit(pair.0)]] = pair;
            next[digit(pair.0)] += 1;
        }
        std::mem::swap(&mut pairs, &mut sorted);
    }
    pairs
}

/// Groups the places of `ids` by id, leaving out negative ids, in `parts` of about equal work.
/// The blank place is `ids.len()`. The number of parts changes no id's column.
pub fn group(ids: &[i32], parts: usize) -> Groups {
    let pairs = sorted_places(ids);
    // The depths in rising order have the indices 2 log2(depth), rounded up.
    let mut by_depth: [Vec<_>; 66] = std::array::from_fn(|_| Vec::new());
    let mut total = 0;
    for run in pairs.chunk_by(|a, b| a.0 == b.0) {
        let depth = depth_for(run.len());
        by_depth[2 * depth.ilog2() as usize + usize::from(!depth.is_power_of_two())].push(run);
        total += depth + UPDATE_COST;
    }
    let (mut groups, mut work) = (Groups::default(), 0);
    // The deepest come first, since they cannot be divided finely.
    for mut runs in by_depth.iter().rev().map(Vec::as_slice) {
        while let Some(run) = runs.first() {
            let depth = depth_for(run.len());
            while work >= total * groups.starts.len() / parts {
                groups.start_part();
            }
            let room = total * groups.starts.len() / parts - work;
            let taken;
            (taken, runs) = runs.split_at(room.div_ceil(depth + UPDATE_COST).min(runs.len()));
            groups.add_bucket(depth, taken, ids.len());
            work += taken.len() * (depth + UPDATE_COST);
        }
    }
    while groups.starts.len() <= parts {
        groups.start_part();
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_is_listed_once_under_its_id() {
        let ids: Vec<i32> = (0..20_000)
            .map(|i| (i * i) % 70_001 % (1 + i % 9000) - 1)
            .collect();
        for parts in [1, 7, 30_000] {
            let (groups, mut seen) = (group(&ids, parts), vec![-1; ids.len()]);
            let (mut listed, mut places) = (groups.ids.as_slice(), groups.places.iter());
            for &[depth, count] in &groups.buckets {
                let bucket = listed.split_off(..count as usize).unwrap();
                for &id in bucket.iter().cycle().take((depth * count) as usize) {
                    if let Some(seen) = seen.get_mut(*places.next().unwrap() as usize) {
                        assert_eq!(std::mem::replace(seen, id as i32), -1);
                    }
                }
            }
            assert_eq!((seen, groups.starts.len()), (ids.clone(), parts + 1));
            let distinct: std::collections::HashSet<_> = groups.ids.iter().collect();
            assert_eq!(distinct.len(), groups.starts[parts][1] as usize);
        }
    }
}
