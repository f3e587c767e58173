"""Models of a function, fitted to its values at a few points. They need only numpy and scipy."""

from metaopt.models.gaussian_process import GaussianProcess

__all__ = ["GaussianProcess"]
