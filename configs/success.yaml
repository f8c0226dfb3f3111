# Learn from failed teams as evidence against, and measure on the successful ones.
success:
  failure_weight: 0.3
evaluation:
  teams: successful
