"""`Gen` lives beside `Arbitrary`."""

from propcheck.generators._arbitrary import Gen as Gen
