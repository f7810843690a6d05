"""SuperPCA: supervised principal components."""

from pathtracer_core.methods.superpca.method import METHOD as METHOD
