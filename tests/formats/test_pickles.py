"""Objects that a release pickled open, and go on as they did there."""

import gzip
import pickle

import pytest

from tests.formats.contents import SAMPLES, assert_holds
from tests.formats.pickles import conduct_of

STORED = {
    release: pickle.loads(gzip.decompress((SAMPLES / f"pickles-{release}.gz").read_bytes()))
    for release in ("0.1", "0.2")
}


@pytest.mark.parametrize(("release", "name"), [(r, name) for r in STORED for name in STORED[r]])
def test_a_released_pickle_goes_on_as_it_did(release, name):
    data, expected = STORED[release][name]
    assert_holds(conduct_of(name, pickle.loads(data)), expected)
    assert_holds(conduct_of(name, pickle.loads(pickle.dumps(pickle.loads(data)))), expected)
