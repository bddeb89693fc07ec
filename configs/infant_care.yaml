# Prenatal care and infant survival in two clinics, after Bishop (1969), with the counts of Boston
# University's course BS853, Generalized Linear Models (2023). The labels are Bishop's.
# Care and survival look associated until the clinic is held fixed.
title: Prenatal care and infant survival in two clinics

data:
  path: ../data_examples/infant_care.csv
  count: infants

variables:
  clinic: {level: nominal, categories: {1: A, 2: B}}
  care: {level: binary, label: prenatal care, categories: {0: less, 1: more}}
  survival: {level: binary, categories: [died, lived]}

analyses:
  adjusted:
    type: cmh
    title: Care and survival, clinic by clinic
    question: Within a clinic, do more infants survive when their mothers had more care?
    exposure: care
    outcome: survival
    strata: clinic
  models:
    type: loglinear
    title: All three together
    variables: [care, survival, clinic]

verify: true

report:
  question: Do more infants survive when their mothers had more prenatal care?
