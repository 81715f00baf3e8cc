//! Measured times, as few enough to stand in a plan.

use tidescale_kernel::Span;

/// A plan's `run_time` if all times are alike, and else its `run_times`.
pub(crate) struct RunTimes {
    pub single: Option<Span>,
    pub samples: Vec<Span>,
}

impl RunTimes {
    /// The means of at most `most` equal parts of the sorted times, which keeps their mean and their tail.
    pub fn of(mut nanos: Vec<u64>, most: usize) -> Self {
        nanos.sort_unstable();
        let (count, parts) = (nanos.len(), nanos.len().min(most));
        let mut means = vec![0.0; parts];
        // In units of which a time has `parts`, and a part has `count`.
        for (place, &time) in nanos.iter().enumerate() {
            let (start, end) = (place * parts, (place + 1) * parts);
            let part = start / count;
            let within = end.min((part + 1) * count) - start;
            means[part] += time as f64 * within as f64 / count as f64;
            if within < parts {
                means[part + 1] += time as f64 * (parts - within) as f64 / count as f64;
            }
        }
        let samples: Vec<Span> = means.into_iter().map(|mean| Span::from_nanos(crate::rounded(mean) as u64)).collect();
        if samples.first() == samples.last() {
            return Self { single: Some(samples.first().copied().unwrap_or_default()), samples: Vec::new() };
        }
        Self { single: None, samples }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_on_the_border_counts_for_both_parts() {
        let halves = RunTimes::of(vec![900, 0, 300], 2).samples;
        assert_eq!(halves, [100, 700].map(Span::from_nanos));
    }
}
