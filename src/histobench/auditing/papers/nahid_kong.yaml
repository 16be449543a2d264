# Every figure that the paper prints about its own work, as printed. docs/reference/claims.md describes the format.
paper: Nahid and Kong
citation: Nahid and Kong, Information 9(1) (2018) 19, doi:10.3390/info9010019

models:
  Model-1 CNN-CH: {kind: residual, merge: add, input: ch, filters: 16, blocks: 5,
                   input_settings: &bands {contourlet_levels: [0, 2, 3]}}
  Model-1 CNN-CL: {kind: residual, merge: add, input: cl, filters: 16, blocks: 5, input_settings: *bands}
  Model-1 CNN-I: {kind: residual, merge: add, input: i, filters: 16, blocks: 5}
  Model-1 CNN-DF: {kind: residual, merge: add, input: df, filters: 16, blocks: 5}
  Model-1 CNN-DC: {kind: residual, merge: add, input: dc, filters: 16, blocks: 5}
  Model-2 CNN-CH: {kind: residual, merge: multiply, input: ch, filters: 16, blocks: 5, input_settings: *bands}
  Model-2 CNN-CL: {kind: residual, merge: multiply, input: cl, filters: 16, blocks: 5, input_settings: *bands}
  Model-2 CNN-I: {kind: residual, merge: multiply, input: i, filters: 16, blocks: 5}
  Model-2 CNN-DF: {kind: residual, merge: multiply, input: df, filters: 16, blocks: 5}
  Model-2 CNN-DC: {kind: residual, merge: multiply, input: dc, filters: 16, blocks: 5}

tasks:
  40X: {dataset: breakhis, magnification: 40, classes: [malignant, benign]}
  100X: {dataset: breakhis, magnification: 100, classes: [malignant, benign]}
  200X: {dataset: breakhis, magnification: 200, classes: [malignant, benign]}
  400X: {dataset: breakhis, magnification: 400, classes: [malignant, benign]}

protocol: {test: 0.3, stratified: false, repeats: 8, folds: 5} # unstated: see docs/reference/assumptions.md

