# The one pipeline of every study. A study is a folder with a copy of this file and a params.yaml.
# Edit it at the root; `make` refreshes the copies in studies/. DVC cannot read a link in an earlier commit.
# Each stage lists the code that it imports; a test holds the lists to the imports.

stages:
  generate:
    foreach: ${generated}
    do:
      cmd: python ${paths.project}/stages/generate.py ${key}
      deps:
        - ${paths.project}/stages/generate.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/data
      params:
        - generated.${key}
      outs:
        - ${item.path}

  download:
    foreach: ${downloads}
    do:
      # The checksum alone decides what comes out, so a change of code fetches nothing again.
      cmd: python ${paths.project}/stages/download.py ${key}
      params:
        - downloads.${key}
      outs:
        - ${item.path}

  ingest:
    foreach: ${datasets}
    do:
      cmd: python ${paths.project}/stages/ingest.py ${key}
      deps:
        - ${paths.project}/stages/ingest.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/data
        - ${item.path}
      params:
        - datasets.${key}
      outs: &manifest
        - ${paths.results}/manifests/${key}.csv: {cache: false}
        - ${paths.results}/manifests/${key}.json: {cache: false}

  ingest_listed:
    foreach: ${listed_datasets}
    do:
      cmd: python ${paths.project}/stages/ingest.py ${key}
      deps:
        - ${paths.project}/stages/ingest.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/data
        - ${item.path}
        - ${item.table}
      params:
        - listed_datasets.${key}
      outs: *manifest

  split:
    foreach: ${protocols}
    do:
      cmd: python ${paths.project}/stages/split.py ${key}
      deps:
        - ${paths.project}/stages/split.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/data
        - ${paths.results}/manifests
      params:
        - tasks
        - split
        - protocols.${key}
      outs: &split
        - ${paths.results}/splits/${key}.csv: {cache: false}

  split_published:
    foreach: ${published_folds}
    do:
      cmd: python ${paths.project}/stages/split.py ${key}
      deps:
        - ${paths.project}/stages/split.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/data
        - ${paths.results}/manifests
        - ${item.path}
      params:
        - tasks
        - split
        - published_folds.${key}
      outs: *split

  features:
    cmd: python ${paths.project}/stages/features.py
    deps:
      - ${paths.project}/stages/features.py
      - ${paths.project}/src/histobench/core
      - ${paths.project}/src/histobench/data
      - ${paths.project}/src/histobench/features
      - ${paths.results}/manifests
    params:
      - datasets
      - listed_datasets
      - features
    outs:
      - data/features/i
      - data/features/ch
      - data/features/cl
      - data/features/df
      - data/features/dc
      - data/features/image

  features_own:
    foreach: ${own_features}
    do:
      cmd: python ${paths.project}/stages/features_own.py ${key}
      deps:
        - ${paths.project}/stages/features_own.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/features
        - ${paths.results}/manifests
        - ${item}
      params:
        - tasks
      outs:
        - data/features/${key}

  train:
    foreach: ${models}
    do:
      cmd: python ${paths.project}/stages/train.py ${key}
      deps:
        - ${paths.project}/stages/train.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/models
        - ${paths.project}/src/histobench/training
        - ${paths.project}/src/histobench/scoring/metrics.py
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - data/features/${item.input}
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - defaults.${item.kind}
        - models.${key}
      outs: &trained
        - models/${key}
        - ${paths.results}/predictions/${key}.csv: {cache: false}
        - ${paths.results}/runs/${key}: {cache: false}

  train_own:
    foreach: ${own_models}
    do:
      cmd: python ${paths.project}/stages/train.py ${key}
      deps:
        - ${paths.project}/stages/train.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/models
        - ${paths.project}/src/histobench/training
        - ${paths.project}/src/histobench/scoring/metrics.py
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - data/features/${item.input}
        - ${item.file}
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - defaults.keras
        - own_models.${key}
      outs: *trained

  tune:
    foreach: ${tuning}
    do:
      cmd: python ${paths.project}/stages/tune.py ${key}
      deps:
        - ${paths.project}/stages/tune.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/models
        - ${paths.project}/src/histobench/training
        - ${paths.project}/src/histobench/scoring/metrics.py
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - data/features/i
        - data/features/ch
        - data/features/cl
        - data/features/df
        - data/features/dc
        - data/features/image
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - defaults.cnet
        - defaults.residual
        - models.${key}
        - tuning.${key}
      outs:
        - ${paths.results}/tuning/${key}.csv: {cache: false}

  train_tuned:
    foreach: ${tuning}
    do:
      cmd: python ${paths.project}/stages/train.py ${key}_tuned
      deps:
        - ${paths.project}/stages/train.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/models
        - ${paths.project}/src/histobench/training
        - ${paths.project}/src/histobench/scoring/metrics.py
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - ${paths.results}/tuning/${key}.csv
        - data/features/i
        - data/features/ch
        - data/features/cl
        - data/features/df
        - data/features/dc
        - data/features/image
      params:
        - tasks
        - protocols
        - published_folds
        - training
        - defaults.cnet
        - defaults.residual
        - models.${key}
      outs:
        - models/${key}_tuned
        - ${paths.results}/predictions/${key}_tuned.csv: {cache: false}
        - ${paths.results}/runs/${key}_tuned: {cache: false}

  predictions_own:
    foreach: ${own_predictions}
    do:
      cmd: python ${paths.project}/stages/predictions_own.py ${key}
      deps:
        - ${paths.project}/stages/predictions_own.py
        - ${paths.project}/src/histobench/core
        - ${paths.project}/src/histobench/tables
        - ${paths.project}/src/histobench/scoring
        - ${paths.results}/manifests
        - ${paths.results}/splits
        - ${item}
      params:
        - tasks
        - protocols
        - published_folds
      outs:
        - ${paths.results}/predictions/${key}.csv: {cache: false}
        - ${paths.results}/runs/${key}: {cache: false}

  evaluate:
    cmd: python ${paths.project}/stages/evaluate.py
    deps:
      - ${paths.project}/stages/evaluate.py
      - ${paths.project}/src/histobench/core
      - ${paths.project}/src/histobench/scoring
      - ${paths.results}/manifests
      - ${paths.results}/splits
      - ${paths.results}/predictions
      - ${paths.results}/runs
    params:
      - study
      - datasets
      - listed_datasets
      - tasks
      - split
      - protocols
      - published_folds
      - features
      - training
      - models
      - own_models
      - own_predictions
      - tuning
      - scoring
    outs:
      - ${paths.results}/scores.json: {cache: false}
      - ${paths.results}/study.json: {cache: false}
    metrics:
      - ${paths.results}/metrics.json: {cache: false}

  audit:
    # The printed numbers alone: no study's params reach it.
    cmd: python ${paths.project}/stages/audit.py
    deps:
      - ${paths.project}/stages/audit.py
      - ${paths.project}/src/histobench/core
      - ${paths.project}/src/histobench/tables
      - ${paths.project}/src/histobench/audit
    outs:
      - ${paths.audit}: {cache: false}

  report:
    cmd: python ${paths.project}/stages/report.py
    deps:
      - ${paths.project}/stages/report.py
      - ${paths.project}/src/histobench/core
      - ${paths.project}/src/histobench/tables
      - ${paths.project}/src/histobench/data
      - ${paths.project}/src/histobench/scoring
      - ${paths.project}/src/histobench/audit
      - ${paths.project}/src/histobench/report
      - ${paths.results}/manifests
      - ${paths.results}/predictions
      - ${paths.results}/runs
      - ${paths.results}/scores.json
      - ${paths.results}/study.json
      - ${paths.audit}
    params:
      - audit
      - report
    outs:
      - ${paths.results}/report.html: {cache: false}
      - ${paths.results}/comparison.json: {cache: false}
      - ${paths.results}/tables: {cache: false}
      - ${paths.results}/figures: {cache: false}
      - ${paths.results}/plots: {cache: false}

# For `dvc plots show`, which draws a plot for each file of these folders.
plots:
  - ${paths.results}/plots/accuracy: {x: epoch, y: [train, validation], y_label: accuracy}
  - ${paths.results}/plots/loss: {x: epoch, y: [train, validation], y_label: loss}
  - ${paths.results}/plots/mcc: {x: epoch, y: [train, validation], y_label: MCC}
  - ${paths.results}/plots/roc: {template: simple, x: fpr, y: recall, x_label: false positive rate}
  - ${paths.results}/plots/confusion: {template: confusion, x: predicted, y: actual}
