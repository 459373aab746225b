# Rscript trees.R CSV: a line for each variant of C5.0, with its accuracy and CPU seconds over the file's folds,
# and the mean number of trials that it ran and of leaves or rules in each.
# The columns are fold, target and the variables. An empty cell is missing.
suppressMessages(library(C50))
records <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "factor", na.strings = "")
variables <- records[setdiff(names(records), c("fold", "target"))]
variants <- list(tree = list(), rules = list(rules = TRUE), boosted = list(trials = 10))
for (name in names(variants)) {
  right <- 0
  sizes <- c()
  spent <- system.time(for (fold in levels(records$fold)) {
    tested <- records$fold == fold
    settings <- variants[[name]]
    model <- C5.0(variables[!tested, ], records$target[!tested],
                  trials = max(1, settings$trials), rules = isTRUE(settings$rules))
    right <- right + sum(predict(model, variables[tested, ]) == records$target[tested])
    sizes <- c(sizes, model$size)
  })
  cat(name, right / nrow(records), spent[["user.self"]] + spent[["sys.self"]],
      length(sizes) / nlevels(records$fold), mean(sizes), "\n")
}
