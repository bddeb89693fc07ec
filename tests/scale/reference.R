# Writes reference.json from the bundled questionnaire. Run it from the project's root:
#   Rscript tests/scale/reference.R
answers <- read.csv("data_examples/questionnaire.csv")[paste0("q", 1:12, "_t1")]
answers[c(3, 5, 8, 11)] <- 6 - answers[c(3, 5, 8, 11)]
numbers <- function(values) paste0("[", paste(sprintf("%.7f", values), collapse = ", "), "]")
scale <- function(name, items) {
  complete <- na.omit(answers[items])
  fit <- factanal(complete, factors = 1, control = list(opt = list(factr = 10)))
  spread <- sapply(complete, sd)
  common <- sum(fit$loadings * spread)^2
  sprintf(
    ' "%s": {\n  "omega": %.7f,\n  "loadings": %s,\n  "eigenvalues": %s\n }',
    name, common / (common + sum(fit$uniquenesses * spread^2)),
    numbers(fit$loadings), numbers(eigen(cor(complete))$values)
  )
}
scales <- c(scale("energy", 1:6), scale("calm", 7:12), scale("total", 1:12))
cat("{\n", paste(scales, collapse = ",\n"), "\n}\n", sep = "", file = "tests/scale/reference.json")
