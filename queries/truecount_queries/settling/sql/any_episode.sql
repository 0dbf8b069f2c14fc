SELECT key FROM {{ work }} WHERE kind = 'stale_episode' LIMIT 1
