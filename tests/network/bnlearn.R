# Makes the records and the scores that test_scores.py expects. Run it in this folder: Rscript bnlearn.R
# The records are so few, and so dependent, that many combinations of parents never occur.
suppressMessages(library(bnlearn))
set.seed(1)
n <- 150
like <- function(other, values, share) ifelse(runif(n) < share, other %% values, sample(values, n, TRUE) - 1)
a <- sample(0:4, n, TRUE, c(8, 4, 2, 1, 1))
b <- like(a, 4, 0.9)
c <- like(a + b, 3, 0.8)
d <- like(b + c, 6, 0.7)
e <- like(d, 2, 0.5)
write.csv(data.frame(a, b, c, d, e), "records.csv", row.names = FALSE, quote = FALSE)
records <- read.csv("records.csv", colClasses = "factor")

models <- c("[a][b][c][d][e]", "[a][b|a][c|b][d|c][e|d]", "[a][b|a][c|a:b][d|b:c][e]", "[a|b:c:d:e][b][c|b][d|b:c][e]")
scores <- function(model) {
  of <- function(...) sprintf("%.9f", score(model2network(model), records, ...))
  data.frame(
    model, bic = of(type = "bic"), k2 = of(type = "k2"),
    bdeu_1 = of(type = "bde", iss = 1), bdeu_10 = of(type = "bde", iss = 10)
  )
}
climbed <- modelstring(hc(records, score = "bic"))  # the last row
write.csv(do.call(rbind, lapply(c(models, climbed), scores)), "scores.csv", row.names = FALSE, quote = FALSE)
