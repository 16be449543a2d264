# The one pipeline of every study. A study is a folder with a copy of this file and a params.yaml.
# Edit it at the root; `make` refreshes the copies in studies/. DVC cannot read a link in an earlier commit.
#
# - `survey` always runs. It writes to data/keys what DVC cannot see of each stage: the code that it imports,
#   the libraries, the backend and files behind links.
# - Folders `persist`, or DVC would empty them. The stages remove only files that they wrote.
# - No name from params.yaml stands in a command. A script reads its own from DVC_STAGE.

stages:
  survey:
    cmd: python "${paths.project}/stages/survey.py"
    always_changed: true
    outs:
      - data/keys: &kept {cache: false, persist: true}

  generate:
    foreach: ${generated}
    do:
      cmd: python "${paths.project}/stages/generate.py"
      deps:
        - data/keys/generate.json
      params:
        - generated.${key}
      outs:
        - ${item.path}: &cached {persist: true}

  download:
    foreach: ${downloads}
    do:
      cmd: python "${paths.project}/stages/download.py"
      deps:
        - data/keys/download.json
      params:
        - downloads.${key}
      outs:
        - ${item.path}: *cached

  ingest:
    foreach: ${datasets}
    do:
      cmd: python "${paths.project}/stages/ingest.py"
      deps:
        - data/keys/ingest/${key}.json
        - ${item.path}
      params:
        - datasets.${key}
      outs: &manifest
        - ${paths.results}/manifests/${key}.csv: *kept
        - ${paths.results}/manifests/${key}.json: *kept

  ingest_listed:
    foreach: ${listed_datasets}
    do:
      cmd: python "${paths.project}/stages/ingest.py"
      deps:
        - data/keys/ingest/${key}.json
        - ${item.path}
        - ${item.table}
      params:
        - listed_datasets.${key}
      outs: *manifest

  split:
    foreach: ${protocols}
    do:
      cmd: python "${paths.project}/stages/split.py"
      deps:
        - data/keys/split.json
        - ${paths.results}/manifests
      params:
        - tasks
        - split
        - protocols.${key}
      outs: &split
        - ${paths.results}/splits/${key}.csv: *kept

  split_published:
    foreach: ${published_folds}
    do:
      cmd: python "${paths.project}/stages/split.py"
      deps:
        - data/keys/split.json
        - ${paths.results}/manifests
        - ${item.path}
      params:
        - tasks
        - split
        - published_folds.${key}
      outs: *split

  features:
    cmd: python "${paths.project}/stages/features.py"
    deps:
      - data/keys/features.json
      - ${paths.results}/manifests
    params:
      - datasets
      - listed_datasets
      - tasks
      - features
    outs:
      - data/features: *cached

  train:
    foreach: ${models}
    do:
      cmd: python "${paths.project}/stages/train.py"
      deps: &training
        - data/keys/train/${key}.json
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - data/features/${item.input}
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - models.${key}
      outs: &trained
        - models/${key}: *cached
        - ${paths.results}/predictions/${key}.csv: *kept
        - ${paths.results}/runs/${key}: *kept

  train_own:
    foreach: ${own_models}
    do:
      cmd: python "${paths.project}/stages/train.py"
      deps: *training
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - own_models.${key}
      outs: *trained

  tune:
    foreach: ${tuning}
    do:
      cmd: python "${paths.project}/stages/tune.py"
      deps:
        - data/keys/tune/${key}.json
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - data/features
      params: &tuned
        - tasks
        - protocols
        - published_folds
        - training
        - models.${key}
        - tuning.${key}
      outs:
        - ${paths.results}/tuning/${key}.csv: *kept

  train_tuned:
    foreach: ${tuning}
    do:
      cmd: python "${paths.project}/stages/train_tuned.py"
      deps:
        - data/keys/train/${key}_tuned.json
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - ${paths.results}/tuning/${key}.csv
        - data/features
      params: *tuned
      outs:
        - models/${key}_tuned: *cached
        - ${paths.results}/predictions/${key}_tuned.csv: *kept
        - ${paths.results}/runs/${key}_tuned: *kept

  predictions_own:
    foreach: ${own_predictions}
    do:
      cmd: python "${paths.project}/stages/predictions_own.py"
      deps:
        - data/keys/predictions_own.json
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - ${item}
      params:
        - tasks
        - protocols
        - published_folds
      outs:
        - ${paths.results}/predictions/${key}.csv: *kept
        - ${paths.results}/runs/${key}: *kept

  controls:
    cmd: python "${paths.project}/stages/controls.py"
    deps:
      - data/keys/controls.json
      - ${paths.results}/manifests
      - ${paths.results}/splits
      - data/features
    params:
      - tasks
      - split
      - protocols
      - published_folds
      - training
    outs:
      - data/controls: *cached

  evaluate:
    cmd: python "${paths.project}/stages/evaluate.py"
    deps:
      - data/keys/evaluate.json
      - data/controls
      - ${paths.results}/manifests
      - ${paths.results}/splits
      - ${paths.results}/predictions
      - ${paths.results}/runs
    params:
      - study
      - scoring
    outs:
      - ${paths.results}/scores.json: *kept
      - ${paths.results}/study.json: *kept
      - ${paths.results}/controls.json: *kept
      - ${paths.results}/metrics.json: *kept
    metrics:
      - ${paths.results}/headline.json: *kept

  audit:
    # The printed numbers alone: no result of the study reaches it.
    cmd: python "${paths.project}/stages/audit.py"
    deps:
      - data/keys/audit.json
    outs:
      - ${paths.audit}: *kept

  report:
    cmd: python "${paths.project}/stages/report.py"
    deps:
      - data/keys/report.json
      - ${paths.results}/manifests
      - ${paths.results}/predictions
      - ${paths.results}/runs
      - ${paths.results}/scores.json
      - ${paths.results}/study.json
      - ${paths.results}/controls.json
      - ${paths.audit}
    params:
      - audit
      - report
    outs:
      - ${paths.results}/report.html: *kept
      - ${paths.results}/comparison.json: *kept
      - ${paths.results}/methods.md: *kept
      - ${paths.results}/tables: *kept
      - ${paths.results}/figures: *kept
      - ${paths.results}/plots: *kept

# For `dvc plots show`, which draws a plot for each file of these folders.
plots:
  - ${paths.results}/plots/accuracy: {x: epoch, y: [train, validation], y_label: accuracy}
  - ${paths.results}/plots/loss: {x: epoch, y: [train, validation], y_label: loss}
  - ${paths.results}/plots/mcc: {x: epoch, y: [train, validation], y_label: MCC}
  - ${paths.results}/plots/roc: {template: simple, x: fpr, y: recall, x_label: false positive rate}
  - ${paths.results}/plots/confusion: {template: confusion, x: predicted, y: actual}
