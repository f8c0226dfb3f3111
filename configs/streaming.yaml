# Train snapshot by snapshot, each from the last one's weights. See docs/streaming.md.
stream:
  period: year
