"""User-defined subclasses that the pickles in this directory name. They must not change."""

import fastvec


class OwnConstructor(fastvec.TfidfVectorizer):
    def __init__(self, min_df=1):
        super().__init__(min_df=min_df)


class PassesKeywords(fastvec.CountVectorizer):
    def __init__(self, stemmer="english"):
        super().__init__(stemmer=stemmer, unicode="full")


class UsesOptionNames(fastvec.CountVectorizer):
    def __init__(self):
        super().__init__()
        self.unicode = "full"
        self.stemmer = {"foxes": "fox"}
