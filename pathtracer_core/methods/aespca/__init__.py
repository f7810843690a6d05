"""AES-PCA: sparse principal components."""

from pathtracer_core.methods.aespca.method import METHOD as METHOD
