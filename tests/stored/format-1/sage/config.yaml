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
  name: sage
  size: 8
  head: dot
  skill_dropout: 0.1
  max_table_values: 33554432
  place: false
  outcomes: false
  structure: stm
  half_life: null
  layers: 1
  fan_out: 16
train:
  epochs: 1
  batch_size: 1024
  max_epoch_teams: 400000
  learning_rate: 0.004
  weight_decay: 0.0
  optimizer: adamw
  patience: 4
  refit_passes: 3
  refit_rate: 0.3
  replay: 2
  precision: auto
  checkpoint_seconds: 20
loss:
  name: softmax
  sampler: uniform
  negatives: 5
  shared_negatives: 2048
  member_weight: 10
  other_weight: 1
  restraint: 0.9
  easy_below: null
encoder: null
stream:
  period: year
  snapshots: 2
  half_life: 2
  passes: 4
  replay: 0.5
  rate: 1.5
  test_teams: 2000
  retrain: false
fairness: null
success: null
