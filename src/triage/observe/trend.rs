//! Whether a long series of counts keeps rising.

/// A level stretch at the end must fit this much better than a line before it is taken for real.
const PLATEAU_ADVANTAGE: f64 = 0.7;

/// A least-squares fit of counts against time.
#[derive(Clone, Copy)]
struct Regression {
    /// The slope in units of its own standard error.
    strength: f64,
    squared_error: f64,
}

/// How many standard errors a steady rise stands above the noise. Zero for a warm-up that has
/// levelled off, for a rise that is one jump, and for a fall.
pub fn rise_strength(counts: &[u64]) -> f64 {
    let length = counts.len();
    let line = fit(counts, |time| time as f64);
    // A trial at each eighth of the series is enough to place a bend. A plateau needs the last quarter to show.
    let moments = || (1..=6).map(|eighth| eighth * length / 8);
    let plateaus = moments().map(|knee| fit(counts, |time| time.min(knee) as f64));
    let jumps =
        moments().chain([7 * length / 8, length - 1]).map(|jump| fit(counts, |time| f64::from(u8::from(time >= jump))));
    let has_better_story =
        plateaus.chain(jumps).any(|other| other.squared_error < PLATEAU_ADVANTAGE * line.squared_error);
    let quarter =
        |index: usize| mean(counts[index * length / 4..(index + 1) * length / 4].iter().map(|&count| count as f64));
    let is_still_rising = quarter(3) > quarter(2) && quarter(2) > quarter(0);
    if has_better_story || !is_still_rising { 0.0 } else { line.strength.max(0.0) }
}

fn fit(counts: &[u64], shape: impl Fn(usize) -> f64) -> Regression {
    let points = || counts.iter().enumerate().map(|(time, &count)| (shape(time), count as f64));
    let (mean_x, mean_y) = (mean(points().map(|(x, _)| x)), mean(points().map(|(_, y)| y)));
    let spread = points().map(|(x, _)| (x - mean_x).powi(2)).sum::<f64>().max(f64::EPSILON);
    let slope = points().map(|(x, y)| (x - mean_x) * (y - mean_y)).sum::<f64>() / spread;
    let squared_error = points().map(|(x, y)| (y - mean_y - slope * (x - mean_x)).powi(2)).sum::<f64>();
    // Counts are whole numbers, so even a perfect line has the noise of rounding.
    let variance = (squared_error / (counts.len() - 2) as f64).max(1.0 / 12.0);
    Regression { strength: slope / (variance / spread).sqrt(), squared_error }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noisy(level: impl Fn(u64) -> u64, seed: u64) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..30).map(|time| level(time) + random.u64(0..8)).collect()
    }

    fn share_rising(level: impl Fn(u64) -> u64 + Copy) -> usize {
        (0..100).filter(|&seed| rise_strength(&noisy(level, seed)) >= 6.0).count()
    }

    #[test]
    fn a_slow_rise_shows_through_noise() {
        assert!(share_rising(|time| 20 + time * 2 / 3) >= 95);
    }

    #[test]
    fn noise_warm_up_a_jump_and_a_burst_are_no_rise() {
        assert_eq!(share_rising(|_| 20), 0);
        assert_eq!(share_rising(|time| 4 * time.min(15)), 0);
        assert_eq!(share_rising(|time| if time >= 15 { 60 } else { 20 }), 0);
        assert_eq!(share_rising(|time| if (20..25).contains(&time) { 200 } else { 20 }), 0);
    }
}
