# Draw teams with unpopular members more often, and leave the loss alone.
fairness:
  groups: popularity
  term: null
  rebalance: resample
