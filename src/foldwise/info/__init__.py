"""Mutual information and its partial decomposition, in bits, for many targets at once."""

from foldwise.info.decompositions import (
    commonality,
    partition_variance,
    pid,
    pid_discrete,
    pid_gaussian,
    pid_mixture,
)
from foldwise.info.figures import plot_gaussian
from foldwise.info.measures import cmi, coinformation, copula_normalize, entropy, mi
from foldwise.info.variables import Classes, InformationWarning, Vector

__all__ = [
    "Classes",
    "InformationWarning",
    "Vector",
    "cmi",
    "coinformation",
    "commonality",
    "copula_normalize",
    "entropy",
    "mi",
    "partition_variance",
    "pid",
    "pid_discrete",
    "pid_gaussian",
    "pid_mixture",
    "plot_gaussian",
]
