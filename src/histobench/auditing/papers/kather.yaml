# The authors' accuracies, from their results file. docs/reference/claims.md describes the format.
paper: Kather et al.
citation: >-
  Kather et al., Scientific Reports 6 (2016) 27988, doi:10.1038/srep27988. The figures are those of
  output/UID_89838/UID_89838_summary.csv in the authors' repository, jnkather/histology-multiclass-texture at 5638137

# The kernel's width is unstated: see docs/reference/assumptions.md.
models:
  best2: {kind: pairwise_svm, input: best2, c: 1}
  best3: {kind: pairwise_svm, input: best3, c: 1}

tasks:
  Two classes: {dataset: kather, classes: [tumor, stroma]}
  Eight classes: {dataset: kather, classes: [tumor, stroma, complex, lympho, debris, mucosa, adipose, empty]}

protocol: {kind: kfold, folds: 10, repeats: 8}

# Each accuracy is pooled over the ten folds. histobench lacks the features of the last three rows.
tables:
  - place: Tumour against stroma
    task: Two classes
    classes: 2
    folds: 1
    positives: 625
    negatives: 625
    columns: [Accuracy]
    rows:
      - {name: best2, model: best2, cells: [0.983]}
      - {name: best3, model: best3, cells: [0.983]}
      - {name: best4, cells: [0.986]}
      - {name: best5, cells: [0.986]}
      - {name: all6, cells: [0.986]}
  - place: Eight classes
    task: Eight classes
    classes: 8
    folds: 1
    test_size: 5000
    columns: [Accuracy]
    rows:
      - {name: best2, model: best2, cells: [0.858]}
      - {name: best3, model: best3, cells: [0.86]}
      - {name: best4, cells: [0.865]}
      - {name: best5, cells: [0.874]}
      - {name: all6, cells: [0.874]}
