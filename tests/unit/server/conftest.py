import pytest

from support.vocabularies import FAMILIES


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param
