# Prints the seconds inside glmnet(), summed over the links of a chain.
# Arguments: Matrix Market files of the features and the labels, and "sparse" or "dense".
suppressPackageStartupMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
x <- as(Matrix::readMM(arguments[1]), "CsparseMatrix") * 1
y <- as.matrix(Matrix::readMM(arguments[2])) * 1
if (arguments[3] == "dense") x <- as.matrix(x)

# The first call loads code, and is not counted.
invisible(suppressWarnings(glmnet(x, y[, 1], family = "binomial", nlambda = 3)))
seconds <- 0
for (label in seq_len(ncol(y))) {
  if (min(sum(y[, label]), sum(1 - y[, label])) < 2) next
  inputs <- cbind(x, y[, seq_len(label - 1), drop = FALSE])
  time <- system.time(suppressWarnings(glmnet(inputs, y[, label], family = "binomial")), gcFirst = FALSE)
  seconds <- seconds + time[["elapsed"]]
}
cat(seconds, "\n")
