"""The scoreboard: each sampler as a ratio to a baseline, over many posteriors."""
