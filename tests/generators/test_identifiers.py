from ipaddress import ip_address
from uuid import UUID

import pytest

from propcheck import Arbitrary, Gen
from tests.helpers import always, smallest, sometimes


def test_uuid():
    always(Gen.uuid(), lambda value: value.version == 4)
    always(Arbitrary.list(Gen.uuid()), lambda values: len(set(values)) == len(values), size=10)
    sometimes(Gen.uuid(), lambda value: value.hex.startswith("f"))
    assert smallest(Gen.uuid()) == UUID("00000000-0000-4000-8000-000000000000")


@pytest.mark.parametrize(("version", "simplest"), [(4, "0.0.0.0"), (6, "::")])
def test_ip_address(version, simplest):
    gen = Gen.ip_address(version)
    always(gen, lambda address: address.version == version)
    for kind in ("loopback", "private", "multicast", "link_local", "global"):
        sometimes(gen, lambda address, kind=kind: getattr(address, f"is_{kind}"))
    assert smallest(gen) == ip_address(simplest)


def test_both_versions():
    assert smallest(Gen.ip_address()) == ip_address("0.0.0.0")
    assert smallest(Gen.ip_address(), lambda address: address.version == 6) == ip_address("::")
