# Give unpopular experts nearly their share of the top ten, through the loss. See docs/fairness.md.
fairness:
  groups: popularity
  notion: parity
  term: exposure
  target_gap: 0.07
