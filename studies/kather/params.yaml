# Kather et al.'s SVM on all 5,000 tiles: does it reproduce, and does it survive leaving a slide out?
# Run it with `make kather`, or `make kather DATA=<your folder or zip>`. It needs no GPU.

study:
  name: kather
  note: The authors' features and SVM, on the complete data set.

paths:
  project: ../..
  results: ../../results/kather
  audit: data/audit

generated: {}
downloads:
  kather:
    url: https://zenodo.org/records/53169/files/Kather_texture_2016_image_tiles_5000.zip
    sha256: 936d0b95ae0f04f1f7b18a2b7e8c55776c3e887d102f645bcee752d1a6626a32
    path: data/downloaded/kather
    copy: data/own-copy # taken instead, if it exists; DATA is linked here

datasets:
  kather: {kind: kather, path: data/downloaded/kather, image_size: 64}
listed_datasets: {}

tasks:
  two_classes: {dataset: kather, positive: tumor, negative: stroma}
  eight_classes:
    dataset: kather
    classes: [tumor, stroma, complex, lympho, debris, mucosa, adipose, empty]

split:
  seed: 0
  folds: 10
  validation: 0.15

protocols:
  image_kfold: {kind: kfold, by: image, repeats: 8} # the authors' protocol
  slide_out: {kind: leave_one_group_out}
published_folds: {}

features: {}
own_features: {}

training:
  seed: 0
  seeds: 1
  keep_weights: first

compute:
  workers: null

models:
  svm_best2: {kind: pairwise_svm, input: best2}
  svm_best3: {kind: pairwise_svm, input: best3}

own_models: {}
own_predictions: {}
tuning: {}

scoring:
  seed: 0
  resamples: 2000

audit:
  margin: 0.02
  claims: [kather]

report:
  embed_images: false
