"""The tables of a study, each as a `Table`."""