# Each row is one test of two classes, on a set no larger than the task.
tables:
  - place: Table 3
    task: 40X
    classes: 2
    folds: 1
    max_size: 1995
    columns: &metrics [Accuracy %, TNR/Specificity %, FPR (%), FNR (%), TPR/Recall (%), Precision (%), F-Measure (%)]
    rows:
      - {name: Model-1 CNN-CH, model: Model-1 CNN-CH, cells: [94.40, 86.00, 14.00, 04.00, 96.00, 94.00, 95.00]}
      - {name: Model-1 CNN-CL, model: Model-1 CNN-CL, cells: [93.32, 85.05, 15.95, 03.20, 96.70, 94.00, 95.00]}
      - {name: Model-1 CNN-I, model: Model-1 CNN-I, cells: [87.47, 79.31, 20.68, 10.00, 91.00, 91.00, 91.00]}
      - {name: Model-1 CNN-DF, model: Model-1 CNN-DF, cells: [88.31, 78.16, 21.80, 07.52, 92.47, 91.00, 92.00]}
      - {name: Model-1 CNN-DC, model: Model-1 CNN-DC, cells: [86.47, 74.37, 25.86, 08.47, 91.52, 90.00, 91.00]}
      - {name: Model-2 CNN-CH, model: Model-2 CNN-CH, cells: [70.00, 0.00, 100.00, 0.00, 100.00, 66.00, 80.00]}
      - {name: Model-2 CNN-CL, model: Model-2 CNN-CL, cells: [80.30, 45.77, 54.07, 5.6, 94.35, 81.00, 79.00]}
      - {name: Model-2 CNN-I, model: Model-2 CNN-I, cells: [88.31, 69.45, 30.45, 4.00, 96.00, 88.50, 84.78]}
      - {name: Model-2 CNN-DF, model: Model-2 CNN-DF, cells: [85.47, 73.56, 26.43, 9.40, 90.35, 89.30, 83.45]}
      - {name: Model-2 CNN-DC, model: Model-2 CNN-DC, cells: [86.50, 52.87, 47.12, 3.2, 96.72, 83.00, 90.00]}
  - place: Table 4
    task: 100X
    classes: 2
    folds: 1
    max_size: 2081
    columns: *metrics
    rows:
      - {name: Model-1 CNN-CH, model: Model-1 CNN-CH, cells: [95.93, 94.85, 05.15, 03.64, 96.36, 98.00, 97.00]}
      - {name: Model-1 CNN-CL, model: Model-1 CNN-CL, cells: [92.00, 89.10, 10.90, 06.70, 93.30, 96.00, 94.00]}
      - {name: Model-1 CNN-I, model: Model-1 CNN-I, cells: [87.15, 67.42, 32.50, 05.00, 95.00, 88.00, 95.00]}
      - {name: Model-1 CNN-DF, model: Model-1 CNN-DF, cells: [89.26, 81.14, 18.85, 07.50, 92.5, 93.00, 93.00]}
      - {name: Model-1 CNN-DC, model: Model-1 CNN-DC, cells: [87.15, 78.28, 21.71, 09.31, 90.68, 91.00, 91.00]}
      - {name: Model-2 CNN-CH, model: Model-2 CNN-CH, cells: [67.96, 43.00, 57.00, 22.00, 78.00, 78.00, 78.00]}
      - {name: Model-2 CNN-CL, model: Model-2 CNN-CL, cells: [78.53, 31.42, 68.52, 2.73, 97.27, 78.00, 75.00]}
      - {name: Model-2 CNN-I, model: Model-2 CNN-I, cells: [86.12, 81.87, 18.18, 11.26, 88.78, 93.00, 87.00]}
      - {name: Model-2 CNN-DF, model: Model-2 CNN-DF, cells: [85.47, 85.71, 14.20, 17.95, 82.05, 94.00, 87.00]}
      - {name: Model-2 CNN-DC, model: Model-2 CNN-DC, cells: [86.11, 65.71, 34.28, 6.13, 93.86, 87.00, 90.00]}
  - place: Table 5
    task: 200X
    classes: 2
    folds: 1
    max_size: 2013
    columns: *metrics
    rows:
      - {name: Model-1 CNN-CH, model: Model-1 CNN-CH, cells: [97.19, 94.94, 5.06, 1.70, 98.20, 98.00, 98.00]}
      - {name: Model-1 CNN-CL, model: Model-1 CNN-CL, cells: [94.00, 92.42, 07.57, 05.65, 09.41, 96.00, 95.00]}
      - {name: Model-1 CNN-I, model: Model-1 CNN-I, cells: [86.44, 79.31, 24.74, 08.10, 91.89, 88.00, 86.00]}
      - {name: Model-1 CNN-DF, model: Model-1 CNN-DF, cells: [87.10, 88.38, 11.60, 13.51, 86.48, 94.00, 90.00]}
      - {name: Model-1 CNN-DC, model: Model-1 CNN-DC, cells: [85.61, 71.71, 28.28, 08.00, 92.00, 87.00, 90.00]}
      - {name: Model-2 CNN-CH, model: Model-2 CNN-CH, cells: [67.60, 1.00, 98.98, 0.00, 100.00, 67.00, 81.00]}
      - {name: Model-2 CNN-CL, model: Model-2 CNN-CL, cells: [67.27, 0.00, 100.00, 0.00, 100.00, 67.00, 80.00]}
      - {name: Model-2 CNN-I, model: Model-2 CNN-I, cells: [86.00, 81.87, 18.18, 11.26, 88.78, 93.00, 87.00]}
      - {name: Model-2 CNN-DF, model: Model-2 CNN-DF, cells: [85.28, 72.22, 27.77, 8.30, 96.60, 87.00, 89.00]}
      - {name: Model-2 CNN-DC, model: Model-2 CNN-DC, cells: [67.00, 0, 100.00, 0, 100.00, 67.00, 80.00]}
  - place: Table 6
    task: 400X
    classes: 2
    folds: 1
    max_size: 1820
    columns: *metrics
    rows:
      - {name: Model-1 CNN-CH, model: Model-1 CNN-CH, cells: [96.00, 90.16, 9.84, 2.2, 97.79, 95.00, 96.00]}
      - {name: Model-1 CNN-CL, model: Model-1 CNN-CL, cells: [80.00, 80.87, 19.10, 6.60, 9.39, 91.00, 92.00]}
      - {name: Model-1 CNN-I, model: Model-1 CNN-I, cells: [84.43, 70.49, 29.50, 8.50, 91.46, 86.00, 89.00]}
      - {name: Model-1 CNN-DF, model: Model-1 CNN-DF, cells: [93.00, 87.43, 12.56, 7.70, 92.30, 94.00, 93.00]}
      - {name: Model-1 CNN-DC, model: Model-1 CNN-DC, cells: [92.00, 85.70, 14.20, 7.10, 92.20, 93.00, 93.00]}
      - {name: Model-2 CNN-CH, model: Model-2 CNN-CH, cells: [67.80, 0.005, 99.95, 0.00, 1.00, 0.67, 0.80]}
      - {name: Model-2 CNN-CL, model: Model-2 CNN-CL, cells: [66.48, 00.00, 100.00, 0.00, 100/00, 44.00, 53.00]}
      - {name: Model-2 CNN-I, model: Model-2 CNN-I, cells: [86.34, 75.40, 24.59, 10.46, 89.50, 88.00, 89.00]}
      - {name: Model-2 CNN-DF, model: Model-2 CNN-DF, cells: [87.17, 74.86, 25.13, 6.61, 93.30, 88.00, 91.00]}
      - {name: Model-2 CNN-DC, model: Model-2 CNN-DC, cells: [86.26, 73.22, 26.77, 7.11, 92.83, 87.00, 90.00]}
  - place: Table 7 # its parameter counts are in model_sizes
    quoted: true
    columns: [Time (s)]
    rows:
      - {name: Model-1 CNN-CH, cells: [45]}
      - {name: Model-1 CNN-CL, cells: [45]}
      - {name: Model-1 CNN-I, cells: [38]}
      - {name: Model-1 CNN-DF, cells: [40]}
      - {name: Model-1 CNN-DC, cells: [40]}
      - {name: Model-2 CNN-CH, cells: [45]}
      - {name: Model-2 CNN-CL, cells: [45]}
      - {name: Model-2 CNN-I, cells: [38]}
      - {name: Model-2 CNN-DF, cells: [40]}
      - {name: Model-2 CNN-DC, cells: [40]}
  - place: Table 8
    quoted: true
    columns: [Accuracy %, Sensitivity %, Recall %, Precision %, ROC %]
    rows:
      - {name: Brook et al., cells: [96.40, —, —, —, —]}
      - {name: Zhang, cells: [97.00, —, —, —, —]}
      - {name: Ciresan et al., cells: [—, —, 70.00, 88.00, —]}
      - {name: Wang et al. (43), cells: [—, —, —, —, 73.45]}
      - {name: Wang et al. (47), cells: [95.50, 99.32, 94.14, —, —]}
      - {name: Spanhol et al. 40X, cells: [90.40, —, —, —, —]}
      - {name: Spanhol et al. 100X, cells: [87.40, —, —, —, —]}
      - {name: Spanhol et al. 200X, cells: [85.00, —, —, —, —]}
      - {name: Spanhol et al. 400X, cells: [83.00, —, —, —, —]}
      - {name: Han et al. 40X, cells: [95.80 ± 3.1, —, —, —, —]}
      - {name: Han et al. 100X, cells: [96.90 ± 1.9, —, —, —, —]}
      - {name: Han et al. 200X, cells: [96.70 ± 2.0, —, —, —, —]}
      - {name: Han et al. 400X, cells: [94.90 ± 2.8, —, —, —, —]}
      - {name: Dimitropoulos et al. 40X, cells: [91.80, —, —, —, —]}
      - {name: Dimitropoulos et al. 100X, cells: [92.10, —, —, —, —]}
      - {name: Dimitropoulos et al. 200X, cells: [91.40, —, —, —, —]}
      - {name: Dimitropoulos et al. 400X, cells: [90.20, —, —, —, —]}

