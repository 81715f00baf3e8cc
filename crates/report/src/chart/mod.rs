//! Charts as SVG. Text is measured by estimate, so no font is needed to draw one.

mod axis;
mod canvas;
mod color;
mod diagram;
mod frame;
mod labels;
mod legend;
mod marks;
mod series;
mod shape;

pub use self::color::Color;
pub use self::diagram::{Arrow, Diagram, DiagramNode};
pub use self::series::Series;

const STANDALONE_SIZE: (u32, u32) = (760, 400);

/// A chart of any mixture of [`Series`], with its legend above the data.
///
/// ```
/// use tidescale_report::{Chart, Color, Series};
///
/// let svg = Chart::new("Traffic and fleet")
///     .x_label("hours")
///     .y_label("requests/s")
///     .right_label("VMs")
///     .series(Series::area("traffic", [(0.0, 20.0), (1.0, 55.0), (2.0, 30.0)]).color(Color::GREY))
///     .series(Series::steps("fleet", [(0.0, 2.0), (1.0, 5.0), (2.0, 3.0)]).on_right_axis())
///     .horizontal_line("break-even", 25.0)
///     .to_svg();
/// assert!(svg.contains("viewBox"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Chart {
    title: String,
    x_label: String,
    y_label: String,
    right_label: String,
    log_x: bool,
    log_y: bool,
    y_including: Vec<f64>,
    x_ticks: Vec<(f64, String)>,
    categories: Vec<String>,
    series: Vec<Series>,
    references: Vec<Reference>,
    size: Option<(u32, u32)>,
}

#[derive(Clone, Debug)]
struct Reference {
    name: String,
    value: f64,
    vertical: bool,
}

impl Chart {
    /// An empty chart. The title may be empty too.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Names the x axis and its unit.
    pub fn x_label(self, label: impl Into<String>) -> Self {
        Self { x_label: label.into(), ..self }
    }

    /// Names the left y axis and its unit.
    pub fn y_label(self, label: impl Into<String>) -> Self {
        Self { y_label: label.into(), ..self }
    }

    /// Names the axis of the series that are [on the right](Series::on_right_axis).
    pub fn right_label(self, label: impl Into<String>) -> Self {
        Self { right_label: label.into(), ..self }
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(self) -> Self {
        Self { log_x: true, ..self }
    }

    /// Makes the left y axis logarithmic.
    pub fn log_y(self) -> Self {
        Self { log_y: true, ..self }
    }

    /// Stretches the left y axis to `value`: zero, or a maximum that several charts share.
    pub fn y_including(mut self, value: f64) -> Self {
        self.y_including.push(value);
        self
    }

    /// Replaces the numbers on the x axis with `(x, label)`, such as dates.
    pub fn x_ticks(self, ticks: impl IntoIterator<Item = (f64, impl Into<String>)>) -> Self {
        Self { x_ticks: ticks.into_iter().map(|(x, label)| (x, label.into())).collect(), ..self }
    }

    /// Names the groups of [bars](Series::bars). They lie at x = 0, 1, 2 and so on.
    pub fn categories(self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { categories: names.into_iter().map(|name| name.to_string()).collect(), ..self }
    }

    /// Adds a series.
    pub fn series(self, series: Series) -> Self {
        self.all_series([series])
    }

    /// Adds several series.
    pub fn all_series(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }

    /// Adds a dashed line at `y` on the left axis, such as a limit, and names it in the legend.
    pub fn horizontal_line(mut self, name: impl Into<String>, y: f64) -> Self {
        self.references.push(Reference { name: name.into(), value: y, vertical: false });
        self
    }

    /// Adds a dashed line at `x`, such as an event, and names it in the legend.
    pub fn vertical_line(mut self, name: impl Into<String>, x: f64) -> Self {
        self.references.push(Reference { name: name.into(), value: x, vertical: true });
        self
    }

    /// Sets the size in pixels, within 320 by 200 and 4,000 by 4,000. Without it, a page picks one.
    /// A long title, legend or category makes the picture taller.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some((width.clamp(320, 4_000), height.clamp(200, 4_000))), ..self }
    }

    /// A standalone SVG on white.
    pub fn to_svg(&self) -> String {
        self.to_svg_at(STANDALONE_SIZE)
    }

    pub(crate) fn to_svg_at(&self, size: (u32, u32)) -> String {
        let mut chart = self.clone();
        chart.assign_colors();
        shape::stack_areas(&mut chart.series);
        let frame = frame::Frame::new(&chart, self.size.unwrap_or(size));
        canvas::draw(frame.size, &chart.title, |canvas| {
            frame.draw(canvas);
            marks::draw(&chart, &frame, canvas);
        })
    }

    fn assign_colors(&mut self) {
        let pinned: Vec<Color> = self.series.iter().filter_map(|series| series.color).collect();
        let free = Color::PALETTE.into_iter().filter(|color| !pinned.contains(color));
        let unpinned = self.series.iter_mut().filter(|series| series.color.is_none());
        for (series, color) in unpinned.zip(free.chain(Color::PALETTE.into_iter().cycle())) {
            series.color = Some(color);
        }
    }
}
