"""Objects that release 0.1 pickled open, and go on as they did there."""

import gzip
import pickle

import pytest

from tests.formats.contents import SAMPLES
from tests.formats.pickles import conduct

STORED = pickle.loads(gzip.decompress((SAMPLES / "pickles-0.1.gz").read_bytes()))


@pytest.mark.parametrize("name", STORED)
def test_a_released_pickle_goes_on_as_it_did(name):
    data, expected = STORED[name]
    assert conduct(pickle.loads(data)) == expected
    assert conduct(pickle.loads(pickle.dumps(pickle.loads(data)))) == expected
