# Synthetic: 960 households in 48 areas of 6 regions, with unequal weights. About 70% were interviewed again.
title: A housing survey's reinterview (synthetic data)

data:
  path: ../data_examples/reinterview.csv
  id: household
  unit: household
  weight: weight
  stratum: region
  cluster: area

measures:
  tenure: {level: nominal, columns: {interview: tenure_1, reinterview: tenure_2}}
  heating: {label: the main heating, level: nominal, columns: {interview: heating_1, reinterview: heating_2}}
  damp: {label: damp in the home, level: binary, columns: {interview: damp_1, reinterview: damp_2}}

analyses:
  agreement: {type: kappa, measures: [tenure, heating, damp], reinterview: true}
  drift: {type: marginal_homogeneity, measures: [tenure, heating, damp]}

report:
  question: Which questions give the same answer when another interviewer calls?

verify: true
