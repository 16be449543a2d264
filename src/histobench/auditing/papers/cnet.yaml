# Every figure that the paper prints about its own work, as printed. docs/reference/claims.md describes the format.
paper: C-Net
citation: Barzekar and Yu, Expert Systems with Applications 187 (2022) 116003, doi:10.1016/j.eswa.2021.116003

models:
  cnet:
    kind: cnet
    input: image
    width: 64
    depths: [2, 2, 4, 4]
    augmentation: {flip: true, rotation: 40, shear: 0.2, zoom: 0.2, shift: 0.2}

tasks:
  40X: {dataset: breakhis, magnification: 40, classes: [malignant, benign], image_size: 224}
  100X: {dataset: breakhis, magnification: 100, classes: [malignant, benign], image_size: 224}
  200X: {dataset: breakhis, magnification: 200, classes: [malignant, benign], image_size: 224}
  400X: {dataset: breakhis, magnification: 400, classes: [malignant, benign], image_size: 224}
  NCT vs NT: {dataset: osteosarcoma, classes: [necrotic, non_tumor], image_size: 375}
  NCT vs VT: {dataset: osteosarcoma, classes: [necrotic, viable], image_size: 375}
  VT vs NT: {dataset: osteosarcoma, classes: [viable, non_tumor], image_size: 375}

protocol: {test: 0.15, validation: 0.15, stratified: true, repeats: 8, folds: 5}

# Each row is one test of two classes, on a set no larger than the task. likely_size is the stated 15%.
tables:
  - place: Table 2
    model: cnet
    classes: 2
    folds: 1
    columns: [Accuracy, Precision(PPV), NPV, Recall(Sensitivity), Specificity, F1-score, MCC]
    averages: {Average: [40X, 100X, 200X, 400X]}
    rows:
      - {name: 40X, task: 40X, max_size: 1995, likely_size: 299,
         cells: [99.33, 99.03, 100, 100, 97.87, 99.51, 98.45]}
      - {name: 100X, task: 100X, max_size: 2081, likely_size: 312,
         cells: [98.72, 99.07, 97.94, 99.07, 97.94, 99.07, 97.01]}
      - {name: 200X, task: 200X, max_size: 2013, likely_size: 302,
         cells: [99.67, 100, 98.95, 99.52, 100, 99.76, 99.23]}
      - {name: 400X, task: 400X, max_size: 1820, likely_size: 273,
         cells: [99.63, 99.62, 100, 100, 98.86, 99.73, 99.16]}
      - {name: Average, cells: [99.34, 99.43, 99.22, 99.65, 98.67, 99.52, 98.46]}
  - place: Table 3
    model: cnet
    classes: 2
    folds: 1
    columns: [Accuracy, Precision(PPV), NPV, Recall(Sensitivity), Specificity, F1-score, MCC]
    averages: {Average: [NCT vs NT, NCT vs VT, VT vs NT]}
    rows:
      - {name: NCT vs NT, task: NCT vs NT, max_size: 799, likely_size: 120,
         cells: [95.83, 94.74, 96.34, 92.31, 97.53, 93.51, 90.46]}
      - {name: NCT vs VT, task: NCT vs VT, max_size: 555, likely_size: 83,
         cells: [97.59, 100, 95.65, 94.87, 100, 97.37, 95.26]}
      - {name: VT vs NT, task: VT vs NT, max_size: 828, likely_size: 124,
         cells: [100, 100, 100, 100, 100, 100, 100]}
      - {name: Average, cells: [97.81, 98.25, 97.33, 95.73, 99.18, 96.96, 95.24]}
  - place: Table 4
    quoted: true
    columns: [year, 40x, 100x, 200x, 400x, Avg.Acc]
    averages: {Avg.Acc: [40x, 100x, 200x, 400x]}
    rows:
      - {name: CSDCNN, cells: [2017, 95.9, 96.9, 96.7, 94.9, 96.1]}
      - {name: IRRCNN, cells: [2018, 97.95, 97.57, 97.32, 97.36, 97.55]}
      - {name: DMAE+SM, cells: [2018, 94.43, 93.15, 99.36, 94.86, 95.45]}
      - {name: Bi-LSTM, cells: [2018, 96.2, 97.2, 97.1, 95.4, 96.48]}
      - {name: BreastNet, cells: [2019, 97.99, 97.84, 98.51, 95.88, 97.55]}
      - {name: Partially independent, cells: [2019, 97, 96.1, 94.69, 90.85, 94.66]}
      - {name: Sharma et al., cells: [2020, 97.4, 98.6, 97.7, 96.8, 97.63]}
      - {name: C-Net, cells: [2020, 99.33, 98.72, 99.67, 99.63, 99.34]}

