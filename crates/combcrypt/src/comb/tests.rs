use super::*;

fn order(lens: &[usize]) -> Vec<usize> {
    let (messages, ranks): (Vec<_>, Vec<_>) = lens.iter().map(|&len| rank(len)).enumerate().unzip();
    sorted(&messages, &ranks, &mut [0; 256]).to_vec()
}

/// The windows of one group, as busy lanes and steps.
fn windows(lens: &[usize], limit: usize) -> Vec<(Vec<usize>, usize)> {
    let mut windows = Windows::<32>::EMPTY;
    windows.plan(lens.len(), |lane| lens[lane]);
    let mut all = Vec::new();
    while !windows.finished() {
        while windows.retire().is_some() {}
        let lanes = windows.busy().collect();
        all.push((lanes, windows.advance(limit)));
    }
    all
}

fn random_lens(rng: &mut fastrand::Rng) -> Vec<usize> {
    let longest = [1, 8, 100, 700][rng.usize(..4)];
    (0..rng.usize(..=256)).map(|_| rng.usize(..=longest)).collect()
}

#[test]
fn the_published_example_gives_three_windows() {
    let windows = windows(&[94, 5, 5, 5, 85, 94, 94], usize::MAX);
    let shape: Vec<_> = windows.iter().map(|(lanes, steps)| (lanes.len(), *steps)).collect();
    assert_eq!(shape, [(7, 5), (4, 80), (3, 9)]);
}

#[test]
fn every_block_runs_exactly_once_and_in_order() {
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let lens = random_lens(&mut rng);
        let (cap, limit) = (rng.usize(1..=32), rng.usize(1..80));
        let mut ran = vec![Vec::new(); lens.len()];
        for group in order(&lens).chunks(cap) {
            let group_lens: Vec<_> = group.iter().map(|&message| lens[message]).collect();
            let mut block = 0;
            for (lanes, steps) in windows(&group_lens, limit) {
                assert!((1..=limit).contains(&steps), "seed {seed}");
                lanes.iter().for_each(|&lane| ran[group[lane]].extend(block..block + steps));
                block += steps;
            }
        }
        for (ran, len) in ran.into_iter().zip(lens) {
            assert_eq!(ran, (0..len).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

#[test]
fn sorting_is_stable_and_puts_the_longest_first() {
    for seed in 0..300 {
        let lens = random_lens(&mut fastrand::Rng::with_seed(seed));
        let mut expected: Vec<_> = (0..lens.len()).collect();
        expected.sort_by_key(|&message| std::cmp::Reverse(rank(lens[message])));
        assert_eq!(order(&lens), expected, "seed {seed}");
    }
}

#[test]
fn ranks_never_fall_as_lengths_grow() {
    let lens = (0..70_000).chain((17..usize::BITS).map(|bit| 1 << bit)).chain([usize::MAX]);
    assert!(lens.map(rank).is_sorted());
    assert_eq!([rank(127), rank(128), rank(144), rank(256)], [127, 128, 129, 136]);
}

#[test]
fn the_width_falls_as_the_highest_lanes_finish() {
    let mut windows = Windows::<16>::EMPTY;
    windows.plan(4, |lane| [9, 2, 5, 3][lane]);
    let mut seen = Vec::new();
    while !windows.finished() {
        while windows.retire().is_some() {}
        seen.push((windows.width(), Vec::from_iter(windows.idle(5))));
        windows.advance(usize::MAX);
    }
    assert_eq!(seen, [(4, vec![4]), (4, vec![1, 4]), (3, vec![1, 3, 4]), (1, vec![1, 2, 3, 4])]);
}