statements:
  - {place: Abstract, tables: Table 5, rows: Model-1 CNN-CH,
     printed: {accuracy: 92.19, sensitivity: 94.94, FPR: 5.07, FNR: 1.70, recall: 98.20, precision: 98.00, F1: 98.00}}
  - {place: Section 6.1, tables: Table 3, relation: highest, printed: {accuracy: 94.40}}
  - {place: Section 6.1, tables: Table 3, rows: Model-1 CNN-CH, printed: {recall: 96.00, precision: 86.00}}
  - {place: Section 6.1, tables: Table 3, rows: Model-1 CNN-DC, printed: {accuracy: 86.47}}
  - {place: Section 6.1, tables: Table 3, rows: Model-2 CNN-I, printed: {accuracy: 88.31, recall: 96.00, specificity: 69.45}}
  - {place: Section 6.1, tables: Table 3, rows: Model-2 CNN-I, within: 3, printed: {FPR: 31.00}}
  - {place: Section 6.1, tables: Table 3, rows: Model-2 CNN-CH, printed: {recall: 100.00, FPR: 100.00}}
  - {place: Section 6.1, tables: Table 3, rows: Model-2 CNN-DC, within: 3, printed: {FPR: 50.00}}
  - {place: Section 6.1, about: the test curve of Figure 11, tables: Table 3, rows: Model-2 CNN-CH, within: 1,
     printed: {accuracy: 64.00}}
  - {place: Section 6.2, tables: Table 4, rows: Model-1 CNN-CH,
     printed: {accuracy: 95.93, specificity: 94.85, recall: 96.36, FPR: 5.15, FNR: 3.64}}
  - {place: Section 6.2, tables: Table 4, rows: Model-1 CNN-I, printed: {accuracy: 87.15, recall: 93.30, specificity: 67.42}}
  - {place: Section 6.2, tables: Table 4, rows: Model-2 CNN-I, printed: {specificity: 81.87, recall: 88.78}}
  - {place: Section 6.2, tables: Table 4, rows: Model-2 CNN-DC, printed: {specificity: 65.71}}
  - {place: Section 6.2, tables: Table 4, rows: Model-2 CNN-CH, printed: {accuracy: 67.96, specificity: 43.00, recall: 78.00}}
  - {place: Section 6.3, tables: Table 5, rows: Model-1 CNN-CH,
     printed: {accuracy: 97.90, specificity: 94.94, recall: 98.20, FPR: 5.06}}
  - {place: Section 6.3, tables: Table 5, rows: Model-2 CNN-I, printed: {accuracy: 86.00, specificity: 81.87, recall: 88.78}}
  - {place: Section 6.3, about: the test curve of Figure 14, tables: Table 5, rows: Model-1 CNN-CH, within: 1,
     printed: {accuracy: 97.00}}
  - {place: Section 6.3, about: the test curve of Figure 15, tables: Table 5, rows: Model-2 CNN-CH, within: 1,
     printed: {accuracy: 67.5}}
  - {place: Section 6.4, tables: Table 6, rows: Model-1 CNN-CH, printed: {accuracy: 96.00, specificity: 90.16, recall: 97.79}}
  - {place: Section 6.4, tables: Table 6, rows: Model-1 CNN-I, printed: {accuracy: 84.43}}
  - {place: Section 6.4, tables: Table 6, rows: Model-2 CNN-CH, printed: {accuracy: 67.80, specificity: 0.005, recall: 100.00}}
  - {place: Section 6.4, about: the worst result, tables: Table 6, relation: lowest, printed: {accuracy: 67.80}}
  - {place: Section 6.6, tables: [Table 3, Table 4, Table 5, Table 6], relation: highest, printed: {accuracy: 97.19}}
  - {place: Section 6.6, tables: Table 8, rows: Brook et al., printed: {accuracy: 96.40}}
  - {place: Section 6.6, tables: Table 8, rows: Zhang, printed: {accuracy: 97.00}}
  - {place: Section 6.6, tables: Table 8, rows: Spanhol et al. 40X, printed: {accuracy: 90.40}}
  - {place: Section 6.6, tables: Table 8, rows: Han et al. 40X, printed: {accuracy: 95.80 ± 3.10}}
  - {place: Section 7, tables: Table 5, rows: Model-1 CNN-CH, printed: {accuracy: 97.19, specificity: 94.94, recall: 98.20}}
  # Read off training curves; no table holds them.
  - {place: Section 6.1, about: Figures 10 and 11, printed: {test MCC: 00.86, train accuracy: 71.00}}
  - {place: Section 6.2, about: Figure 12, printed: {test accuracy: 96.00, test accuracy again: 95.00, train MCC: 0.98, test MCC: 0.95}}
  - {place: Section 6.3, about: Figure 14, printed: {train accuracy: 100, test MCC: 0.91}}
  - {place: Section 6.3, about: Figure 15, printed: {train accuracy: 69.00}}
  - {place: Section 6.4, about: Figure 16, printed: {train accuracy: 96.00, train MCC: 0.92}}
  - {place: Section 6.4, about: Figure 17, printed: {train accuracy: 68.25, test accuracy: 66.50, train loss: 0.625, test loss: 0.63}}
  - {place: Section 3.1, about: features before padding, printed: {contourlet per channel: 64, histogram: 768, LBP: 768, in all: 960}}
  - {place: Section 6.5, about: parameters, printed: {Model-1: '119,666', Model-2: '120,466'}}
  # Other papers' data.
  - {place: Table 8, about: samples, printed: {Brook et al.: 361, Zhang: 361, Wang et al. (47): 68}}
  - {place: Table 8, about: Brook et al., printed: {features: 1050}}
  - {place: Section 6.6, about: Brook et al., printed: {samples: 361, features: 1060}}

