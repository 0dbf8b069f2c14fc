"""The decisions behind each figure of an answer, worked out from that answer alone and with no query."""
