use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{
    Area, Chart, GRID, Series, below_legend, coloured, figure, font, legend_layout, text_width,
};

const BAR: f64 = 13.0;
const GAP: f64 = 10.0;
const AXIS: u32 = 42;

/// Groups of horizontal bars, each with its value. A bar far longer than most is cut short.
pub struct Bars {
    /// In pixels.
    pub width: u32,
    /// What the values measure.
    pub unit: &'static str,
    /// The name of each group.
    pub groups: Vec<String>,
    /// Each has a value for every group.
    pub series: Vec<Series>,
}

impl Bars {
    fn values(&self) -> Vec<f64> {
        self.series.iter().flat_map(|series| &series.1).copied().filter(|v| v.is_finite()).collect()
    }

    fn plot_height(&self) -> f64 {
        self.values().len() as f64 * BAR + self.groups.len() as f64 * GAP
    }
}

impl Chart for Bars {
    fn size(&self) -> (u32, u32) {
        (self.width, legend_layout(&self.series, self.width).1 + self.plot_height() as u32 + AXIS)
    }

    fn draw(&self, area: &Area<'_>) -> anyhow::Result<()> {
        let mut values = self.values();
        values.sort_by(f64::total_cmp);
        let longest = values.last().map_or(1.0, |most| most.min(8.0 * values[values.len() / 2]));
        let names_width = self.groups.iter().map(|name| text_width(name)).max().unwrap_or(0);
        let area = below_legend(area, &self.series)?;
        let mut chart = ChartBuilder::on(&area)
            .margin_left(names_width + 16)
            .margin_right(56)
            .x_label_area_size(AXIS)
            .build_cartesian_2d(0.0..longest, -self.plot_height()..0.0)?;
        (chart.configure_mesh().disable_y_mesh().max_light_lines(0).bold_line_style(GRID))
            .x_labels(6)
            .x_label_formatter(&|value| format!("{}", *value as f32))
            .x_desc(self.unit)
            .label_style(font())
            .draw()?;
        let text = |text: String, at: (f64, f64), offset: i32, anchor| {
            let style = font().pos(Pos::new(anchor, VPos::Center));
            EmptyElement::at(at) + Text::new(text, (offset, 0), style)
        };
        let mut y = -GAP / 2.0;
        for (group, name) in self.groups.iter().enumerate() {
            let top = y;
            for ((_, values), colour) in coloured(&self.series) {
                let value = values[group];
                if value.is_finite() {
                    let end = value.min(longest);
                    let shown = figure(value) + if value > longest { " \u{2192}" } else { "" };
                    let bar = Rectangle::new([(0.0, y), (end, y - BAR + 2.0)], colour.filled());
                    chart.draw_series([bar])?;
                    chart.draw_series([text(shown, (end, y - BAR / 2.0), 4, HPos::Left)])?;
                    y -= BAR;
                }
            }
            chart.draw_series([text(name.clone(), (0.0, (top + y) / 2.0), -8, HPos::Right)])?;
            y -= GAP;
        }
        Ok(())
    }
}
