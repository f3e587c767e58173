from math import comb, inf

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from metaopt.study.analysis.duels import duel, duels
from metaopt.study.analysis.friedman import friedman
from metaopt.study.analysis.statistics import holm, median_interval, merge_rounding


def test_mann_whitney_by_hand():
    # Of the 25 pairs the first loses 2; 4 of the 252 ways to deal the ranks lose 2 or fewer.
    result = duel(np.array([1.0, 2, 3, 4, 7]), np.array([5.0, 6, 8, 9, 10]))
    assert result.p == pytest.approx(2 * 4 / comb(10, 5))
    assert result.effect == pytest.approx(23 / 25)
    assert result.first_leads


def test_wilcoxon_on_darwins_plants():
    # Fisher's differences in height between crossed and self-fertilised maize: W = 24, p = 0.0413.
    differences = np.array([6.0, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75])
    base = np.arange(15) * 1000.0
    result = duel(base, base + differences, paired=True)
    assert result.p == pytest.approx(0.041259765625)
    assert result.effect == pytest.approx(13 / 15)
    assert duel(base, base + differences).p > 0.5


@pytest.mark.parametrize("paired", [False, True])
def test_runs_without_an_answer_lose_to_any_answer_and_tie_with_each_other(paired):
    none, huge = np.full(10, inf), np.arange(10) + 1e300
    assert duel(huge, none, paired).effect == 1
    assert duel(huge, none, paired).p < 0.01
    assert duel(none, none, paired)[:2] == (1, 0.5)


def test_holm_by_hand_and_by_statsmodels():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    p = np.random.default_rng(0).random(40) ** 4
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_friedman_by_hand():
    result = friedman(np.array([[1.0, 2, 3], [10, 20, 30], [0.1, 0.3, 0.2], [5, 6, inf]]))
    assert result.mean_ranks == pytest.approx([1, 2.25, 2.75])
    assert result.p == pytest.approx(54 / 6**4)  # Friedman's table for a chi-squared of 6.5: 0.042


def test_the_critical_difference_of_demsars_example():
    costs = np.random.default_rng(0).random((14, 4))
    assert friedman(costs).critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)


def test_two_optimizers_get_the_sign_test():
    assert friedman(np.array([[1.0, 2]] * 6 + [[3, 3]])).p == pytest.approx(2 / 2**6)
    assert friedman(np.ones((5, 3))).p == 1


def test_the_median_interval_of_the_tables():
    assert median_interval(np.arange(1.0, 21)) == (6, 15)
    assert median_interval(np.arange(1.0, 7)) == (1, 6)
    assert np.isnan(median_interval(np.arange(5.0))).all()


def test_the_effects_interval_covers_the_truth():
    rng, truth = np.random.default_rng(1), 0.7602  # Phi(1 / sqrt 2)
    duels = [duel(rng.normal(size=30), rng.normal(1, size=30)) for _ in range(300)]
    assert 0.91 <= np.mean([each.low <= truth <= each.high for each in duels]) <= 0.99


def test_only_rounding_is_merged():
    merged = merge_rounding(np.array([[0.1 + 0.2, 0.3], [1e-300, 2e-300], [inf, 0.3 + 1e-9]]))
    assert merged[0, 0] == merged[0, 1]
    assert len(np.unique(merged)) == 5


EVERY_ORDER = stats.PermutationMethod(n_resamples=np.inf)


@pytest.mark.parametrize("levels", [2, 3, 9])
def test_with_ties_both_tests_are_the_permutation_tests(levels):
    first, second = np.random.default_rng(levels).integers(levels, size=(2, 4, 6)) + np.array([0.0, 1])[:, None, None]
    unpaired = [stats.mannwhitneyu(*pair, method=EVERY_ORDER).pvalue for pair in zip(first, second, strict=True)]
    assert duels(first, second).p == pytest.approx(unpaired)
    paired = [stats.wilcoxon(lead[lead != 0], method=EVERY_ORDER).pvalue for lead in second - first]
    assert duels(first, second, paired=True).p == pytest.approx(paired)


def test_a_few_misses_among_many_seeds_get_fishers_exact_p():
    misses = np.append(np.zeros(296), np.ones(4))
    assert duel(np.zeros(300), misses).p == pytest.approx(stats.fisher_exact([[300, 0], [296, 4]]).pvalue)


@pytest.mark.parametrize(("paired", "test"), [(False, stats.mannwhitneyu), (True, stats.wilcoxon)])
def test_many_distinct_runs_get_the_normal_distribution(paired, test):
    first, second = np.random.default_rng(2).normal([[0], [0.1]], size=(2, 500))
    assert duel(first, second, paired).p == pytest.approx(test(first, second).pvalue, rel=1e-3)


def test_friedman_with_ties_counts_the_orders():
    assert friedman(np.array([[1.0, 2, 2]] * 3)).p == pytest.approx(3 / 3**3)  # one winner thrice; chi-squared: 0.0498
    many = np.random.default_rng(0).integers(4, size=(40, 9))
    assert friedman(many).p == pytest.approx(stats.friedmanchisquare(*many.T).pvalue)
