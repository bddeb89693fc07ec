# Two abortion items of the General Social Survey (NORC at the University of Chicago), in six samples.
# The counts and the year labels are those of C. Mitchell Dayton's "Stratified McNemar Tests"
# (University of Maryland). The items ask whether abortion should be possible for a married woman who
# wants no more children, and for an unmarried woman who does not want to marry the man.
title: Two abortion items over six survey years
data:
  path: ../data_examples/survey_years.csv
  count: n                    # a frequency table: each row stands for n people
variables:
  year: {level: nominal}
measures:
  approval:
    label: approval of abortion
    level: binary
    categories: [no, yes]
    columns:                  # the two "occasions" are two questions
      the married woman: no_more
      the unmarried woman: not_married
analyses:
  years:
    type: stratified_mcnemar
    title: Year by year
    question: Do the two items draw the same approval in every year, with the same rate of error?
    measures: [approval]
    strata: year
    partitions:               # Dayton's model C: the years of one list share an error rate
      C: [[1993, 1997], [1994, 1995, 1996], [1998]]
  trait:
    type: latent_trait
    title: One attitude or two?
    question: Do the two items measure one attitude, at the same threshold?
    measures: [approval]

verify: true

report:
  question: Do people answer the two items alike, and as consistently in every year?
