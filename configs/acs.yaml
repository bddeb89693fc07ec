# A synthetic activity card sort: 140 people, 80 of them retested. No real person is in it.
title: Activity card sort, test-retest reliability (synthetic data)

data:
  path: ../data_examples/acs.sav
  id: subject

# Categories, item labels and the missing code come from the SPSS file.
variables:
  sex: {level: nominal}
  age: {level: continuous}
  education: {level: ordinal}
  job: {level: nominal, reference: retired}
  hand: {level: nominal}

measures:
  instrumental:
    label: Instrumental activities
    level: binary
    columns:
      T1: acs_instrumental_{item}
      T2: 2acs_instrumental_{item}
  # Activity numbers are names, not amounts, so they are nominal.
  instrumental_top1:
    label: Instrumental favourite
    level: nominal
    columns: {T1: acs_instrumental_top1, T2: 2acs_instrumental_top1}
  leisure_top1:
    label: Leisure favourite
    level: nominal
    columns: {T1: acs_leisure_top1, T2: 2acs_leisure_top1}
  social_top1:
    label: Social favourite
    level: nominal
    columns: {T1: acs_social_top1, T2: 2acs_social_top1}

scores:
  instrumental_total: {sum: instrumental, label: Instrumental total}

analyses:
  top1:
    type: kappa
    title: Favourite activities
    measures: [instrumental_top1, leisure_top1, social_top1]
  items:
    type: kappa
    title: Single activities
    measures: [instrumental]
  top1_icc:
    type: icc
    title: An ICC for favourites?
    measures: [instrumental_top1]
  total_icc:
    type: icc
    title: Total score
    measures: [instrumental_total]
  drift:
    type: marginal_homogeneity
    title: Drift
    measures: [instrumental, instrumental_top1, leisure_top1, social_top1]
  population:
    type: gee
    title: Who does more (GEE)
    measure: instrumental
    occasions: [T1]
    predictors: [item, sex, age, education, job, hand]
  person:
    type: glmm
    title: Who does more (GLMM)
    measure: instrumental
    occasions: [T1]
    predictors: [item, sex, age, education, job, hand]

verify: true

report:
  question: Is the card sort reliable, and who does which activities?
  formats: [html, xlsx]    # add docx for a Word document
