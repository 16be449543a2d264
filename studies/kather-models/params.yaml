# Both seed papers' models on all of Kather's tiles, by tile and by slide. Run it with `make kather-models`.
# The tiles are those of studies/kather, which DVC fetches first.

study:
  name: kather-models
  note: >-
    The residual CNNs are at full size. To suit a CPU, C-Net is narrowed, and the study has two folds, few
    epochs and a short patience.

paths:
  project: ../..
  results: ../../results/kather-models
  audit: data/audit

generated: {}
downloads: {}
datasets:
  kather: {kind: kather, path: ../kather/data/downloaded/kather, image_size: 64}
listed_datasets: {}

tasks:
  eight_classes:
    dataset: kather
    classes: [tumor, stroma, complex, lympho, debris, mucosa, adipose, empty]

split:
  seed: 0
  folds: 2
  validation: 0.2

# One repeat, so that the predictions of 23 models stay small enough for git.
protocols:
  image_kfold: {kind: kfold, by: image, repeats: 1}
  slide_kfold: {kind: kfold, by: slide, repeats: 1}
published_folds: {}

features:
  contourlet_levels: [0, 2, 3]
  spectrum: largest
inputs:
  resnet18: {kind: encoder, model: timm/resnet18.a1_in1k}
  resnet18_macenko: {kind: encoder, model: timm/resnet18.a1_in1k, stain: macenko}
own_features: {}

training:
  seed: 0
  seeds: 1
  precision: auto # bfloat16 where the hardware has it
  threads: 1
  keep_weights: first

compute:
  device: cpu
  workers: null

defaults:
  cnet:
    width: 4 # the paper's is 64
    depths: [2, 2, 4, 4]
    dropout: 0.2
    initialiser: identity
    epochs: 40
    patience: 400
    warmup: 50
    batch_size: 32
    augmentation: {flip: true, rotation: 40, shear: 0.2, zoom: 0.2, shift: 0.2}
  residual:
    filters: 16
    blocks: 5
    shared_branches: false
    dropout: 0.5
    initialiser: near_one
    epochs: 16
    patience: 250
    batch_size: 32

models:
  cnet: {kind: cnet, input: image, learning_rate: 0.001}
  model1_ch: {kind: residual, input: ch, merge: add, learning_rate: 0.001}
  model1_cl: {kind: residual, input: cl, merge: add, learning_rate: 0.001}
  model1_i: {kind: residual, input: i, merge: add, learning_rate: 0.001}
  model1_df: {kind: residual, input: df, merge: add, learning_rate: 0.001}
  model1_dc: {kind: residual, input: dc, merge: add, learning_rate: 0.001}
  model2_ch: {kind: residual, input: ch, merge: multiply, learning_rate: 0.001}
  model2_cl: {kind: residual, input: cl, merge: multiply, learning_rate: 0.001}
  model2_i: {kind: residual, input: i, merge: multiply, learning_rate: 0.001}
  model2_df: {kind: residual, input: df, merge: multiply, learning_rate: 0.001}
  model2_dc: {kind: residual, input: dc, merge: multiply, learning_rate: 0.001}
  lda_ch: {kind: lda, input: ch}
  lda_cl: {kind: lda, input: cl}
  lda_i: {kind: lda, input: i}
  lda_df: {kind: lda, input: df}
  lda_dc: {kind: lda, input: dc}
  svm_ch: {kind: svm, input: ch}
  svm_cl: {kind: svm, input: cl}
  svm_i: {kind: svm, input: i}
  svm_df: {kind: svm, input: df}
  svm_dc: {kind: svm, input: dc}
  probe: {kind: logistic, input: resnet18}
  probe_macenko: {kind: logistic, input: resnet18_macenko}

own_models: {}
own_predictions: {}
tuning: {}

scoring:
  seed: 0
  resamples: 2000

audit:
  margin: 0.02
  claims: []

report:
  embed_images: false
