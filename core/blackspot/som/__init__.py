"""The self-organizing map: training, clusters along its ridges, and the sweep of variables against severity."""
