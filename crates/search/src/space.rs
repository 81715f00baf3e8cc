//! What is searched: a range for each named setting.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tidescale_files::InputError;

use crate::Point;
use crate::point::{field, unfit};

/// Ranges by name. In TOML: `gamma = { linear = [0.9, 1.0] }`, `layers = { choice = [1, 2, 3] }`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Space(BTreeMap<String, Range>);

/// The values that one setting may take. Both ends are included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Range {
    /// One of these, in no order.
    Choice(Vec<Value>),
    /// A number between two ends.
    Linear(f64, f64),
    /// A positive number between two ends, each factor being as likely as another.
    Log(f64, f64),
    /// A whole number between two ends.
    Whole(i32, i32),
}

impl Space {
    /// A space with no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a setting.
    #[must_use]
    pub fn with(mut self, name: &str, range: Range) -> Self {
        self.0.insert(name.to_owned(), range);
        self
    }

    /// Adds a [`Range::Choice`].
    #[must_use]
    pub fn choice<V: Into<Value>>(self, name: &str, values: impl IntoIterator<Item = V>) -> Self {
        self.with(name, Range::Choice(values.into_iter().map(Into::into).collect()))
    }

    /// Adds a [`Range::Linear`].
    #[must_use]
    pub fn linear(self, name: &str, low: f64, high: f64) -> Self {
        self.with(name, Range::Linear(low, high))
    }

    /// Adds a [`Range::Log`].
    #[must_use]
    pub fn log(self, name: &str, low: f64, high: f64) -> Self {
        self.with(name, Range::Log(low, high))
    }

    /// Adds a [`Range::Whole`].
    #[must_use]
    pub fn whole(self, name: &str, low: i32, high: i32) -> Self {
        self.with(name, Range::Whole(low, high))
    }

    /// Every name with its range, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Range)> {
        self.0.iter().map(|(name, range)| (name.as_str(), range))
    }

    /// The values that `settings` has for this space's names: the inverse of [`Point::laid_over`].
    pub fn point_of(&self, settings: &impl Serialize) -> Result<Point, InputError> {
        let mut tree = serde_json::to_value(settings).map_err(|error| unfit(&error))?;
        self.0.keys().try_fold(Point::default(), |point, name| Ok(point.with(name, field(&mut tree, name)?.clone())))
    }

    /// The same space with each range of numbers cut to this share of itself, as near around `point` as its ends allow.
    #[doc(hidden)]
    #[must_use]
    pub fn around(&self, point: &Point, share: f64) -> Self {
        let cut = |name: &str, range: &Range| {
            let of_ends = match range {
                Range::Linear(..) => Range::Linear,
                Range::Log(..) => Range::Log,
                Range::Choice(_) | Range::Whole(..) => return None,
            };
            let low = (range.coordinate_of(point.0.get(name)?)? - share / 2.0).min(1.0 - share).max(0.0);
            Some(of_ends(range.value_at(low).as_f64()?, range.value_at((low + share).min(1.0)).as_f64()?))
        };
        Self(self.iter().map(|(name, range)| (name.to_owned(), cut(name, range).unwrap_or(range.clone()))).collect())
    }

    pub(crate) fn check(&self) -> Result<(), InputError> {
        if self.0.is_empty() {
            return Err(InputError::new("there is nothing to search", "give at least one setting a range"));
        }
        self.iter().try_for_each(|(name, range)| {
            let (holds, wanted) = match *range {
                Range::Choice(ref values) => (!values.is_empty(), "at least one value"),
                Range::Linear(low, high) => (low < high && (high - low).is_finite(), "a low end below the high end"),
                Range::Log(low, high) => (0.0 < low && low < high && high.is_finite(), "positive ends, the low first"),
                Range::Whole(low, high) => (low <= high, "a low end that is not above the high end"),
            };
            InputError::unless(holds, name, format_args!("{range:?}"), wanted)
        })
    }
}

/// The estimators see a coordinate from 0 up to, but not including, [`Range::extent`].
impl Range {
    pub(crate) fn extent(&self) -> f64 {
        match self {
            Self::Choice(values) => values.len() as f64,
            _ => 1.0,
        }
    }

    pub(crate) fn value_at(&self, coordinate: f64) -> Value {
        match *self {
            Self::Choice(ref values) => values[coordinate as usize].clone(),
            Self::Linear(low, high) => rounded(low + coordinate * (high - low), high - low).clamp(low, high).into(),
            Self::Log(low, high) => {
                let value = low * (high / low).powf(coordinate);
                rounded(value, value.min(high - low)).clamp(low, high).into()
            }
            Self::Whole(low, high) => (i64::from(low) + (coordinate * count(low, high)) as i64).into(),
        }
    }

    /// None for a value outside the range.
    pub(crate) fn coordinate_of(&self, value: &Value) -> Option<f64> {
        let share = match *self {
            Self::Choice(ref values) => {
                let same = |choice: &Value| choice == value || choice.is_number() && choice.as_f64() == value.as_f64();
                return values.iter().position(same).map(|index| index as f64);
            }
            Self::Linear(low, high) => (value.as_f64()? - low) / (high - low),
            Self::Log(low, high) => (value.as_f64()? / low).ln() / (high / low).ln(),
            Self::Whole(low, high) => (value.as_f64()? - f64::from(low) + 0.5) / count(low, high),
        };
        (0.0..=1.0).contains(&share).then(|| share.min(1.0_f64.next_down()))
    }
}

fn count(low: i32, high: i32) -> f64 {
    f64::from(high) - f64::from(low) + 1.0
}

/// To about a ten-thousandth of `scale`, so that the settings found are fit for people to read.
fn rounded(value: f64, scale: f64) -> f64 {
    let decimals = (4.0 - scale.log10().ceil()).clamp(0.0, 300.0) as usize;
    format!("{value:.decimals$}").parse().unwrap_or(value)
}