model_sizes:
  - {place: Table 1, of: features, model: Model-1 CNN-CH, printed: 961}
  - {place: Table 1, of: features, model: Model-1 CNN-CL, printed: 961}
  - {place: Table 1, of: features, model: Model-1 CNN-DF, printed: 2883}
  - {place: Table 1, of: features, model: Model-1 CNN-DC, printed: 2883}
  - {place: Table 7, model: Model-1 CNN-CH, printed: '120,466',
     other_readings: &shared {branches that share their weights: {shared_branches: true}}}
  - {place: Table 7, model: Model-1 CNN-CL, printed: '119,666', other_readings: *shared}
  - {place: Table 7, model: Model-1 CNN-I, printed: '119,666', other_readings: *shared}
  - {place: Table 7, model: Model-1 CNN-DF, printed: '119,666', other_readings: *shared}
  - {place: Table 7, model: Model-1 CNN-DC, printed: '119,666', other_readings: *shared}
  - {place: Table 7, model: Model-2 CNN-CH, printed: '119,666', other_readings: *shared}
  - {place: Table 7, model: Model-2 CNN-CL, printed: '120,466', other_readings: *shared}
  - {place: Table 7, model: Model-2 CNN-I, printed: '120,466', other_readings: *shared}
  - {place: Table 7, model: Model-2 CNN-DF, printed: '120,466', other_readings: *shared}
  - {place: Table 7, model: Model-2 CNN-DC, printed: '120,466', other_readings: *shared}

beats: {place: Section 6.6, baselines: [lda, svm]}

notes:
  - place: Table 2
    text: The formula given for the F-measure is that of accuracy. The audit takes the usual F1.
  - place: Table 2
    text: The formula for MCC has the factor TN + FP twice, and lacks TN + FN.
  - place: Table 5
    text: The label Model-2 stands one row low. The sixth row is taken as Model-2 CNN-CH, as in the other tables.
  - place: Section 6.5
    text: The text gives 119,666 parameters to Model-1 and 120,466 to Model-2, but adding and multiplying have no weights.
  - place: Section 6.6
    text: LDA and SVM are said to do worse, with no figures. A study's comparison tests this.
  - place: Table 8
    text: Sensitivity and recall are one metric, yet the row of Wang et al. (47) has a different value for each.
