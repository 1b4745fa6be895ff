"""The JSON configs of the original PPL Bench, translated into a pytest run."""
