SELECT groupArrayIf(id, what = 'candidate') AS traces, groupArrayIf(id, what = 'described') AS subjects
FROM {{ plan }}
WHERE what IN ('candidate', 'described')
    AND cityHash64(id) BETWEEN intDiv(0xFFFFFFFFFFFFFFFF, {shares:UInt64}) * {share:UInt64}
        AND if({share:UInt64} + 1 = {shares:UInt64}, 0xFFFFFFFFFFFFFFFF,
            intDiv(0xFFFFFFFFFFFFFFFF, {shares:UInt64}) * ({share:UInt64} + 1))
