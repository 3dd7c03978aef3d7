from email.headerregistry import Address
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

import pytest
from pydantic import HttpUrl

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


@pytest.mark.parametrize("version", range(1, 9))
def test_uuid_versions(version):
    assert {each.version for each in Gen.uuid(version).sample(20)} == {version}


def test_any_uuid():
    assert smallest(Gen.uuid(None)).int == 0


def test_domains():
    always(Gen.domain(), lambda name: len(name) <= 253 and name.encode("idna").decode() == name)
    assert smallest(Gen.domain()) == "a.com"


@pytest.mark.parametrize("most", [None, 6, 20, 1000])
def test_emails(most):
    for text in Gen.email(max_size=most).sample(100, seed=1):
        assert Address(addr_spec=text).addr_spec == text
        assert len(text) <= min(most or 254, 254)


def test_urls():
    always(Gen.url(max_size=40), lambda url: len(url) <= 40 and bool(HttpUrl(url)), tries=100)
    sometimes(Gen.url(), lambda url: all(urlsplit(url)) and bool(urlsplit(url).port))
    assert smallest(Gen.url(schemes="git+ssh")) == "git+ssh://a.com"
