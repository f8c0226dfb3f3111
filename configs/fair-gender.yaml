# Give each gender its share among the qualified experts. Needs the expert column `gender`.
fairness:
  groups: gender
  notion: opportunity
  term: exposure
  target_gap: 0.02
