# Trains kohonen's online map with its default settings, once for each seed, or until a run is long.
# Usage: Rscript som.R POINTS.csv SIZE EPOCHS SEEDS LONG_RUN_SECONDS
# Prints a line a seed: processor seconds, quantization error, topographic error.
suppressMessages(library(kohonen))
arguments <- commandArgs(trailingOnly = TRUE)
points <- as.matrix(read.csv(arguments[1], header = FALSE))
size <- as.integer(arguments[2])
grid <- somgrid(size, size, "hexagonal")
rows <- seq_len(nrow(points))

for (seed in seq_len(as.integer(arguments[4]))) {
  set.seed(seed)
  took <- system.time(map <- som(points, grid, rlen = as.integer(arguments[3]), keep.data = FALSE))
  weights <- map$codes[[1]]
  squared <- outer(rowSums(points^2), rowSums(weights^2), "+") - 2 * points %*% t(weights)
  nearest <- max.col(-squared, "first")
  quantization <- mean(sqrt(pmax(0, squared[cbind(rows, nearest)])))
  squared[cbind(rows, nearest)] <- Inf
  topographic <- mean(unit.distances(grid)[cbind(nearest, max.col(-squared, "first"))] > 1.01)
  cat(took[["user.self"]] + took[["sys.self"]], quantization, topographic, "\n")
  if (took[["user.self"]] > as.numeric(arguments[5])) break
}
