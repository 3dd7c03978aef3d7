import pytest

from propcheck import Arbitrary, Gen, GenerationError
from tests.helpers import always, claim, every_value, smallest, sometimes

digits = Gen.choose(0, 9)
lists = Arbitrary.recursive(digits, Arbitrary.list)
pairs = Arbitrary.recursive(digits, lambda tree: Gen.tuple(tree, tree))


def nodes(tree):
    return 1 + sum(map(nodes, tree)) if isinstance(tree, list | tuple) else 1


def depth(tree):
    return 1 + max(map(depth, tree), default=0) if isinstance(tree, list | tuple) else 0


@pytest.mark.parametrize("size", [0, 1, 5, 100])
@pytest.mark.parametrize("gen", [lists, pairs])
def test_nodes_are_bounded_by_the_size(gen, size):
    result = claim(lambda tree: nodes(tree) <= max(size, 1), gen).check(size, 300, seed=1)
    assert result.assert_satisfied().skipped == 0


@pytest.mark.parametrize("gen", [lists, pairs])
def test_trees_are_sometimes_leaves_and_sometimes_large(gen):
    sometimes(gen, lambda tree: depth(tree) == 0)
    sometimes(gen, lambda tree: depth(tree) > 5)
    sometimes(gen, lambda tree: nodes(tree) > 40)


def test_trees_shrink_to_subtrees():
    assert smallest(lists, lambda tree: "7" in str(tree)) == 7
    assert smallest(lists, lambda tree: depth(tree) > 2) == [[[]]]
    assert smallest(pairs, lambda tree: depth(tree) > 0) == (0, 0)


def test_every_small_tree_is_enumerated():
    gen = Arbitrary.recursive(Gen.of(0), lambda tree: Gen.tuple(tree, tree))
    assert every_value(gen, 5) == [0, (0, 0), (0, (0, 0)), ((0, 0), 0)]


def test_mutual_recursion():
    even = Arbitrary.lazy(lambda: Gen.of(()) | Gen.tuple(odd))
    odd = Arbitrary.lazy(lambda: Gen.tuple(even))
    always(even, lambda chain: depth(chain) % 2 == 1)
    assert smallest(even, lambda chain: depth(chain) > 1) == (((),),)


def test_a_function_that_calls_itself_ends_with_the_base_case_last():
    def trees():
        return Arbitrary.lazy(lambda: Gen.tuple(trees(), trees(), trees()) | digits)

    always(trees(), lambda tree: nodes(tree) < 1000, tries=100)
    assert smallest(trees(), lambda tree: depth(tree) > 0) == (0, 0, 0)


def test_an_empty_list_is_a_base_case():
    gen = Arbitrary.lazy(lambda: Arbitrary.list(gen))
    always(gen, lambda tree: nodes(tree) < 1000)
    assert smallest(gen, lambda tree: len(tree) > 1) == [[], []]


def test_no_base_case():
    gen = Arbitrary.lazy(lambda: Gen.tuple(gen, gen))
    error = claim(lambda tree: True, gen).check(seed=1).assert_erroneous().error
    assert isinstance(error, GenerationError)
    assert "no base case" in str(error)


def test_nested_generators_from_one_function_are_told_apart():
    def pairs_of(leaves):
        tree = Arbitrary.lazy(lambda: Gen.tuple(tree, tree) | leaves)
        return tree

    always(pairs_of(pairs_of(digits)), lambda tree: nodes(tree) < 1000)


def test_a_base_case_may_be_chosen_in_flat_map():
    def children(count):
        return Gen.tuple(*[tree] * count)

    tree = Arbitrary.lazy(lambda: Gen.choose(0, 4).flat_map(children))
    always(tree, lambda value: nodes(value) < 1000, tries=100)


def test_a_base_case_may_come_from_halving_the_size():
    def halved(size):
        return Gen.tuple(tree, tree).resize(size // 2) if size else digits

    tree = Arbitrary.lazy(lambda: Arbitrary.sized(halved))
    always(tree, lambda value: nodes(value) == 31, size=8, tries=20)


def test_leaves_are_bounded():
    gen = Arbitrary.recursive(digits, Arbitrary.list, max_leaves=4)
    always(gen, lambda tree: sum(map(str.isdigit, str(tree))) <= 4, tries=100)
    sometimes(gen, lambda tree: sum(map(str.isdigit, str(tree))) == 4)
    two = Arbitrary.recursive(Gen.of(0), lambda tree: Gen.tuple(tree, tree), max_leaves=2)
    assert every_value(two, 7) == [0, (0, 0)]


@Arbitrary.compose
def binary(draw):
    return (draw(binary), draw(binary)) if draw(Gen.boolean()) else None


@Arbitrary.compose
def counting(draw, level):
    return tuple(draw(counting(level + 1)) for _ in range(draw(Gen.of(0, 2, 3, 4)))) or None


def remade():
    return Arbitrary.compose(
        lambda draw: tuple(draw(remade()) for _ in range(draw(Gen.of(0, 2, 9)))) or None
    )


def chained():
    return Gen.of(0, 2, 3).flat_map(lambda n: Gen.tuple(*[chained()] * n) if n else Gen.of(None))


@pytest.mark.parametrize("gen", [binary, counting(0), remade(), chained()])
def test_a_function_that_draws_itself_is_bounded(gen):
    always(gen, lambda tree: nodes(tree) < 5000, tries=30)
    sometimes(gen, lambda tree: depth(tree) > 5)
    assert smallest(gen, lambda tree: depth(tree) > 1) == (None, (None, None))


def test_a_function_that_ends_by_itself_is_left_alone():
    @Arbitrary.compose
    def chain(draw, length):
        return [draw(Gen.of(0) | Gen.of(1)), *draw(chain(length - 1))] if length else []

    always(chain(60), lambda bits: len(bits) == 60, tries=5)
    assert 0.4 < sum(bits[-1] for bits in chain(12).sample(300, seed=1)) / 300 < 0.6


def test_a_function_that_always_draws_itself():
    gen = Arbitrary.compose(lambda draw: [draw(gen)])
    with pytest.raises(GenerationError, match="no base case"):
        gen.sample(1)


def through_a_helper(children):
    @Arbitrary.compose
    def tree(draw):
        def grow():
            return tuple([grow() for _ in range(draw(children))]) or None

        return grow()

    return tree


@pytest.mark.parametrize("children", [Gen.of(0, 2), Gen.of(2, 0), Gen.choose(0, 5)])
def test_recursion_through_a_plain_function_is_bounded(children):
    always(through_a_helper(children), lambda tree: depth(tree) <= 150, tries=40)
    found = smallest(through_a_helper(children), lambda tree: depth(tree) > 3, shrink_time=5)
    assert depth(found) == 4


def test_a_plain_function_that_always_goes_deep_is_left_to_it():
    @Arbitrary.compose
    def chain(draw, length):
        def grow(left):
            return [draw(Gen.boolean()), *grow(left - 1)] if left else []

        return grow(length)

    assert list(map(len, chain(400).sample(2, seed=1))) == [400, 400]
    with pytest.raises(RecursionError):
        chain(-1).sample(1, seed=1)
