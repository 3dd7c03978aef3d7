"""Projects whose Hypothesis tests the layer runs, each with a bug to plant."""

from typing import NamedTuple


class Bug(NamedTuple):
    file: str
    before: str
    after: str
    test: str  # one that should catch it, for pytest's -k
    smallest: str  # a pattern that the report has once the input is fully shrunk


class Project(NamedTuple):
    name: str
    version: str
    tests: str  # paths from the project's root
    bug: Bug
    from_sdist: str = "tests"  # what to take from there, and not from the wheel
    options: str = ""
    # Tests that may fail only under the layer, each with the real flaw that it then finds.
    flaws: dict[str, str] = {}  # noqa: RUF012


# The layer was written with these in view.
KNOWN = [
    Project(
        "hpack",
        "4.2.0",
        "tests",
        Bug(
            "hpack/hpack.py",
            "while integer >= 128:",
            "while integer >= 256:",
            "test_encode_decode_round_trips",
            r"integer = 129\n.*prefix_bits = 1\n",
        ),
    ),
    Project(
        "attrs",
        "26.1.0",
        "tests/test_funcs.py tests/test_make.py tests/test_dunders.py tests/test_functional.py",
        Bug(
            "attr/_funcs.py",
            "rv = dict_factory()",
            "rv, attrs = dict_factory(), attrs[:1]",
            "test_asdict_preserve_order",
            r"Left contains one more item",
        ),
    ),
    Project(
        "packaging",
        "26.4",
        "tests/property/test_version_normalization.py",
        Bug(
            "packaging/version.py",
            '"preview": "rc"',
            '"preview": "b"',
            "normalization",
            r"release = '0'.*\n.*alt = 'preview'",
        ),
    ),
    Project(
        "pyrsistent",
        "0.20.0",
        "tests/hypothesis_vector_test.py",
        Bug(
            "pyrsistent/_pvector.py",
            "del l[_index_or_slice(index, stop)]",
            "del l[min(index, 1)]",
            "PVectorBuilderTests",
            r"Builder\(\)\n.*initial_value.*\n.*drew 2\n.*compare",
        ),
    ),
    Project(
        "ndindex",
        "1.10.1",
        " ".join(
            f"ndindex/tests/test_{name}.py"
            for name in ("slice", "integerarray", "booleanarray", "shapetools")
        ),
        Bug(
            "ndindex/slice.py",
            "return len(range(start, stop, step))",
            "return min(3, len(range(start, stop, step)))",
            "test_slice_len_hypothesis",
            r"s = slice\(.*4",
        ),
        from_sdist="conftest.py",
    ),
]

# These were first run once it had been written.
UNSEEN = [
    Project(
        "cattrs",
        "26.2.1",
        "tests/test_structure.py tests/test_unstructure.py tests/test_enums.py",
        Bug(
            "cattrs/converters.py",
            "for k, v in mapping.items()",
            "for k, v in [*mapping.items()][:1]",
            "test_mapping_unstructure",
            r"\(\{[^,]*: [^,]*, [^,]*\}, ",
        ),
    ),
    Project(  # async tests
        "expression",
        "5.8.0",
        "tests",
        Bug(
            "expression/collections/block.py",
            "self._value[:count]",
            "self._value[: min(count, 2)]",
            "test_block_take",
            r"xs = \[0, 0, 0\]\n.*x += 3\n",
        ),
        options="-p pytest_asyncio.plugin",
        flaws={"test_result_traverse_error": "it expects an error from [3, 3, 3, 3, 3]"},
    ),
    Project(  # from_type
        "isort",
        "9.0.2",
        "tests/integration/test_setting_combinations.py tests/unit/test_comments.py",
        Bug(
            "isort/comments.py",
            "    if removed:",
            "    assert len(comments or ()) < 2\n    if removed:",
            "test_fuzz_add_to_line",
            r"comments += \['', ''\]",
        ),
        from_sdist="isort tests",
    ),
    Project(  # a state machine
        "priority",
        "2.0.0",
        "test",
        Bug(
            "priority/priority.py",
            "[stream_id].active = True",
            "[stream_id].active = False",
            "Stateful",
            r"stream_id=1\)\n.*unblock_stream\(stream_id=1\)\n.*check_next",
        ),
        from_sdist="test",
        flaws={"TestPriorityTreeStateful": "its model keeps a stream blocked once it is removed"},
    ),
    Project(  # deferred, and pytz
        "pyarrow",
        "27.0.0",
        "pyarrow/tests/test_strategies.py pyarrow/tests/interchange/test_interchange_spec.py",
        Bug(
            "pyarrow/interchange/column.py",
            "= self._col.null_count",
            "= min(1, self._col.null_count)",
            "test_dtypes",
            r"arr = .*BooleanArray",
        ),
        from_sdist="",
        options="--enable-hypothesis",
    ),
    Project(  # pandas and NumPy
        "xarray",
        "2026.9.0",
        "properties/test_pandas_roundtrip.py properties/test_encode_decode.py",
        Bug(
            "xarray/core/dataarray.py",
            "= constructor(values, *indexes)",
            "= constructor(abs(values), *indexes)",
            "test_roundtrip_pandas_series",
            r"ser = pd.Series\(\[-1(\.0)?\]",
        ),
        from_sdist="properties",
    ),
]
