"""Three questions to ask of a type: its values, its smallest failure, and why it is refused."""

import pytest

from propcheck import Property, from_type


def values(hint, n=300, registry=None):
    return from_type(hint, registry=registry).sample(n, seed=1)


def kinds(items):
    return {type(item) for item in items}


def smallest(hint, condition=lambda value: True):
    check = Property.def_("never").for_all(from_type(hint))
    result = check.such_that(lambda value: not condition(value)).check(seed=1, store=False)
    return result.assert_falsified().sample[0]


def refusal(hint, registry=None):
    with pytest.raises(TypeError) as caught:
        from_type(hint, registry=registry)
    return str(caught.value)


class Opaque:
    def __init__(self, handle):
        self.handle = handle
