//! Means with 95 % confidence intervals.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};
use statrs::distribution::{ContinuousCDF, StudentsT};
use tidescale_kernel::Moments;

use crate::{ReportError, format};

/// A mean and its 95 % interval by Student's t. It displays as `mean ± half-width`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean, which is NaN without samples.
    pub mean: f64,
    /// Half of the interval's width. One sample has none, and nor has a mean that is not finite.
    pub half_width: Option<f64>,
    /// How many samples there were.
    pub n: usize,
}

impl Estimate {
    /// The mean of independent samples.
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let samples: Vec<f64> = samples.into_iter().collect();
        let (n, sum) = (samples.len(), samples.iter().sum::<f64>());
        if n < 2 || !sum.is_finite() {
            return Self { mean: sum / n as f64, half_width: None, n };
        }
        let moments: Moments = samples.into_iter().collect();
        let half_width = t_975((n - 1) as f64) * (moments.variance() / n as f64).sqrt();
        Self { mean: moments.mean(), half_width: Some(half_width), n }
    }

    /// The mean of `a - b` over pairs that share a seed or a trace.
    pub fn paired(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::of(pairs.into_iter().map(|(a, b)| a - b))
    }

    /// The mean over two crossed random factors, such as `values[trace][training_seed]`, with an
    /// interval that covers new draws of both.
    ///
    /// The variance comes from a two-way ANOVA's components, of which a negative one counts as
    /// zero, and the degrees of freedom are Satterthwaite's. A factor with one level adds nothing,
    /// and the interval then covers only the other.
    pub fn crossed(values: &[impl AsRef<[f64]>]) -> Result<Self, ReportError> {
        let rows: Vec<&[f64]> = values.iter().map(AsRef::as_ref).collect();
        let width = rows.first().map_or(0, |row| row.len());
        if rows.iter().any(|row| row.len() != width) {
            return Err(ReportError::Shape("crossed factors need a value for every combination".to_owned()));
        }
        let pooled = Self::of(rows.concat());
        if rows.len() < 2 || width < 2 || pooled.half_width.is_none() {
            return Ok(pooled);
        }
        Ok(Self { half_width: Some(crossed_half_width(&rows, pooled.mean)), ..pooled })
    }

    /// [`Self::crossed`] of `a - b`. A row of `b` may hold one value for all of `a`'s columns, as
    /// a heuristic does, which has no training seed.
    pub fn crossed_paired(a: &[impl AsRef<[f64]>], b: &[impl AsRef<[f64]>]) -> Result<Self, ReportError> {
        let rows = || a.iter().zip(b).map(|(a, b)| (a.as_ref(), b.as_ref()));
        if a.len() != b.len() || rows().any(|(a, b)| a.len() != b.len() && b.len() != 1) {
            return Err(ReportError::Shape("a paired difference needs a partner for every value".to_owned()));
        }
        let differences: Vec<Vec<f64>> =
            rows().map(|(a, b)| a.iter().zip(b.iter().cycle()).map(|(a, b)| a - b).collect()).collect();
        Self::crossed(&differences)
    }

    /// The interval's lower and upper ends.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.half_width.map(|half_width| (self.mean - half_width, self.mean + half_width))
    }

    /// Whether there is an interval and all of it is below `value`.
    pub fn is_below(&self, value: f64) -> bool {
        self.interval().is_some_and(|(_, high)| high < value)
    }

    /// Whether there is an interval and all of it is above `value`.
    pub fn is_above(&self, value: f64) -> bool {
        self.interval().is_some_and(|(low, _)| low > value)
    }

    /// Whether the samples differ. Samples that are all the same show no uncertainty, and so no certainty either.
    pub fn varies(&self) -> bool {
        self.half_width.is_some_and(|width| width > 0.0)
    }

    /// Of a paired difference: `lower`, `higher` or `unclear`. None unless it [`varies`](Self::varies).
    pub fn verdict(&self) -> Option<&'static str> {
        self.varies().then(|| match (self.is_below(0.0), self.is_above(0.0)) {
            (true, _) => "lower",
            (_, true) => "higher",
            _ => "unclear",
        })
    }

    /// The same estimate in another unit.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, half_width: self.half_width.map(|width| width * factor.abs()), ..self }
    }

    /// `mean ± half-width`, each through `show`, such as [`format::dollars`]. Only the mean, unless it
    /// [`varies`](Self::varies).
    pub fn format_with(&self, show: impl Fn(f64) -> String) -> String {
        match self.half_width.filter(|_| self.varies()) {
            Some(half_width) => format!("{} ± {}", show(self.mean), show(half_width).trim_start_matches('+')),
            None => show(self.mean),
        }
    }

    /// Sets `NAME` and, with several samples, `NAME_ci95`. What is not finite becomes null.
    pub fn insert_into(&self, object: &mut Map<String, Value>, name: &str) {
        object.insert(name.to_owned(), self.mean.into());
        if self.n > 1 {
            object.insert(format!("{name}_ci95"), self.half_width.into());
        }
    }

    /// As [`Self::insert_into`], and a whole count is written without a fraction.
    #[doc(hidden)]
    pub fn insert_count_into(&self, object: &mut Map<String, Value>, name: &str) {
        self.insert_into(object, name);
        if self.mean.fract() == 0.0 {
            object.insert(name.to_owned(), (self.mean as u64).into());
        }
    }
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Self {
        Self { mean: value, half_width: None, n: 1 }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spread = self
            .half_width
            .filter(|_| self.varies())
            .map(|half_width| format!(" ± {}", format::significant(half_width, 2)));
        write!(formatter, "{}{}", format::significant(self.mean, 3), spread.unwrap_or_default())
    }
}

fn crossed_half_width(rows: &[&[f64]], mean: f64) -> f64 {
    let (height, width) = (rows.len() as f64, rows[0].len() as f64);
    let row_effects: Vec<f64> = rows.iter().map(|row| row.iter().sum::<f64>() / width - mean).collect();
    let column_effects: Vec<f64> =
        (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).sum::<f64>() / height - mean).collect();
    let mut residual_squares = 0.0;
    for (row, row_effect) in rows.iter().zip(&row_effects) {
        for (value, column_effect) in row.iter().zip(&column_effects) {
            residual_squares += (value - mean - row_effect - column_effect).powi(2);
        }
    }
    let residual_freedom = (height - 1.0) * (width - 1.0);
    let residual = residual_squares / residual_freedom;

    // The mean's variance is (MS_rows + MS_columns - MS_residual) / n. A factor whose mean square
    // is below the residual's is replaced by it.
    let (mut total, mut uncertainty, mut residual_weight) = (0.0, 0.0, -1.0);
    for (effects, repeats) in [(row_effects, width), (column_effects, height)] {
        let freedom = (effects.len() - 1) as f64;
        let mean_square = repeats * effects.iter().map(|effect| effect * effect).sum::<f64>() / freedom;
        if mean_square > residual {
            total += mean_square;
            uncertainty += mean_square * mean_square / freedom;
        } else {
            residual_weight += 1.0;
        }
    }
    total += residual_weight * residual;
    uncertainty += (residual_weight * residual).powi(2) / residual_freedom;
    // The subtraction can push Satterthwaite's figure below what either factor has alone.
    let freedom = (total * total / uncertainty).max(height.min(width) - 1.0);
    t_975(freedom) * (total / (height * width)).sqrt()
}

fn t_975(freedom: f64) -> f64 {
    // Past this the quantile changes only in its fifth digit, and the inversion loses accuracy.
    const MOST_FREEDOM: f64 = 1e5;
    StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).map_or(f64::NAN, |student| student.inverse_cdf(0.975))
}
