data: synthetic
experts: null
list_separator: null
split: auto
fold: null
seed: 0
gpu: cpu
memory_gib: null
evaluation:
  teams: all
  max_valid_teams: 2000
  max_test_teams: 25000
wandb:
  mode: disabled
  project: gnnteam
  entity: null
  group: null
model:
  name: knn
  neighbours: 300
  power: null
  length_power: null
  recency: null
train: null
loss: null
encoder: null
stream: null
fairness: null
success: null
