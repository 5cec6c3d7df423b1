"""The word2vec, GloVe and fastText vector file formats."""
