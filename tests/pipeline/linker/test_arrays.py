"""The array computations, against naive references."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from sklearn.ensemble import ExtraTreesClassifier

from spacy_cmrel.pipeline.linker.forest import Forest
from spacy_cmrel.pipeline.linker.ngrams import NgramVectorizer
from spacy_cmrel.pipeline.linker.sparse import get_row_indices, keep_top_k, pair_elements


@given(st.lists(st.text("肺炎癌a𬌗", min_size=1, max_size=6), min_size=1, max_size=5))
def test_ngram_rows_intersect_as_the_sets_of_ngrams_do(texts):
    ngrams = NgramVectorizer.fit(texts).transform(texts)
    sets = [{*text, *zip(f"^{text}", f"{text}$", strict=True)} for text in texts]
    assert (ngrams @ ngrams.T).toarray().tolist() == [[len(a & b) for b in sets] for a in sets]


def test_top_k_keeps_the_largest_elements_of_each_row():
    matrix = random_array((20, 10), density=0.3, format="csr", rng=0)
    dense = matrix.toarray()
    expected = dense * (dense >= np.sort(dense)[:, [-3]])
    assert np.array_equal(keep_top_k(matrix, 3).toarray(), expected)


def test_pairs_are_all_elements_that_share_a_row():
    left, right = (random_array((9, 5), density=0.3, format="csr", rng=seed) for seed in (0, 1))
    expected = np.nonzero(get_row_indices(left)[:, None] == get_row_indices(right))
    assert np.array_equal(pair_elements(left, right), expected)


def test_forest_arrays_predict_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(size=(300, 4))
    estimator = ExtraTreesClassifier(5, min_samples_leaf=3, random_state=0)
    estimator.fit(features[:200], features[:200, 0] * features[:200, 1] > 0)
    expected = estimator.predict_proba(features[200:])[:, 1]
    assert np.allclose(Forest.from_estimator(estimator).predict(features[200:]), expected)
