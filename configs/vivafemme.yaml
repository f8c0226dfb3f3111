# vivaFemme's terms, in favour of women. Needs the expert column `gender`.
fairness:
  groups: gender
  term: vivafemme
  weight: 0.0001  # Check with `gnnteam audit`: too high a weight leaves the others short.
