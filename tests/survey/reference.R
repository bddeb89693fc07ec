# The values that the tests of this folder hold. Run from tests/cases.
library(survey)
options(survey.lonely.psu = "adjust", survey.replicates.mse = TRUE, digits = 10)
d <- read.csv("survey_reinterview/data.csv")
show <- function(name, design) cat(name, coef(m <- svymean(~hours_2, design, na.rm = TRUE)), SE(m), "\n")
whole <- svydesign(~area, strata = ~region, weights = ~w, nest = TRUE, data = d)
show("whole", whole)
show("weights", svydesign(~1, weights = ~w, data = d))
show("strata", svydesign(~1, strata = ~region, weights = ~w, data = d))
show("clusters", svydesign(~interaction(region, area), weights = ~1, data = d))
show("domain", subset(whole, area <= 2 & sex == "male"))
show("domain of weights", subset(svydesign(~1, strata = ~region, weights = ~w, data = d), sex == "male"))
show("lonely", svydesign(~area, strata = ~region, weights = ~w, nest = TRUE, data = subset(d, region > 2 | area == 1)))
r <- read.csv("survey_replicates/data.csv")
for (type in c("BRR", "JK1", "successive-difference")) {
  design <- svrepdesign(data = r, weights = ~w, repweights = "rep[0-9]+", type = type, scale = if (type == "JK1") 15 / 16)
  cat(type, SE(svytotal(~hours_1, design)) / mean(r$w), "\n")
}
