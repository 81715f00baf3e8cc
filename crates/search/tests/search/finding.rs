use serde::{Deserialize, Serialize};
use tidescale_kernel::Seed;
use tidescale_search::{Point, Search, Space};

use crate::Failure;

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn cube() -> Space {
    NAMES.iter().fold(Space::new(), |space, name| space.linear(name, -5.0, 5.0))
}

fn bowl(point: &Point) -> Result<f64, Failure> {
    NAMES.iter().zip(-2..).map(|(name, centre)| Ok((point.get::<f64>(name)? - f64::from(centre)).powi(2))).sum()
}

#[test]
fn tpe_beats_random_search_on_a_quadratic() {
    let total = |random_trials| -> f64 {
        let best = |seed| Search::new(cube(), 100, Seed(seed)).with_random_trials(random_trials).minimise(bowl);
        (0..8).map(|seed| best(seed).unwrap().best().unwrap().score.unwrap()).sum()
    };
    let (tpe, random) = (total(8), total(usize::MAX));
    assert!(tpe < random / 3.0, "TPE {tpe}, random search {random}");
}

#[test]
fn the_thread_count_changes_nothing() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Search::new(cube(), 30, Seed(1)).minimise(bowl).unwrap())
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn each_kind_of_range_is_searched_within_its_ends() {
    let space = Space::new().log("rate", 1e-6, 1.0).whole("layers", 1, 6).choice("kind", ["relu", "tanh", "linear"]);
    let score = |point: &Point| -> Result<f64, Failure> {
        let (rate, layers, kind): (f64, i32, String) = (point.get("rate")?, point.get("layers")?, point.get("kind")?);
        assert!((1e-6..=1.0).contains(&rate) && (1..=6).contains(&layers));
        Ok((rate.log10() + 4.0).abs() + f64::from(6 - layers) + if kind == "tanh" { 0.0 } else { 2.0 })
    };
    assert!(Search::new(space, 120, Seed(1)).minimise(score).unwrap().best().unwrap().score < Some(0.2));
}

#[test]
fn scores_that_are_not_finite_rank_last() {
    let score = |point: &Point| -> Result<f64, Failure> { Ok(point.get::<f64>("x")?.sqrt()) };
    let found = Search::new(Space::new().linear("x", -1.0, 1.0), 20, Seed(1)).minimise(score).unwrap();
    assert!(found.trials.iter().any(|trial| trial.score.is_none()));
    assert!(found.best().unwrap().point.get::<f64>("x").unwrap() >= 0.0);
}

#[test]
fn a_start_is_tried_first_and_laid_over_nested_settings() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Settings<T> {
        inner: T,
        kept: u32,
    }
    let settings = Settings { inner: Settings { inner: 7.0, kept: 1 }, kept: 2 };
    let space = Space::new().linear("inner.inner", 0.0, 1.0);
    let search = Search::new(space.clone(), 12, Seed(1)).starting_from(space.point_of(&settings).unwrap());
    let found = search.minimise(|point| Ok::<_, Failure>(-point.laid_over(&settings)?.inner.inner)).unwrap();
    assert_eq!(found.best().unwrap().point.laid_over(&settings).unwrap(), settings);
    let error = Point::default().with("inner.kep", 1).laid_over(&settings).unwrap_err();
    assert!(error.to_string().contains("did you mean `kept`"), "{error}");
}

#[test]
fn empty_and_reversed_ranges_are_refused() {
    let none: [f64; 0] = [];
    for space in [Space::new().linear("x", 1.0, 0.0), Space::new().log("x", 0.0, 1.0), Space::new().choice("x", none)] {
        let error = Search::new(space, 1, Seed(1)).minimise(bowl).unwrap_err();
        assert!(error.to_string().starts_with("`x`"), "{error}");
    }
}

#[test]
fn a_space_is_narrowed_around_a_point_and_within_its_ends() {
    let space = Space::new().linear("x", 0.0, 10.0).log("y", 1.0, 10_000.0).whole("n", 1, 9);
    let point = Point::default().with("x", 9.0).with("y", 100.0).with("n", 2);
    assert_eq!(space.around(&point, 0.5), Space::new().linear("x", 5.0, 10.0).log("y", 10.0, 1_000.0).whole("n", 1, 9));
}
