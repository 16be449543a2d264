"""Whether a row of printed numbers can be true: numbers in, a verdict out."""
