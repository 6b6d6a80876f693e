use plotters::prelude::*;

use super::{Area, Chart, GRID, Series, below_legend, coloured, font};

/// Values against lanes, from one lane up.
pub struct Lines {
    pub unit: &'static str,
    pub series: Vec<Series>,
}

impl Chart for Lines {
    fn size(&self) -> (u32, u32) {
        (480, 400)
    }

    fn draw(&self, area: &Area<'_>) -> anyhow::Result<()> {
        let lanes = self.series.iter().map(|series| series.1.len()).max().unwrap_or(1);
        let most = self.series.iter().flat_map(|series| &series.1).fold(0.01, |a, b| b.max(a));
        let area = below_legend(area, &self.series)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .x_label_area_size(38)
            .y_label_area_size(48)
            .build_cartesian_2d(1..lanes, 0.0..most * 1.05)?;
        (chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .label_style(font()))
        .x_labels(lanes)
        .x_desc("cap on lanes")
        .y_desc(self.unit)
        .draw()?;
        for ((_, values), colour) in coloured(&self.series) {
            let points = (1..).zip(values.iter().copied()).filter(|(_, value)| value.is_finite());
            let style = colour.filled().stroke_width(2);
            chart.draw_series(LineSeries::new(points, style).point_size(2))?;
        }
        Ok(())
    }
}
