"""Word vectors: training, file formats, nearest-neighbour search and evaluation."""
