# vivaFemme's terms, in favour of women. Needs the expert column `gender`.
fairness:
  groups: gender
  term: vivafemme
  weight: 0.01
