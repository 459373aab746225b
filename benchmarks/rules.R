# Rscript rules.R CSV SUPPORT LENGTH RUNS: a line for each job, with what it found and its least CPU seconds.
suppressMessages(library(arules))
arguments <- commandArgs(trailingOnly = TRUE)
records <- as(read.csv(arguments[1], colClasses = "factor", na.strings = "unknown"), "transactions")
settings <- list(support = as.numeric(arguments[2]), maxlen = as.integer(arguments[3]))
quiet <- list(verbose = FALSE)
jobs <- list(
  apriori = function() apriori(records, c(settings, target = "frequent itemsets", maxtime = 0), control = quiet),
  eclat = function() eclat(records, settings, control = quiet),
  rules = function() apriori(records, c(settings, confidence = 0, minlen = 2, maxtime = 0), control = quiet)
)
for (name in names(jobs)) {
  seconds <- Inf
  for (run in seq_len(as.integer(arguments[4]))) {
    spent <- system.time(found <- suppressWarnings(jobs[[name]]()))
    seconds <- min(seconds, spent[["user.self"]] + spent[["sys.self"]])
  }
  cat(name, length(found), seconds, "\n")
}
