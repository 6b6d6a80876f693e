use plotters::prelude::*;

use super::{Area, COLOURS, Chart, GRID, font};

/// Messages taken as many at a time as there are lanes. A group lasts as long as its longest.
pub struct Comb {
    /// The blocks in each message, in the order in which they run.
    pub blocks: Vec<usize>,
    pub lanes: usize,
    /// Where the axis ends, so that two combs can share a scale.
    pub horizon: usize,
}

impl Comb {
    pub fn steps(&self) -> usize {
        self.blocks.chunks(self.lanes).filter_map(|group| group.iter().max()).sum()
    }

    /// The share of all lanes' steps that work on a block.
    pub fn occupancy(&self) -> f64 {
        self.blocks.iter().sum::<usize>() as f64 / (self.lanes * self.steps()) as f64
    }
}

impl Chart for Comb {
    fn size(&self) -> (u32, u32) {
        (980, 56 + 12 * self.lanes.max(8) as u32)
    }

    fn draw(&self, area: &Area<'_>) -> anyhow::Result<()> {
        let mut chart = ChartBuilder::on(area)
            .margin(6)
            .margin_right(24)
            .x_label_area_size(38)
            .y_label_area_size(24)
            .build_cartesian_2d(0..self.horizon, -(self.lanes as f64)..0.0)?;
        (chart.configure_mesh().disable_mesh().label_style(font()).y_labels(0))
            .x_desc("steps, of one block in each lane")
            .y_desc(format!("{} lanes", self.lanes))
            .draw()?;
        let mut start = 0;
        for (group, colour) in self.blocks.chunks(self.lanes).zip(COLOURS.iter().cycle()) {
            let end = start + group.iter().max().unwrap_or(&0);
            let bar = |lane: usize, end: usize, colour: &RGBColor| {
                let top = -(lane as f64);
                Rectangle::new([(start, top), (end, top - 0.85)], colour.filled())
            };
            chart.draw_series((0..self.lanes).map(|lane| bar(lane, end, &GRID)))?;
            let busy = group.iter().enumerate();
            chart.draw_series(busy.map(|(lane, blocks)| bar(lane, start + blocks, colour)))?;
            start = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_example_takes_94_steps() {
        let comb = Comb { blocks: vec![94, 5, 5, 5, 85, 94, 94], lanes: 7, horizon: 94 };
        assert_eq!(comb.steps(), 94);
        assert_eq!(comb.occupancy(), f64::from(7 * 5 + 4 * 80 + 3 * 9) / f64::from(7 * 94));
    }
}
