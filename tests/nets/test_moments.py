"""Running statistics."""

import torch

from manyhead.nets.moments import Normalizer


def test_a_constant_is_normalised_to_zero_whatever_the_size_of_the_first_batch():
    for count in (*range(1, 70), 1000, 2000):
        normalizer, rows = Normalizer((2,)), torch.tensor([[300.0, 250]]).repeat(count, 1)
        normalizer.update(rows, torch.ones(count))
        assert normalizer(rows).eq(0).all(), count
