# Draws data.csv, which is synthetic, and writes what R's packages make of it to values.csv.
# Run it in this folder: Rscript make.R
suppressMessages({library(ordinal); library(lme4); library(geepack)})
set.seed(1)
d <- expand.grid(occasion = 0:2, item = 0:4, id = 0:39)
d$sex <- d$id %% 2
d$age <- round(rnorm(40, 50, 10))[d$id + 1]
d$mood <- round(rnorm(120), 1)[3 * d$id + d$occasion + 1]
latent <- rnorm(40)[d$id + 1] + rnorm(200)[5 * d$id + d$item + 1] + c(-1, 0, 1, 0.5, -0.5)[d$item + 1] +
  0.6 * d$sex + 0.3 * d$mood + 0.2 * d$occasion + rlogis(nrow(d))
d$rating <- findInterval(latent, c(-2, -0.3, 1, 2.5))
d$score <- round(50 + 4 * latent, 1)
d <- d[runif(nrow(d)) > 0.1, ]
write.csv(d, "data.csv", row.names = FALSE)
d <- transform(d, y = ordered(rating), item = factor(item), occasion = factor(occasion))

values <- list()
keep <- function(model, ...) {
  found <- list(...)
  for (name in names(found)) {
    values[[length(values) + 1]] <<- data.frame(model, name, value = signif(unname(found[[name]]), 9))
  }
}
sds <- function(fit, groups) sapply(groups, function(group) sqrt(VarCorr(fit)[[group]][1]))

# The sandwich by person, from numerical derivatives of each person's log-likelihood.
fit <- clm(y ~ item + occasion + sex * mood, data = d)
x <- model.matrix(~ item + occasion + sex * mood, d)[, -1]
people <- function(p) {
  cuts <- c(-Inf, p[1:4], Inf)
  eta <- drop(x %*% p[-(1:4)])
  rowsum(log(plogis(cuts[d$rating + 2] - eta) - plogis(cuts[d$rating + 1] - eta)), d$id)
}
scores <- numDeriv::jacobian(people, coef(fit))
keep("ordinal gee", estimate = coef(fit), se = sqrt(diag(vcov(fit) %*% crossprod(scores) %*% vcov(fit))))

fit <- clmm(y ~ item + occasion + sex * mood + (1 | id), data = d, nAGQ = 25)
keep("ordinal subject", estimate = coef(fit), se = sqrt(diag(vcov(fit)))[seq_along(coef(fit))],
     sd = sds(fit, "id"), log_likelihood = c(logLik(fit)))
fit <- clmm(y ~ occasion + sex * mood + (1 | id) + (1 | item), data = d)
keep("ordinal item", estimate = coef(fit), se = sqrt(diag(vcov(fit)))[seq_along(coef(fit))],
     sd = sds(fit, c("id", "item")), log_likelihood = c(logLik(fit)))

fit <- geeglm(score ~ item + occasion + sex * mood, id = id, data = d, corstr = "exchangeable")
keep("linear gee", estimate = coef(fit), se = sqrt(diag(vcov(fit))))
mixed <- list(
  "linear subject" = list(score ~ item + occasion + sex * mood + (1 | id), "id"),
  "linear subject:item" = list(score ~ item + occasion + sex * mood + (1 | id) + (1 | id:item), c("id", "id:item")),
  "linear item" = list(score ~ occasion + sex * mood + (1 | id) + (1 | item), c("id", "item"))
)
for (model in names(mixed)) {
  fit <- lmer(mixed[[model]][[1]], data = d, control = lmerControl(optimizer = "bobyqa"))
  without <- update(fit, . ~ . - occasion, REML = FALSE)
  keep(model, estimate = fixef(fit), se = sqrt(diag(as.matrix(vcov(fit)))),
       sd = c(sds(fit, mixed[[model]][[2]]), sigma(fit)), log_likelihood = c(logLik(fit)),
       occasion = c(2 * (logLik(update(fit, REML = FALSE)) - logLik(without))))
}
write.csv(do.call(rbind, values), "values.csv", row.names = FALSE)
