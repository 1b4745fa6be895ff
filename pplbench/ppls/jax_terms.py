"""Importing this puts JAX on the same terms as every other PPL: the CPU, float64 and no cache on disk."""

import jax

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_enable_compilation_cache", False)
