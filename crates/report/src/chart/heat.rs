use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::{Area, Chart, Series, figure, label, text_width};

const ROW: i32 = 22;

/// A table of values, darker where they are higher.
pub struct Heat {
    pub width: u32,
    /// What the columns' headings count.
    pub across: &'static str,
    pub columns: Vec<usize>,
    pub rows: Vec<Series>,
    /// The values of the lightest and the darkest cell. The scale between is logarithmic.
    pub scale: (f64, f64),
}

impl Heat {
    /// The scale that spans these rows.
    pub fn scale_of<'a>(rows: impl IntoIterator<Item = &'a Series>) -> (f64, f64) {
        let values = rows.into_iter().flat_map(|row| &row.1);
        values
            .fold((f64::INFINITY, 0.0), |(least, most), value| (value.min(least), value.max(most)))
    }

    fn shade(&self, value: f64) -> RGBColor {
        let share = (value / self.scale.0).ln() / (self.scale.1 / self.scale.0).ln();
        let share = if share.is_finite() { share } else { 0.0 };
        let mix = |light: f64, dark: f64| (light + (dark - light) * share) as u8;
        RGBColor(mix(255.0, 232.0), mix(250.0, 112.0), mix(232.0, 70.0))
    }
}

impl Chart for Heat {
    fn size(&self) -> (u32, u32) {
        (self.width, (self.rows.len() as u32 + 2) * ROW as u32)
    }

    fn draw(&self, area: &Area<'_>) -> anyhow::Result<()> {
        let left = self.rows.iter().map(|row| text_width(&row.0)).max().unwrap_or(0) + 14;
        let column = (self.width as i32 - left) / self.columns.len() as i32;
        let centre = |x: usize, y: i32| (left + x as i32 * column + column / 2, y * ROW + ROW / 2);
        label(area, self.across, ((left + self.width as i32) / 2, ROW / 2), HPos::Center)?;
        for (x, heading) in self.columns.iter().enumerate() {
            label(area, &heading.to_string(), centre(x, 1), HPos::Center)?;
        }
        for (y, (name, values)) in (2..).zip(&self.rows) {
            label(area, name, (left - 8, centre(0, y).1), HPos::Right)?;
            for (x, &value) in values.iter().enumerate() {
                let corner = (left + x as i32 * column, y * ROW);
                let corners = [corner, (corner.0 + column - 1, corner.1 + ROW - 1)];
                area.draw(&Rectangle::new(corners, self.shade(value).filled()))?;
                label(area, &figure(value), centre(x, y), HPos::Center)?;
            }
        }
        Ok(())
    }
}
