# Climbs with bnlearn's hc, under BIC and its default settings.
# Usage: Rscript network.R CODES.csv MOST_PARENTS RUNS
# Prints a line a run: processor seconds, BIC.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
records <- as.data.frame(lapply(read.csv(arguments[1], colClasses = "integer"), factor))

for (run in seq_len(as.integer(arguments[3]))) {
  took <- system.time(found <- hc(records, score = "bic", maxp = as.integer(arguments[2])))
  cat(took[["user.self"]] + took[["sys.self"]], sprintf("%.6f", score(found, records, type = "bic")), "\n")
}
