-- SigNoz's percentiles of histogram metrics call this function. SigNoz supplies it as a program that is downloaded
-- at each start, and this is the same estimate in SQL: Prometheus's, which is linear within a bucket.
-- The counts are cumulative, and the last bound is infinite. Mapping over one element gives a value a name.
CREATE OR REPLACE FUNCTION histogramQuantile AS (bounds, counts, share) -> arrayMap(
    (uppers, totals) -> arrayMap(
        (rank, place) -> arrayMap(
            (lower, below) -> multiIf(
                share < 0, -inf,
                share > 1, inf,
                length(uppers) < 2 OR uppers[-1] != inf OR arrayMax(totals) = 0, nan,
                place = length(uppers), lower,
                place = 1 AND uppers[1] <= 0, uppers[1],
                lower + (uppers[place] - lower) * (rank - below) / (totals[place] - below)
            ),
            [arrayPushFront(uppers, 0.)[place]],
            [arrayMax(arraySlice(arrayPushFront(totals, 0.), 1, place))]
        )[1],
        [share * arrayMax(totals)],
        [arrayFirstIndex(total -> total >= share * arrayMax(totals), totals)]
    )[1],
    [arraySort(bounds)],
    [arraySort((count, bound) -> bound, CAST(counts, 'Array(Float64)'), bounds)]
)[1]