statements:
  - {place: Abstract, about: zero misclassification, tables: [Table 2, Table 3], printed: {accuracy: 100.00}}
  - {place: Section 2, tables: Table 4, rows: CSDCNN, printed: {Avg.Acc: 96}}
  - {place: Section 2, tables: Table 4, rows: Partially independent, printed: {Avg.Acc: 94.66, 40x: 97}}
  - {place: Table 4, tables: Table 2, rows: 40X, printed: {accuracy: 99.33}}
  - {place: Table 4, tables: Table 2, rows: 100X, printed: {accuracy: 98.72}}
  - {place: Table 4, tables: Table 2, rows: 200X, printed: {accuracy: 99.67}}
  - {place: Table 4, tables: Table 2, rows: 400X, printed: {accuracy: 99.63}}
  - {place: Table 4, tables: Table 2, rows: Average, printed: {accuracy: 99.34}}
  - {place: Section 4.3, tables: Table 2, rows: [40X, 400X], printed: {sensitivity: 100}}
  - {place: Section 4.3, about: 'the text names 100X, and may mean 200X', tables: Table 2, rows: 100X,
     printed: {specificity: 100}}
  - {place: Section 4.3, tables: Table 2, rows: 200X, printed: {precision: 100}}
  - {place: Section 4.3, tables: Table 2, rows: [40X, 400X], printed: {NPV: 100, recall: 100}}
  - {place: Section 4.3, tables: Table 2, relation: lowest, printed: {precision: 99.03}}
  - {place: Section 4.3, tables: Table 2, relation: above, printed: {F1: 99}}
  - {place: Section 4.3, tables: Table 2, relation: highest, printed: {MCC: 99.23, accuracy: 99.67, F1: 99.76}}
  - {place: Section 4.3, tables: Table 2, rows: Average, printed: {F1: 99.52, MCC: 98.46, accuracy: 99.34}}
  - {place: Section 4.3, tables: Table 4, rows: BreastNet, printed: {200x: 98.51}}
  - {place: Section 4.3, tables: Table 4, rows: Bi-LSTM, printed: {100x: 97.2, Avg.Acc: 96.48}}
  - {place: Section 4.3, tables: Table 4, rows: IRRCNN, printed: {40x: 97.95, Avg.Acc: 97.55}}
  - {place: Section 4.3, tables: Table 4, rows: [C-Net, Sharma et al.], relation: difference, printed: {Avg.Acc: 1.71}}
  - {place: Section 4.3, tables: Table 3, relation: lowest, printed: {accuracy: 95.83}}
  - {place: Section 4.3, tables: Table 3, rows: VT vs NT, printed: {accuracy: 100}}
  - {place: Section 4.3, tables: Table 3, rows: [NCT vs VT, VT vs NT], printed: {precision: 100}}
  - {place: Section 4.3, tables: Table 3, rows: Average, printed: {precision: 98.25, specificity: 99.18}}
  - {place: Section 5, tables: Table 2, rows: Average, printed: {accuracy: 99.34, F1: 99.52}}
  # These rest on figures of other papers, or on a picture.
  - {place: Section 4.3, about: all magnifications together, printed: {misclassified images: 8}}
  - {place: Section 4.3, about: Sharma et al., printed: {average F1: 97.67}}
  - {place: Section 4.3, about: BreastNet, printed: {F1: 98.28, sensitivity: 98.70, gain in MCC: 2.63}}
  - {place: Section 4.3, about: gain over reference 42, printed: {lowest accuracy: 3.23, highest accuracy: 7.4}}
  - {place: Section 4.3, about: gain over reference 43, printed: {precision: 5.35, specificity: 3.08}}
  - {place: Section 5, about: gain on Osteosarcoma, printed: {accuracy: 2.71, F1: 4.76}}

model_sizes:
  - place: Section 3.3
    model: cnet
    image_size: 224
    relation: below
    printed: 30,000,000 # "30M"
    other_readings: {two convolutions in every outer block: {depths: [2, 2, 2, 2]}}

counts:
  - {place: Section 1, dataset: breakhis, printed: 7909}
  - {place: Section 1, dataset: osteosarcoma, printed: 1144}
  - {place: Table 1, dataset: breakhis, labels: benign, magnification: 40, printed: 625}
  - {place: Table 1, dataset: breakhis, labels: benign, magnification: 100, printed: 644}
  - {place: Table 1, dataset: breakhis, labels: benign, magnification: 200, printed: 623}
  - {place: Table 1, dataset: breakhis, labels: benign, magnification: 400, printed: 588}
  - {place: Table 1, dataset: breakhis, labels: benign, printed: 2480}
  - {place: Table 1, dataset: breakhis, labels: malignant, magnification: 40, printed: 1370}
  - {place: Table 1, dataset: breakhis, labels: malignant, magnification: 100, printed: 1437}
  - {place: Table 1, dataset: breakhis, labels: malignant, magnification: 200, printed: 1390}
  - {place: Table 1, dataset: breakhis, labels: malignant, magnification: 400, printed: 1232}
  - {place: Table 1, dataset: breakhis, labels: malignant, printed: 5429}
  - {place: Table 1, dataset: breakhis, magnification: 40, printed: 1995}
  - {place: Table 1, dataset: breakhis, magnification: 100, printed: 2081}
  - {place: Table 1, dataset: breakhis, magnification: 200, printed: 2013}
  - {place: Table 1, dataset: breakhis, magnification: 400, printed: 1820}
  - {place: Table 1, dataset: breakhis, printed: 7909}
  - {place: Section 3.1.1, dataset: breakhis, printed: 7909}
  - {place: Section 3.1.1, dataset: breakhis, labels: benign, printed: 2480}
  - {place: Section 3.1.1, dataset: breakhis, labels: malignant, printed: 5429}
  - {place: Section 3.1.2, dataset: osteosarcoma, printed: 1144}
  - {place: Section 3.1.2, dataset: osteosarcoma, labels: non_tumor, printed: 536}
  - {place: Section 3.1.2, dataset: osteosarcoma, labels: necrotic, printed: 263}
  - {place: Section 3.1.2, dataset: osteosarcoma, labels: [viable, mixed], printed: 345}
  - {place: Section 3.1.2, dataset: osteosarcoma, labels: mixed, printed: 53}
  - {place: Section 3.1.2, dataset: osteosarcoma, of: patients, printed: 50}

notes:
  - place: Section 4.1
    text: The split is described by image, so a patient's images can be in both the training and the test part.
