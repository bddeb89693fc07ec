# Residence, income and satisfaction after total hip replacement. A teaching table from Boston University's
# course BS853, Generalized Linear Models (2023), which does not say what the codes 1 and 2 stand for.
# Income and satisfaction look unrelated until residence is held fixed.
title: Residence, income and satisfaction after hip replacement

data:
  path: ../data_examples/hip_replacement.csv
  count: patients

variables:
  rural: {level: nominal, label: residence, categories: {1: area 1, 2: area 2}}
  income: {level: nominal, categories: {1: band 1, 2: band 2}}
  satisfaction: {level: nominal, categories: {1: rating 1, 2: rating 2}}

analyses:
  adjusted:
    type: cmh
    title: Income and satisfaction, area by area
    question: Among patients of one area, does satisfaction go with income?
    exposure: income
    outcome: satisfaction
    strata: rural
  models:
    type: loglinear
    title: All three together
    variables: [rural, income, satisfaction]

verify: true

report:
  question: Does satisfaction after a hip replacement depend on income?
