# The tests over all raters in test_gaps.py, for the synthetic ratings.csv.
wide <- as.matrix(read.csv("ratings.csv"))
wide <- wide[rowSums(!is.na(wide)) >= 2, ]
long <- na.omit(data.frame(y = c(wide), rater = c(col(wide)), subject = c(row(wide))))
options(digits = 12)
print(mantelhaen.test(table(long$rater, long$y, long$subject))$statistic)
print(mantelhaen.test(table(long$rater, long$y >= 2, long$subject))$statistic)

# Mean scores: the score test of the raters, given each subject's own ratings.
u <- 0
v <- matrix(0, ncol(wide), ncol(wide))
for (one in split(long, long$subject)) {
  had <- tabulate(one$rater, ncol(wide))
  u <- u + replace(had, one$rater, one$y - mean(one$y))
  v <- v + var(one$y) * (diag(had) - outer(had, had) / nrow(one))
}
print(u[-1] %*% solve(v[-1, -1], u[-1]))
print(irr::kripp.alpha(t(wide), "ordinal")$value)
