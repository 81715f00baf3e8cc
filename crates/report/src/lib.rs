//! Result tables, paired statistics, SVG charts and offline HTML reports.
//!
//! | to get | use |
//! |---|---|
//! | tidy CSV and Parquet | [`Table`] |
//! | a table for people, in a terminal or a page | [`DisplayTable`] and [`format`](mod@format) |
//! | means with 95 % intervals | [`Estimate`] |
//! | SVG | [`Chart`] and [`Series`] |
//! | `report.html` | [`Page`], [`Figure`] and [`Claim`] |
//! | `manifest.json` | [`Manifest`] |
//!
//! ```
//! use tidescale_report::{Chart, DisplayTable, Estimate, Figure, Page, Series, Table, cells, format};
//!
//! let bills = [12.0, 13.0, 14.0];
//! let mut runs = Table::new(["policy", "seed", "cost_usd"]);
//! for (seed, bill) in bills.into_iter().enumerate() {
//!     runs.push(cells!["fixed", seed, bill]);
//! }
//! assert!(runs.to_csv()?.starts_with(b"policy,seed,cost_usd\nfixed,0,12.0\n"));
//!
//! let cost = Estimate::of(bills);
//! let mut summary = DisplayTable::new(["policy", "cost"]);
//! summary.row(["fixed".to_owned(), cost.format_with(format::dollars)]);
//! let chart = Chart::new("Cost").y_label("dollars").categories(["fixed"]).series(Series::bars("", [cost]));
//!
//! let mut page = Page::new("A fixed fleet");
//! page.section("Cost").table(&summary).figure(Figure::new("cost", chart, "The mean of 3 seeds."));
//! assert!(page.to_html()?.contains("$13.00 ± $2.48"));
//! # Ok::<(), tidescale_report::ReportError>(())
//! ```

mod chart;
mod claim;
mod display_table;
mod error;
mod estimate;
pub mod format;
mod manifest;
mod page;
mod table;
mod text;

#[doc(hidden)]
pub use chart::{Arrow, Diagram, DiagramNode};
pub use chart::{Chart, Color, Series};
pub use claim::{Claim, Verdict};
pub use display_table::DisplayTable;
pub use error::ReportError;
pub use estimate::Estimate;
pub use manifest::Manifest;
pub use page::{Figure, Page};
#[doc(hidden)]
pub use table::spreadsheet_text;
pub use table::{Cell, Table};
pub use text::escape;
