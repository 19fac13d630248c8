//! Index arrays that let numpy sum gradient rows by node with dense operations alone.

/// The rows in one bucket: enough that numpy's threads seldom wait for the GIL.
const BUCKET_ROWS: usize = 4096;

/// Ids that occur about equally often. `places` is a `depth` x `ids.len()` matrix
/// whose column `j` lists where `ids[j]` occurs, filled up with the blank row.
pub struct Bucket {
    pub ids: Vec<i64>,
    pub places: Vec<i64>,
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

/// Groups the places of `ids` by id, leaving out negative ids. The blank row is `ids.len()`.
pub fn group(ids: &[i32]) -> Vec<Bucket> {
    let pairs = sorted_places(ids);
    let mut by_depth = std::collections::BTreeMap::<usize, Vec<_>>::new();
    for run in pairs.chunk_by(|a, b| a.0 == b.0) {
        by_depth.entry(depth_for(run.len())).or_default().push(run);
    }
    let mut buckets = Vec::new();
    for (depth, runs) in by_depth {
        for runs in runs.chunks(BUCKET_ROWS.div_ceil(depth.min(4))) {
            let mut places = vec![ids.len() as i64; depth * runs.len()];
            for (column, run) in runs.iter().enumerate() {
                for (level, pair) in run.iter().enumerate() {
                    places[level * runs.len() + column] = i64::from(pair.1);
                }
            }
            let ids = runs.iter().map(|run| i64::from(run[0].0)).collect();
            buckets.push(Bucket { ids, places });
        }
    }
    buckets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_is_listed_once_under_its_id() {
        let ids: Vec<i32> = (0..20_000)
            .map(|i| (i * i) % 70_001 % (1 + i % 9000) - 1)
            .collect();
        let mut seen = vec![-1; ids.len()];
        let mut listed = std::collections::HashSet::new();
        for bucket in group(&ids) {
            assert!(bucket.ids.iter().all(|&id| listed.insert(id)));
            for (&row, &id) in bucket.places.iter().zip(bucket.ids.iter().cycle()) {
                if let Some(seen) = seen.get_mut(row as usize) {
                    assert_eq!(std::mem::replace(seen, id as i32), -1);
                }
            }
        }
        assert_eq!(seen, ids);
    }
}
